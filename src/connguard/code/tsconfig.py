"""Where `baseUrl` and `paths` in a TypeScript project send an import that is not relative."""

from collections.abc import Iterable, Iterator

from connguard.files.tree import Tree, folder_of, join
from connguard.formats import jsonc
from connguard.model.values import ABSENT, Value

_NAMES = ("tsconfig.json", "jsconfig.json")
_MOST_EXTENDED = 5


def mapped(tree: Tree, name: str, folders: Iterable[str]) -> Iterator[str | None]:
    """Paths without their ending, likeliest first. `folders` are the importer's and those above it."""
    files = (join(folder, file) for folder in folders for file in _NAMES)
    config = next(filter(tree.is_file, files), None)
    base_home, base_url = _option(tree, config, "baseUrl")
    paths_home, paths = _option(tree, config, "paths")
    base = tree.resolve(base_home, base_url.spelling()) if base_url.present else None
    for alias, targets in sorted(paths.entries().items(), key=lambda entry: ("*" in entry[0], -entry[0].find("*"))):
        before, star, after = alias.partition("*")
        if name == alias or (star and name.startswith(before) and name.endswith(after)):
            rest = name.removeprefix(before).removesuffix(after)
            for target in targets.elements():
                yield tree.resolve(base or paths_home, target.spelling().replace("*", rest, 1))
            break
    if base:
        yield tree.resolve(base, name)


def _option(tree: Tree, config: str | None, key: str) -> tuple[str, Value]:
    """A compiler option, with the folder of the file that sets it."""
    for _ in range(_MOST_EXTENDED):
        if config is None or not tree.is_file(config):
            break
        settings = tree.parsed_or(config, jsonc.document, ABSENT)
        if (value := settings.get("compilerOptions", key)).present:
            return folder_of(config), value
        parent = settings.get("extends").text()
        config = tree.resolve(folder_of(config), f"{parent.removesuffix('.json')}.json") if parent else None
    return ".", ABSENT
