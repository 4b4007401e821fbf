"""What the names of a repository's files say of its projects and Dockerfiles."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from connguard import catalog
from connguard.catalog.environments import is_production, spellings
from connguard.catalog.paths import is_own_file
from connguard.catalog.words import squeezed
from connguard.clients.source_folder.builds import (
    Build,
    built_by,
    is_code,
    is_project,
    is_project_file,
)
from connguard.containers.stages import copied_by, is_a_developers
from connguard.files.kept import kept
from connguard.files.seen import ends_with, question
from connguard.files.tree import Tree, folder_of, is_within, join, upward

_DOCKERFILE = r"(?i)(?:(?P<before>[\w.-]+)\.)?(?:docker|container)file(?:[._-](?P<after>[\w.-]+))?(?<!ignore)"
Dockerfiles = Mapping[tuple[str, str], Sequence[str]]  # by folder and variant: "api" for Dockerfile.api, api.Dockerfile


class Layout(NamedTuple):
    """Names are squeezed."""

    projects: Sequence[str]
    dockerfiles: Dockerfiles
    named: Mapping[str, Sequence[Build]]  # by a Dockerfile's variant, or else its folder's name
    without_a_dockerfile: Mapping[str, Sequence[Build]]
    has_code: bool

    def usual_dockerfile(self, folder: str) -> str | None:
        return next((path for variant in _production() for path in self.dockerfiles.get((folder, variant), ())), None)

    def deployed(self, builds: Sequence[Build]) -> Build:
        """Of several ways to build one folder. A developer's gives way to production's."""
        folder = builds[0].folder
        usual = Build(folder, self.usual_dockerfile(folder))
        whole = [build._replace(dockerfile=build.dockerfile or usual.dockerfile) for build in builds]
        whole.sort(key=lambda build: (not build.dockerfile, not build.target))
        sound = (each for each in whole if not is_a_developers(_variant(each)))
        return next(sound, usual if usual.dockerfile else whole[0])


def _variant(build: Build) -> str:
    """What its Dockerfile's path says beyond the project's."""
    return (build.dockerfile or "").removeprefix(f"{build.folder}/")


def layout_of(tree: Tree) -> Layout:
    return kept(tree, "the layout", _layout)


@question
def is_dockerfile(path: str) -> bool:
    return "erfile" in path.lower() and re.fullmatch(_DOCKERFILE, posixpath.basename(path)) is not None


def _layout(tree: Tree, label: str) -> Layout:
    dockerfiles = defaultdict(list)
    for path in filter(is_own_file, tree.where(None, is_dockerfile)):
        variant = re.sub(_DOCKERFILE, lambda name: name["before"] or name["after"] or "", posixpath.basename(path))
        dockerfiles[folder_of(path), squeezed(variant)].append(path)
    projects = sorted(set(map(folder_of, filter(is_own_file, tree.where(None, is_project_file)))))
    has_code = bool(projects) or any(map(is_own_file, tree.where(None, is_code)))
    return Layout(projects, dict(dockerfiles), _named(tree, dockerfiles), _without_one(tree, dockerfiles), has_code)


def _production() -> tuple[str, ...]:
    """As in Dockerfile.prod."""
    return "", *filter(is_production, spellings()), "release"


def _named(tree: Tree, dockerfiles: Dockerfiles) -> dict[str, list[Build]]:
    found = defaultdict(list)
    for (folder, variant), paths in dockerfiles.items():
        context = _context_of(tree, paths[0])
        build = Build(folder, paths[0]) if context == folder else built_by(tree, paths[0], context)
        if variant not in _production():
            found[variant].append(build)
        else:
            name = posixpath.basename(folder_of(folder) if _holds_dockerfiles(folder) else folder)
            found[squeezed(name)].append(Build(folder) if context == folder else build)
    found.pop("", None)
    return dict(found)


def _context_of(tree: Tree, dockerfile: str) -> str:
    """Of one that no step is seen to build: the nearest folder that has all that it copies."""
    folder = folder_of(dockerfile)
    origins = {posixpath.normpath(each) for each in copied_by(tree, dockerfile) if not re.search("[*$:<]", each)}
    if _holds_dockerfiles(folder):
        folder = folder_of(folder)
    elif "." in origins and _holds_dockerfiles(folder_of(folder)) and not tree.where(folder, is_code):
        folder = folder_of(folder_of(folder))
    for context in () if is_project(tree, folder) else upward(tree, folder):
        if all(tree.is_file(path := join(context, each)) or each == "." or tree.is_folder(path) for each in origins):
            return folder if all(is_within(join(context, each), folder) for each in origins) else context
    return folder


def _holds_dockerfiles(folder: str) -> bool:
    return posixpath.basename(folder).lower() in catalog.table("projects")["beside_the_code"]


def _without_one(tree: Tree, dockerfiles: Dockerfiles) -> dict[str, list[Build]]:
    """What ko or a buildpack builds, or a module's one Dockerfile that is told which command to take."""
    found = defaultdict(list)
    for path in filter(is_own_file, tree.where(None, ends_with, ("/main.go", "/Procfile"))):
        above, name = posixpath.split(folder := folder_of(path))
        if path.endswith("Procfile"):
            found[squeezed(name)].append(Build(folder))
        elif posixpath.basename(above) == "cmd":
            found[squeezed(name)].append(Build(folder, next(iter(dockerfiles.get((folder_of(above), ""), ())), None)))
    return dict(found)
