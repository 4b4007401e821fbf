"""The project that fits a client best, where no build step or folder name says which one its image is made from.

The repository's projects that use SQL are the candidates. Each clue that fits some of them rules out the others.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property

from connguard import catalog
from connguard.catalog.environments import spellings
from connguard.catalog.paths import is_own_file
from connguard.clients.settings.sql_variables import sql_variables
from connguard.clients.source import ecosystems_of, libraries_of, packages_of
from connguard.clients.source_folder.builds import is_project, project_names
from connguard.clients.source_folder.by_variables import VariableReaders
from connguard.containers import images
from connguard.containers.variable_names import Role
from connguard.files.tree import Tree, folder_of, is_within, join
from connguard.model.containers import Runtime
from connguard.model.facts import Workload
from connguard.scripts import index

_SCRIPT = re.compile(r"(?:/app/|\./)?([\w-][\w./-]*\.(?:py|[cm]?[jt]s|rb|sh|php))")


class Likeness:
    """`built` are the folders that some Dockerfile or build step is for, and `deployed` the names of all images."""

    def __init__(
        self, tree: Tree, readers: VariableReaders, built: Iterable[str], deployed: Collection[str], taken: set[str]
    ) -> None:
        self._tree, self._readers, self._built, self._taken = tree, readers, set(built), taken
        self._deployed = {frozenset(images.name_words(name)) for name in deployed}

    def fitting(self, runtime: Runtime, workload: Workload) -> list[str]:
        """Several if nothing tells them apart, and none if the image may well be built elsewhere."""
        words = images.name_words(runtime.image.spelling()) - _filler()
        left = [folder for folder in self._candidates if self._reads_its_database(folder, runtime)]
        # A project around others is only their workspace, unless it reads the database itself.
        own_readers = self._readers.reading(variable.name for variable in sql_variables(runtime.env))
        workspaces = {above for folder in left for above in _above(folder)} - own_readers
        left = [folder for folder in left if folder not in workspaces]
        namesakes = {folder for folder in {*self._built, *left} if words & self._words_of(folder)}
        around = [folder for folder in left if self._holds_the_manifest(folder, workload)]
        if words and not (around or self._is_built_here(runtime)):
            sharing = [other for other in self._deployed if any(other & self._words_of(one) for one in namesakes)]
            is_clear = len(namesakes) == len(sharing) == 1 and namesakes.isdisjoint(self._taken)
            return [folder for folder in left if folder in namesakes and is_clear]
        other_words = _words(f"{runtime.image.spelling().rpartition('/')[2]} {runtime.name} {workload.name}")
        clues: Sequence[Callable[[str], int]] = (
            lambda folder: self._holds_the_command(folder, runtime),
            lambda folder: len(words & self._words_of(folder)),
            lambda folder: len(folder) if folder in around else 0,
            lambda folder: len(other_words & self._words_of(folder)),
            lambda folder: folder not in self._taken,
        )
        for clue in clues:
            best = max(map(clue, left), default=0)
            left = [folder for folder in left if clue(folder) == best]
        is_anothers = words and namesakes and namesakes.isdisjoint(left)
        return [] if is_anothers else left

    @cached_property
    def _candidates(self) -> list[str]:
        tree = self._tree
        folders = self._built or {one for one in tree.folders if is_project(tree, one) and is_own_file(f"{one}/")}
        return sorted(folder for folder in folders if libraries_of(tree, folder))

    def _reads_its_database(self, folder: str, runtime: Runtime) -> bool:
        """Its code names a variable that says where the database is, or its framework reads one by itself."""
        variables = sql_variables(runtime.env)
        names = [one.name for one in variables if one.role in (Role.URL, Role.HOST)] or [one.name for one in variables]
        tree, implicit = self._tree, catalog.table("projects")["reads_by_itself"]
        used = (*ecosystems_of(tree, folder), *libraries_of(tree, folder))
        patterns = [implicit[name] for name in used if name in implicit]
        if not names or any(re.fullmatch(pattern, name) for pattern in patterns for name in names):
            return True
        return any(self._readers.reads_any(home, names) for home in (folder, *packages_of(tree, folder)))

    def _is_built_here(self, runtime: Runtime) -> bool:
        """A script that builds or pushes something has its name, or the repository's own project does."""
        name = images.repository(runtime.image.spelling()).rpartition("/")[2]
        wanted = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
        own = (_words(name) for home in self._tree.repositories for name in project_names(self._tree, home))
        return any(map(wanted.search, self._build_scripts)) or any(words and words <= _words(name) for words in own)

    @cached_property
    def _build_scripts(self) -> list[str]:
        paths = (path for path in self._tree.files if index.is_script(path) and is_own_file(path))
        return [text for path in paths if (text := self._tree.parsed_or(path, _if_it_builds, ""))]

    def _holds_the_manifest(self, folder: str, workload: Workload) -> bool:
        file = workload.source.file if workload.source else ""
        return bool(file) and folder not in self._tree.repositories and is_within(file, folder)

    def _holds_the_command(self, folder: str, runtime: Runtime) -> bool:
        words = (word for part in (*runtime.entrypoint, *runtime.arguments) for word in part.spelling().split())
        return any(self._tree.is_file(join(folder, named[1])) for word in words if (named := _SCRIPT.fullmatch(word)))

    def _words_of(self, folder: str) -> set[str]:
        return self._names.get(folder, set())

    @cached_property
    def _names(self) -> Mapping[str, set[str]]:
        """Of a folder, and of the project in it."""
        return {
            folder: _words(" ".join((posixpath.basename(folder), *project_names(self._tree, folder))))
            for folder in {*self._built, *self._candidates}
        }


def _if_it_builds(text: str, path: str) -> str:
    lowered = text.lower()
    return lowered if re.search(catalog.table("projects")["builds_an_image"], lowered) else ""


def _above(folder: str) -> Iterable[str]:
    while folder != (above := folder_of(folder)):
        yield (folder := above)


def _words(text: str) -> set[str]:
    return set(re.findall("[a-z][a-z0-9]*", text.lower())) - _filler()


def _filler() -> set[str]:
    return {*catalog.table("projects")["filler"], *spellings()}
