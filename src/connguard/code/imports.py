"""Which files an import names."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial

from connguard.code.languages.traits import Language, language_of, named, traits_of
from connguard.code.module_paths import ModulePaths
from connguard.code.texts import holding, matching
from connguard.files.tree import Tree, folder_of, join


class Imports:
    """`files` are a project's, among which a class is sought by its name. `ModulePaths` describes the rest."""

    def __init__(self, tree: Tree, files: Sequence[str] = (), packages: Mapping[str, str] = {}, top: str = "") -> None:
        self.tree = tree
        self._files, self._packages, self._top = files, packages, top
        self._found: dict[tuple[str, str, str], tuple[str, ...]] = {}
        self._paths: ModulePaths | None = None

    @property
    def paths(self) -> ModulePaths:
        """The projects that have the same packages share it. It reads the tree of whichever asked last."""
        if self._paths is None or self._paths.asker is not self or self.tree.is_lent:
            work = partial(ModulePaths, packages=self._packages, top=self._top)
            self._paths = self.tree.derived((ModulePaths, self._top, *self._packages.items()), work)
            self._paths.asker = self
        return self._paths

    def find(self, name: str, importer: str) -> tuple[str, ...]:
        """Empty for what is not in the repository. Only a Go package has several files."""
        key = name, importer.rpartition("/")[0] or ".", language_of(importer)
        if (found := self._found.get(key)) is None:
            found = self._found[key] = self._find(*key)
        return () if found == (importer,) else found

    def _find(self, name: str, folder: str, language: str) -> tuple[str, ...]:
        if named(language).imports == "class":
            return next(((path,) for path in self._declaring(name, folder, named(language))), ())
        return self.paths.find(name, folder, language)

    def unit_of(self, file: str) -> tuple[str, ...]:
        """The files that share a scope with this one."""
        return self.paths.go_files(folder_of(file)) or (file,) if traits_of(file).has_package_scope else (file,)

    def _declaring(self, name: str, folder: str, language: Language) -> Iterator[str]:
        for file in (name + suffix for suffix in language.suffixes):
            if self.tree.is_file(beside := join(folder, file)):
                yield beside
            if len(paths := self._by_file_name.get(file, [])) == 1:
                yield paths[0]
        if language.declares:
            naming = holding(self.tree, [path for path in self._files if language_of(path) == language.name], name)
            if len(found := matching(self.tree, naming, language.declares.replace("{name}", re.escape(name)))) == 1:
                yield from found

    @cached_property
    def _by_file_name(self) -> Mapping[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self._files:
            paths.setdefault(posixpath.basename(path), []).append(path)
        return paths
