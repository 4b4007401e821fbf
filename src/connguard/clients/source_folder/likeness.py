"""The project that fits a client best, where no build step or folder name says which one its image is made from.

The repository's projects that use SQL are the candidates. Each clue that fits some of them rules out the others.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property

from connguard import catalog
from connguard.catalog.environments import spellings
from connguard.catalog.paths import is_own_file
from connguard.clients.settings.sql_variables import sql_variables
from connguard.clients.source import ecosystems_of, libraries_of, packages_of
from connguard.clients.source_folder.builds import is_code, project_around, project_names
from connguard.clients.source_folder.by_variables import VariableReaders
from connguard.containers import images
from connguard.containers.variable_names import Role
from connguard.files.kept import kept
from connguard.files.seen import question
from connguard.files.tree import Tree, is_within, join, upward
from connguard.model.containers import Runtime, Stage
from connguard.model.facts import Workload

_SCRIPT = r"(?:/app/|\./)?([\w-][\w./-]*\.(?:py|[cm]?[jt]s|rb|sh|php))"


class Likeness:
    """`built` are the folders that some Dockerfile or build step is for, and `deployed` the names of all images.

    `taken` are the folders that some container is known to come from, with the names that it goes by.
    """

    def __init__(
        self,
        tree: Tree,
        projects: Sequence[str],
        built: Collection[str],
        deployed: Collection[str],
        taken: Mapping[str, Collection[str]],
    ) -> None:
        self._tree, self._projects, self._built, self._taken = tree, projects, built, taken
        self._uses = Counter(word for words in {frozenset(_image_words(name)) for name in deployed} for word in words)
        self._readers = VariableReaders(tree, projects)
        self._names: dict[str, set[str]] = {}

    def fitting(self, runtime: Runtime, workload: Workload) -> list[str]:
        """Several if nothing tells them apart, and none if the image may well be built elsewhere."""
        if reader := self._readers.folder_reading(runtime.env):
            found = [reader]
        elif runtime.image.present or ((runtime.entrypoint or runtime.arguments) and not workload.is_function):
            found = self._by_clues(runtime, workload)
        else:
            found = self._holding_the_handler(runtime) or self._around(self._reading(runtime), workload)[-1:]
        return [folder for folder in found if not self._is_another_images(folder, runtime, workload)]

    def _is_another_images(self, folder: str, runtime: Runtime, workload: Workload) -> bool:
        """An agent or a helper is handed an application's variables, and has nothing else in common with it."""
        words = _image_words(runtime.image.spelling())
        if not (words and folder in self._taken):
            return False
        own = words | _words(workload.name if runtime.stage is Stage.MAIN else "")
        theirs = self._words_of(folder) | _words(" ".join(self._taken[folder]))
        return own.isdisjoint(theirs) and not self._is_built_here(runtime)

    def _by_clues(self, runtime: Runtime, workload: Workload) -> list[str]:
        words, left = self._telling_words(runtime.image.spelling()), self._reading(runtime)
        namesakes = {folder for folder in {*self._built, *left} if words & self._words_of(folder)}
        around = self._around(left, workload)
        if words and left and not (around or self._is_built_here(runtime)):
            is_shared = any(self._uses[word] > 1 for each in namesakes for word in words & self._words_of(each))
            is_clear = len(namesakes) == 1 and not is_shared and namesakes.isdisjoint(self._taken)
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

    def _telling_words(self, image: str) -> set[str]:
        """Less those that other images have too, such as the product's name, if that leaves any."""
        words = _image_words(image)
        return {word for word in words if self._uses[word] < 2} or words

    @cached_property
    def _candidates(self) -> list[str]:
        return sorted(folder for folder in self._built or self._projects if libraries_of(self._tree, folder))

    def _reading(self, runtime: Runtime) -> list[str]:
        """The candidates that may connect by its variables, less the workspaces around those."""
        variables = sql_variables(runtime.env)
        names = [variable.name for variable in variables]
        places = [variable.name for variable in variables if variable.role in (Role.URL, Role.HOST)] or names
        found = [folder for folder in self._candidates if not places or self._reads(folder, places)]
        workspaces = {above for folder in found for above in upward(self._tree, folder) if above != folder}
        return [folder for folder in found if folder not in workspaces or self._readers.reads_itself(folder, names)]

    def _reads(self, folder: str, names: Sequence[str]) -> bool:
        """Its code names one of them, or its framework reads one by itself."""
        tree, implicit = self._tree, catalog.table("projects")["reads_by_itself"]
        used = (*ecosystems_of(tree, folder), *libraries_of(tree, folder))
        patterns = [implicit[name] for name in used if name in implicit]
        if any(re.fullmatch(pattern, name) for pattern in patterns for name in names):
            return True
        return any(self._readers.reads_any(home, names) for home in (folder, *packages_of(tree, folder)))

    def _holding_the_handler(self, runtime: Runtime) -> list[str]:
        """For a function whose archive is packed out of sight."""
        names = [variable.name for variable in sql_variables(runtime.env)]
        handlers = runtime.arguments[-1:] if names else ()
        holders = (one for each in handlers for one in kept(self._tree, "handlers", _holding, each.spelling()))
        return [folder for folder in holders if self._readers.reads_any(folder, names)]

    def _is_built_here(self, runtime: Runtime) -> bool:
        """It is named for the repository or its own project, or a script that builds or pushes something names it."""
        name, tree = images.repository(runtime.image.spelling()).rpartition("/")[2], self._tree
        kinds = ("names", "repository_names")
        own = (each for home in tree.repositories for kind in kinds for each in project_names(tree, home, kind))
        namings = ({*images.words_in(form)} - _filler() for each in own for form in (each, each.lower()))
        return any(each and each <= _words(name) for each in namings) or kept(tree, "image names", _is_pushed, name)

    def _around(self, folders: Sequence[str], workload: Workload) -> list[str]:
        """Those that hold its manifest, the outermost first."""
        file = workload.source.file if workload.source else ""
        return [each for each in folders if file and each not in self._tree.repositories and is_within(file, each)]

    def _holds_the_command(self, folder: str, runtime: Runtime) -> bool:
        words = (word for part in (*runtime.entrypoint, *runtime.arguments) for word in part.spelling().split())
        scripts = (named[1] for word in words if (named := re.fullmatch(_SCRIPT, word)))
        return any(self._tree.is_file(join(folder, script)) for script in scripts)

    def _words_of(self, folder: str) -> set[str]:
        """Of a folder's name, and of the project's in it."""
        if folder not in self._names:
            self._names[folder] = _words(" ".join((posixpath.basename(folder), *project_names(self._tree, folder))))
        return self._names[folder]


def _holding(tree: Tree, label: str, handler: str) -> list[str]:
    from connguard.clients.source.entry_points import files_of_handler

    module = re.split("[./]", handler)[-2:][0]
    files = files_of_handler((path for path in tree.where(None, is_code) if module in path), handler)
    return sorted({project for path in files if is_own_file(path) and (project := project_around(tree, path))})


def _is_pushed(tree: Tree, label: str, name: str) -> bool:
    return bool(tree.search(tree.where(None, _is_own_script), _builds_and_names, name))


@question
def _is_own_script(path: str) -> bool:
    from connguard.scripts.index import is_script

    return is_script(path) and is_own_file(path)


@question
def _builds_and_names(text: str, name: str) -> bool:
    text = text.lower()
    patterns = rf"(?<![\w-]){re.escape(name)}(?![\w-])", catalog.table("projects")["builds_an_image"]
    return name in text and all(re.search(pattern, text) for pattern in patterns)


def _image_words(image: str) -> set[str]:
    return images.name_words(image) - _filler()


def _words(text: str) -> set[str]:
    return {word for word in (*images.words_in(text), *images.words_in(text.lower())) if word[0].isalpha()} - _filler()


def _filler() -> set[str]:
    return {*catalog.table("projects")["filler"], *spellings()}
