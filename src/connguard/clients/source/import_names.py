"""The names that a file imports, found by text, as every file has to be looked at."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from connguard.files.seen import question

_SCRIPT_IMPORTS = (r"""from()\s*["']([^"'\s]+)["']""", r"""import(\s*\()?\s*["']([^"'\s]+)["']""")
_REQUIRE = r"""require(\s*\()?\s*["']([^"'\s]+)["']"""
_PYTHON_IMPORT = r"\n([ \t]*+)(?:from ([\w.]++) )?import +(\([^)]{0,5000}+|(?:[^\n\\#]|\\\n)*+)"
_GO_IMPORT = r'(?m)"([\w.-]+/[\w./-]+)"\)?(?:$|;)'
_PLAIN_START = r"(?:import|export|\}|(?:const|let|var) [^=(]*=|(?:module\.)?exports[\w.]* =|$)[^(?&|]*"


class Import(NamedTuple):
    name: str
    is_eager: bool  # it runs whenever its file is loaded
    is_guessed: bool = False  # a name in Python's `from x import name`, which may be no module


@question
def imports_in(text: str, style: str) -> tuple[Import, ...]:
    reader = {"module": _of_python, "package": _of_go, "script": _of_script}.get(style)
    return tuple(dict.fromkeys(reader(text))) if reader else ()


def _of_go(text: str) -> Iterator[Import]:
    return (Import(name, True) for name in re.findall(_GO_IMPORT, text.partition("\nfunc ")[0]))


def _of_script(text: str) -> Iterator[Import]:
    places = (found for pattern in (*_SCRIPT_IMPORTS, _REQUIRE) for found in re.finditer(pattern, text))
    for found in sorted(places, key=re.Match.start):
        before = text[max(found.start() - 500, 0) : found.start()].rpartition("\n")[2]
        if not before.lstrip().startswith(("//", "*", "import type ", "export type ")):
            is_plain = found.re.pattern == _REQUIRE and re.fullmatch(_PLAIN_START, before)
            yield Import(found[2], not found[1] or bool(is_plain))


def _of_python(text: str) -> Iterator[Import]:
    yield from (Import(name, False) for name in re.findall(r"""import_module\(\s*["']([\w.]+)["']""", text))
    for indent, module, members in re.findall(_PYTHON_IMPORT, f"\n{text}"):
        names = re.findall(r"(?<!as )\b[\w.]+", re.sub(r"\bas\b \w+|#.*", "", members))
        for name in [module] if module else names:
            packages = [name[:at] for at, mark in enumerate(name) if mark == "." and name[:at].strip(".")]
            yield from (Import(package, not indent, True) for package in packages)
            yield Import(name, not indent)
        yield from (Import(f"{module.removesuffix('.')}.{name}", not indent, True) for name in names if module)
