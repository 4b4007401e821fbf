"""Which files import which."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from connguard.clients.source.import_names import Import, imports_in
from connguard.code.imports import Imports
from connguard.code.languages.traits import Language, language_of
from connguard.code.module_paths import ModulePaths
from connguard.files.tree import folder_of, is_within

_NO_EDGES: Mapping[str, bool] = {}


class _Links(NamedTuple):
    files: Mapping[str, bool]  # each with whether it is surely imported as the importer loads
    unfound: Sequence[str]  # the last word of each import that leads nowhere


def imported_from_outside(imports: Imports, folder: str, files: Sequence[str], language: Language) -> list[str]:
    """What these files import from beyond a folder, at any remove."""
    found: list[str] = []
    seen, latest = set(files), files
    while latest:
        reached = dict.fromkeys(file for links in _links_of(imports, latest, language).values() for file in links.files)
        unseen = (file for file in reached if file not in seen)
        latest = [file for file in unseen if not is_within(file, folder) and language_of(file) == language.name]
        seen.update(reached)
        found += latest
    return found


def _links_of(imports: Imports, paths: Collection[str], language: Language) -> dict[str, _Links]:
    if not language.imports_files:
        return {}
    named = imports.tree.search(paths, imports_in, language.imports)
    return {path: _links(imports.paths, path, language, names) for path, names in named.items()}


@lru_cache(maxsize=65536)  # many projects share a library
def _links(paths: ModulePaths, importer: str, language: Language, names: tuple[Import, ...]) -> _Links:
    files: dict[str, bool] = {}
    unfound, folder = [], folder_of(importer)
    for name, is_eager, is_guessed in names:
        found = paths.find(name, folder, language.name)
        for file in found:
            files[file] = is_eager or files.get(file, False)
        if found in ((), (importer,)) and not (is_guessed or language.has_package_scope):
            unfound.append(_last_word(name))
    return _Links(files, unfound)


@lru_cache(maxsize=8192)
def _last_word(name: str) -> str:
    return re.split(r"[./]", re.sub(r"\.[cm]?[jt]sx?$", "", name))[-1]


class ImportGraph:
    def __init__(self, imports: Imports, paths: Iterable[str], language: Language) -> None:
        self.paths: Collection[str] = dict.fromkeys(paths)
        self._imports, self._language = imports, language
        self._edges: dict[str, Mapping[str, bool]] = {}

    def edges(self, path: str) -> Mapping[str, bool]:
        """The files that it may import, each with whether it surely does as it loads."""
        self._learn([path])
        return self._edges[path]

    def importers(self, path: str) -> Sequence[str]:
        return self._importers.get(path, ())

    def reached_from(self, starts: Iterable[str], surely: bool = False) -> dict[str, None]:
        found = dict.fromkeys(starts)
        latest = list(found)
        while latest:
            self._learn(latest)
            edges = (edge for path in latest for edge in self._edges[path].items())
            reached = dict.fromkeys(file for file, is_sure in edges if is_sure or not surely)
            latest = [file for file in reached if file not in found and file in self.paths]
            found |= dict.fromkeys(latest)
        return found

    def _learn(self, paths: Iterable[str]) -> None:
        """An import that leads nowhere may go through an alias, so it leads to every file of that name."""
        if not (paths := [path for path in paths if path not in self._edges]):
            return
        self._edges |= dict.fromkeys(paths, _NO_EDGES)
        for path, (files, unfound) in _links_of(self._imports, paths, self._language).items():
            guessed = {file: False for word in unfound for file in self._by_name.get(word, ()) if file not in files}
            self._edges[path] = {**files, **guessed} if guessed else files
        for path in paths if self._language.has_package_scope else ():
            self._edges[path] = {**dict.fromkeys(self._imports.unit_of(path), True), **self._edges[path]}

    @cached_property
    def _importers(self) -> Mapping[str, list[str]]:
        self._learn(self.paths)
        importers = defaultdict(list)
        for path in self.paths:
            for file in self._edges[path]:
                if file != path:
                    importers[file].append(path)
        return importers

    @cached_property
    def _by_name(self) -> Mapping[str | None, list[str]]:
        files = defaultdict(list)
        for path in self.paths:
            files[_known_as(path)].append(path)
        return files


@lru_cache(maxsize=65536)
def _known_as(path: str) -> str | None:
    """A package's first file goes by its folder's name, or by that of the folder around `src`."""
    *folders, name = path.split("/")
    if (stem := name.partition(".")[0]) not in ("index", "__init__"):
        return stem
    return next((folder for folder in reversed(folders) if folder not in ("lib", "src")), None)
