"""Which of a monorepo's projects a container starts in, when its image is built from the root."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from connguard.catalog.paths import is_source
from connguard.clients.source import libraries_of
from connguard.clients.source_folder.builds import Build, is_code, is_project_file, project_around
from connguard.containers.stages import BuildStage, Copy, stage_named, stages_in, up_to
from connguard.files.kept import kept
from connguard.files.tree import Tree, folder_of, upward
from connguard.model import limits

_PATH = r"(?<!\S)[\w./-]{0,200}[./][\w-]++(?![^\s;])"
_MOST_STEPS = 500  # in following one path back through the stages


def started_project(tree: Tree, build: Build, line: str, inner: Sequence[str]) -> str:
    """The one of the `inner` projects that the files in its command line come from, or else its WORKDIR."""
    return kept(tree, f"the start of {build.folder}", _started_project, build, re.findall(_PATH, line), inner)


def _started_project(tree: Tree, label: str, build: Build, paths: Sequence[str], inner: Sequence[str]) -> str:
    stages = up_to(stages_in(tree, dockerfile := build.dockerfile or ""), build.target)
    if len(stages) > limits.NESTING_DEPTH:
        return build.folder
    home = stages[-1].home

    def origins(paths: Sequence[str], by_manifest: bool = False) -> list[str]:
        places = (posixpath.normpath(posixpath.join(home, path)) for path in paths)
        steps = (step for place in places for step in islice(_copied_to(stages, place), _MOST_STEPS))
        return list(filter(None, (_in_the_tree(tree, dockerfile, *step, by_manifest) for step in steps)))

    found = origins(paths) or origins(paths, by_manifest=True) or origins(["."])
    projects = {project_around(tree, each) or build.folder for each in list(filter(tree.is_file, found)) or found}
    if len(projects) > 1:  # such as a server and its front end
        projects = {each for each in projects if each == build.folder or libraries_of(tree, each)}
    if len(projects) != 1 or (project := projects.pop()) not in inner:
        return build.folder
    # An application may keep its start script in a small project of helpers.
    others = tuple(f"{each}/" for each in inner)
    source = [path for path in tree.where(build.folder, is_code) if is_source(path.removeprefix(f"{build.folder}/"))]
    outer = sum(not path.startswith(others) and folder_of(path) != build.folder for path in source)
    return project if sum(path.startswith(f"{project}/") for path in source) > outer else build.folder


def _copied_to(stages: Sequence[BuildStage], place: str) -> Iterator[tuple[Copy, str]]:
    """Each copy on the way to a path in the last stage, with what is left of the path below its destination."""
    *earlier, stage = stages
    for copy in reversed(stage.copies):
        if (rest := posixpath.relpath(place, copy.destination)).startswith("..") or copy.is_inside:
            continue
        yield copy, rest
        if copy.stage is not None and (at := stage_named(earlier, copy.stage)) is not None:
            is_a_file = posixpath.basename(copy.origin) == rest
            origin = posixpath.join("/", copy.origin, "" if is_a_file else rest)
            yield from _copied_to(earlier[: at + 1], posixpath.normpath(origin))
    if (at := stage_named(earlier, stage.parent)) is not None:
        yield from _copied_to(earlier[: at + 1], place)


def _in_the_tree(tree: Tree, dockerfile: str, copy: Copy, rest: str, by_manifest: bool) -> str | None:
    """It may be a build's output, and not listed. `by_manifest`: a dependency file stands for its whole folder."""
    contexts = upward(tree, folder_of(dockerfile)) if copy.stage is None else ()
    for origin in filter(None, (tree.resolve(context, copy.origin.lstrip("/")) for context in contexts)):
        if tree.is_folder(origin):
            return posixpath.normpath(posixpath.join(origin, rest))
        if by_manifest and tree.is_file(origin) and is_project_file(origin):
            return posixpath.normpath(posixpath.join(folder_of(origin), rest))
        if tree.is_file(origin):
            is_renamed = rest == "." and not copy.destination.endswith("/") and copy.destination != copy.home
            return origin if is_renamed or posixpath.basename(origin) == rest else None
    return None
