"""Projects, and which of them a Dockerfile builds."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from connguard import catalog
from connguard.containers.stages import copied_by
from connguard.files.seen import question
from connguard.files.tree import Tree, folder_of, is_within, join, upward
from connguard.model.errors import UnreadableError


class Build(NamedTuple):
    folder: str
    dockerfile: str | None = None
    target: str = ""  # the stage that is built, if not the last


@question
def is_project_file(path: str) -> bool:
    return path.rpartition("/")[2] in catalog.table("projects")["files"] or path.endswith(".csproj")


@question
def is_code(path: str) -> bool:
    return _code().search(path) is not None


@cache
def _code() -> re.Pattern[str]:
    return re.compile(catalog.table("projects")["code"])


def is_project(tree: Tree, folder: str) -> bool:
    return any(map(is_project_file, tree.names_in(folder)))


def project_around(tree: Tree, path: str) -> str | None:
    """The folder itself if it is one, or else the nearest above."""
    return next((folder for folder in upward(tree, path) if is_project(tree, folder)), None)


def inside(folder: str, projects: Iterable[str]) -> list[str]:
    return [each for each in projects if each != folder and is_within(each, folder)]


def project_names(tree: Tree, folder: str, kind: str = "names") -> Iterator[str]:
    """What the project in a folder calls itself. `kind` is a table of projects.toml."""
    for file, naming in catalog.table("projects")[kind].items():
        if tree.is_file(path := join(folder, file)):
            with suppress(UnreadableError):
                yield from tree.ask(path, _names, naming)


@question
def _names(text: str, naming: str) -> tuple[str, ...]:
    """The first that each of the pattern's groups finds."""
    firsts = {found.lastindex: found[found.lastindex or 0] for found in [*re.finditer(naming, text, re.M)][::-1]}
    return tuple(firsts.values())


def built_by(tree: Tree, dockerfile: str, context: str) -> Build:
    """A monorepo builds each service from its root. The service is around its Dockerfile, or is all that it copies."""
    home = folder_of(dockerfile)
    while not is_project(tree, home) and home != context and is_within(home, context) and folder_of(home) != context:
        home = folder_of(home)
    if is_project(tree, home):
        return Build(home, dockerfile)
    paths = set(filter(None, (tree.resolve(context, origin) for origin in copied_by(tree, dockerfile))))
    # A project's dependency file is copied ahead of the rest, to cache what it installs. It may be kept apart.
    copied = {folder_of(path) for path in paths if is_project_file(path)}
    copied = {folder for folder in copied if tree.where(folder, is_code)}
    copied = copied or {path for path in paths if is_project(tree, path) and tree.where(path, is_code)}
    if paths == {folder_of(dockerfile)}:  # such as an image of SQL files
        return Build(folder_of(dockerfile), dockerfile)
    return Build(copied.pop() if len(copied) == 1 else context, dockerfile)
