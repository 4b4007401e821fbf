"""Where `baseUrl` and `paths` in a TypeScript project send an import that is not relative."""

from collections.abc import Iterator
from functools import cache

from connguard.files.tree import Tree, folder_of, join
from connguard.formats import jsonc
from connguard.model.values import ABSENT, Value

_NAMES = ("tsconfig.json", "jsconfig.json")
_MOST_EXTENDED = 5


class Mappings:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._nearest = cache(self._find_config)
        self._places = cache(lambda config, name: list(self._mapped(config, name)))

    def places_of(self, name: str, folders: tuple[str, ...]) -> list[tuple[str, str]]:
        """Folders, each with a path from it, likeliest first. `folders` are the importer's and those above it."""
        return self._places(config, name) if (config := self._nearest(folders)) else []

    def _find_config(self, folders: tuple[str, ...]) -> str | None:
        return next(filter(self._tree.is_file, (join(folder, file) for folder in folders for file in _NAMES)), None)

    def _mapped(self, config: str, name: str) -> Iterator[tuple[str, str]]:
        base_home, base_url = _option(self._tree, config, "baseUrl")
        paths_home, paths = _option(self._tree, config, "paths")
        base = self._tree.resolve(base_home, base_url.spelling()) if base_url.present else None
        fitting = [alias for alias in paths.entries() if _fits(name, alias)]
        if alias := min(fitting, key=lambda alias: ("*" in alias, -alias.find("*")), default=""):
            before, _, after = alias.partition("*")
            rest = name.removeprefix(before).removesuffix(after)
            for target in paths.child(alias).elements():
                yield base or paths_home, target.spelling().replace("*", rest, 1)
        if base:
            yield base, name


def _fits(name: str, alias: str) -> bool:
    before, star, after = alias.partition("*")
    return name.startswith(before) and name.endswith(after) if star else name == alias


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
