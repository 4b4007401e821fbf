"""Files outside an application's folder that its code imports."""

from collections.abc import Iterator, Sequence
from functools import cache

from connguard.clients.source.import_graph import imports_in
from connguard.code.imports import Imports, text_of, upward
from connguard.code.languages.traits import language_of, named
from connguard.files.tree import is_within, join


def imported_from_outside(imports: Imports, folder: str, files: Sequence[str], language: str) -> list[str]:
    tree, style = imports.tree, named(language).imports
    roots = [root for above in list(upward(tree, folder))[1:] for root in (above, join(above, "src"))]

    @cache
    def is_top_module(name: str) -> bool:
        if name in imports.lone_packages:
            return True
        return not name or any(tree.is_folder(path := join(root, name)) or tree.is_file(f"{path}.py") for root in roots)

    def names_in(path: str) -> Iterator[str]:
        for name, _, _ in imports_in(text_of(tree, path), style):
            if style == "script":
                yield from [name] * name.startswith("../" if is_within(path, folder) else ".")
            elif style == "package" or is_top_module(name.partition(".")[0]):
                yield name

    found = list(files) if style in ("module", "package", "script") else []
    seen = set(found)
    for path in found:
        for file in (file for name in names_in(path) for file in imports.find(name, path)):
            if file not in seen and not is_within(file, folder) and language_of(file) == language:
                seen.add(file)
                found.append(file)
    return found[len(files) :]
