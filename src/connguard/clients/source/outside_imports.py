"""Files outside an application's folder that its code imports. Found by text, as every file has to be looked at."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from connguard.code.imports import Imports, text_of, upward
from connguard.code.languages.traits import language_of, named
from connguard.files.tree import is_within, join

# Each starts with fixed text, which makes a search many times faster.
_PARENT_PATH = re.compile(r"""\.\./[^"'\s]*(?=["'])""")
_RELATIVE_PATH = re.compile(r"""\.\.?/[^"'\s]*(?=["'])""")
_PYTHON_FROM = re.compile(r"from ([\w.]+) import \(?([\w, \n]{0,500})")
_PYTHON_IMPORT = re.compile(r"import ([\w.]+)")
_GO_IMPORT = re.compile(r'(?m)"([\w.-]+/[\w./-]+)"$')


def imported_from_outside(imports: Imports, folder: str, files: Sequence[str], language: str) -> list[str]:
    tree, style = imports.tree, named(language).imports
    roots = [root for above in list(upward(tree, folder))[1:] for root in (above, join(above, "src"))]

    @cache
    def is_top_module(name: str) -> bool:
        if name in imports.lone_packages:
            return True
        return not name or any(tree.is_folder(path := join(root, name)) or tree.is_file(f"{path}.py") for root in roots)

    def names_in(path: str) -> Iterator[str]:
        text = text_of(tree, path)
        if style == "script":
            yield from (_PARENT_PATH if is_within(path, folder) else _RELATIVE_PATH).findall(text)
        elif style == "package":
            yield from _GO_IMPORT.findall(text.partition("\nfunc ")[0])
        else:
            for module, members in (
                *_PYTHON_FROM.findall(text),
                *((name, "") for name in _PYTHON_IMPORT.findall(text)),
            ):
                if is_top_module(module.partition(".")[0]):
                    yield module
                    yield from (f"{module.removesuffix('.')}.{member}" for member in re.findall(r"\w+", members))

    found = list(files) if style in ("module", "package", "script") else []
    seen = set(found)
    for path in found:
        for file in (file for name in names_in(path) for file in imports.find(name, path)):
            if file not in seen and not is_within(file, folder) and language_of(file) == language:
                seen.add(file)
                found.append(file)
    return found[len(files) :]
