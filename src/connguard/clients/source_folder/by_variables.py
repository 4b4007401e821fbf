"""Which project's code reads the variables that a container is given, for an image whose name leads nowhere."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from connguard.catalog.paths import is_own_file
from connguard.clients.source_folder.builds import is_project
from connguard.containers.variable_names import is_commonplace
from connguard.files.kept import kept
from connguard.files.tree import Tree, by_folder, folder_of, is_within, join
from connguard.model.errors import UnreadableError

_CODE = re.compile(
    r"\.(?:py|[cm]?[jt]s|go|rb|java|kt|scala|cs|exs?|php|rs)\Z"
    r"|(?:\A|/)(?:config/(?:[\w-]+\.(?:yml|json)|[\w/-]+\.yaml)|resources/[\w-]*\.(?:ya?ml|properties|conf)|conf/[\w.-]+\.conf|[\w-]+\.prisma)\Z"
)
_VARIABLE = re.compile(r"\b(?:[a-z0-9]++(?:_++[a-z0-9]++)++|(?:pg|db|dsn)[a-z]*+)")
_SETS_THEM = re.compile(r"aws[-_]cdk|awscdk|@guardian/cdk|cdk8s|cdktf|pulumi")  # infrastructure code reads none
_FEWEST = 3  # names of its own that the code has to hold


class VariableReaders:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    @cached_property
    def code_files(self) -> Sequence[str]:
        return list(filter(is_own_file, filter(_CODE.search, self._tree.files)))

    def folder_reading(self, variables: Iterable[str]) -> str | None:
        """The project that names at least half of the uncommon ones, and over twice as many as any other does."""
        own = {name.lower() for name in variables if "_" in name and not is_commonplace(name)}
        if len(own) < _FEWEST:
            return None
        counts = Counter(folder for name in own for folder in self._folders_by_word.get(name, ()))
        (folder, best), (_, second) = (*counts.most_common(2), ("", 0), ("", 0))[:2]
        return folder if best >= max(_FEWEST, len(own) / 2) and best > 2 * second else None

    def holding(self, handler: str) -> set[str]:
        """The projects that have a file such as this function's handler names."""
        from connguard.clients.source.entry_points import files_of_handler

        projects = map(self._project_of, files_of_handler(self.code_files, handler))
        return {folder for folder in projects if folder is not None}

    def reads_any(self, folder: str, variables: Iterable[str]) -> bool:
        return any(is_within(reader, folder) for reader in self.reading(variables))

    def reading(self, variables: Iterable[str]) -> set[str]:
        """The projects whose own code names one of them."""
        return {reader for name in variables for reader in self._folders_by_word.get(name.lower(), ())}

    def around(self, folder: str) -> str:
        """For a folder that holds only a manifest, the project that it is in."""
        has_code = is_project(self._tree, folder) or any(map(_CODE.search, self._tree.below(folder)))
        return folder if has_code else self._project_of(folder) or folder

    @cached_property
    def _folders_by_word(self) -> Mapping[str, set[str]]:
        projects, found = defaultdict[str | None, list[str]](list), defaultdict(set)
        for home, names in by_folder(self.code_files).items():
            projects[self._project_of(join(home, names[0]))] += (join(home, name) for name in names)
        for folder, paths in projects.items():
            if folder is not None:
                for word in kept(self._tree, folder, _words_in, "\0".join(paths)).split():
                    found[word].add(folder)
        return found

    def _project_of(self, path: str) -> str | None:
        top = self._tree.repository_of(path)
        while path != top and path != ".":
            if is_project(self._tree, path := folder_of(path)):
                return path
        return None


def _words_in(tree: Tree, folder: str, paths: str) -> str:
    words: set[str] = set()
    for path in paths.split("\0"):
        with suppress(UnreadableError):
            text = tree.read(path).lower()
            words.update(() if _SETS_THEM.search(text) else _VARIABLE.findall(text))
    return " ".join(words)
