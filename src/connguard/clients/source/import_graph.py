"""Which files import which, found by text, as every file has to be looked at."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from connguard.code.imports import Imports

_SCRIPT_IMPORT = re.compile(r"""(from|import|require)(\s*\()?\s*["']([^"'\s]+)["']""")
_PYTHON_IMPORT = re.compile(r"(?m)^([ \t]*+)(?:from ([\w.]++) )?import +(\([^)]{0,5000}+|(?:[^\n\\#]|\\\n)*+)")
_GO_IMPORT = re.compile(r'(?m)"([\w.-]+/[\w./-]+)"\)?(?:$|;)')
_PLAIN_START = re.compile(r"(?:import|export|\}|(?:const|let|var) [^=(]*=|(?:module\.)?exports[\w.]* =|$)[^(?&|]*")


class Import(NamedTuple):
    name: str
    is_eager: bool  # it runs whenever its file is loaded
    is_guessed: bool = False  # a name in Python's `from x import name`, which may be no module


@lru_cache(maxsize=32768)
def imports_in(text: str, style: str) -> tuple[Import, ...]:
    if style == "package":
        return tuple(Import(name, True) for name in _GO_IMPORT.findall(text.partition("\nfunc ")[0]))
    return tuple(
        dict.fromkeys(_of_script(text) if style == "script" else _of_python(text) if style == "module" else ())
    )


def _of_script(text: str) -> Iterator[Import]:
    for found in _SCRIPT_IMPORT.finditer(text):
        before = text[text.rfind("\n", max(found.start() - 500, 0), found.start()) + 1 : found.start()][-500:]
        if not before.lstrip().startswith(("//", "*", "import type ", "export type ")):
            yield Import(found[3], not found[2] or (found[1] == "require" and bool(_PLAIN_START.fullmatch(before))))


def _of_python(text: str) -> Iterator[Import]:
    yield from (Import(name, False) for name in re.findall(r"""import_module\(\s*["']([\w.]+)["']""", text))
    for indent, module, members in _PYTHON_IMPORT.findall(text):
        names = re.findall(r"(?<!as )\b[\w.]+", re.sub(r"\bas\b \w+|#.*", "", members))
        for name in [module] if module else names:
            packages = [name[:at] for at, mark in enumerate(name) if mark == "." and name[:at].strip(".")]
            yield from (Import(package, not indent, True) for package in packages)
            yield Import(name, not indent)
        yield from (Import(f"{module.removesuffix('.')}.{name}", not indent, True) for name in names if module)


class ImportGraph:
    def __init__(self, imports: Imports, texts: Mapping[str, str], style: str) -> None:
        self.texts = texts
        self._imports, self._style = imports, style
        self._edges: dict[str, dict[str, bool]] = {}

    def edges(self, path: str) -> Mapping[str, bool]:
        """The files that it may import, each with whether it surely does as it loads.

        An import that leads nowhere may go through an alias, so it leads to every file of that name.
        """
        if path not in self._edges:
            edges = self._edges[path] = dict.fromkeys(self._imports.unit_of(path), True)
            for name, is_eager, is_guessed in imports_in(self.texts.get(path, ""), self._style):
                files = self._imports.find(name, path)
                word = re.split(r"[./]", re.sub(r"\.[cm]?[jt]sx?$", "", name))[-1]
                for file in files or (() if is_guessed or self._style == "package" else self._by_name.get(word, ())):
                    edges[file] = edges.get(file, False) or (is_eager and bool(files))
        return self._edges[path]

    def reached_from(self, starts: Iterable[str], surely: bool = False) -> dict[str, None]:
        found = dict.fromkeys(starts)
        waiting = list(found)
        while waiting:
            for file, is_sure in self.edges(waiting.pop()).items():
                if file not in found and file in self.texts and (is_sure or not surely):
                    found[file] = None
                    waiting.append(file)
        return found

    @cached_property
    def _by_name(self) -> Mapping[str, list[str]]:
        """A package's first file goes by its folder's name, or by that of the folder around `src`."""
        files = defaultdict(list)
        for path in self.texts:
            *folders, name = path.split("/")
            stem = name.partition(".")[0]
            homes = [folder for folder in folders if folder not in ("lib", "src")][-1:]
            for word in homes if stem in ("index", "__init__") else (stem,):
                files[word].append(path)
        return files
