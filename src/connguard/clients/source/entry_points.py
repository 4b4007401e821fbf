"""The files from which a function's handler or a container's command starts."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from connguard.clients.source.project import Project, pattern
from connguard.code.texts import matching, text_of
from connguard.files.tree import folder_of, join
from connguard.model.patterns import regex

_HANDLER = regex(r"([\w./-]+)\.\w+")
_PROGRAM_FILE = regex(r"(?:.*/)?(?:dist|build)/(.+?)(?:\.[cm]?js)?|(?:\./|/app/)?(.+)\.(?:py|[cm]?[jt]s)")
_APPLICATION = regex(r"([\w.]+):\w+(?:\(.*\))?")  # as gunicorn and uvicorn take one
_GO_BUILD = regex(r"go build(?:[^\n&;]|\\\n)*")


def files_of_handler(paths: Iterable[str], handler: str) -> list[str]:
    named = _HANDLER.fullmatch(handler)
    return _files_of(paths, named[1]) if named else []


def _files_of(paths: Iterable[str], module: str) -> list[str]:
    module = module.removeprefix("./")
    endings = tuple(f"/{spelling}" for spelling in (module, module.replace(".", "/")))
    return [path for path in paths if f"/{posixpath.splitext(path)[0]}".endswith(endings)]


def started_by(project: Project, paths: Sequence[str], handler: str, command: Sequence[str]) -> list[list[str]]:
    """For each module that is started, the files that it may be."""
    if handler:
        found = [files_of_handler(paths, handler)]
    else:
        found = [_files_of(paths, f"{name}.__main__") or _files_of(paths, name) for name in _modules_in(command)]
    return [_nearest(project, files) for files in found if files] or _routes(project, paths, handler)


def _modules_in(command: Sequence[str]) -> Iterator[str]:
    yield from (name for flag, name in pairwise(command) if flag == "-m")
    yield from ["src/main"] * (("nest", "start") in pairwise(command))
    for word in command:
        if named := _PROGRAM_FILE.fullmatch(word) or _APPLICATION.fullmatch(word):
            yield next(filter(None, named.groups()))


def _nearest(project: Project, files: Sequence[str]) -> list[str]:
    own = [file for file in files if file.startswith(join(project.folder, ""))] or list(files)
    depth = min(file.count("/") for file in own)
    return [file for file in own if file.count("/") == depth]


def _routes(project: Project, paths: Sequence[str], handler: str) -> list[list[str]]:
    return [] if handler else [[path] for path in routed_files(project, paths)]


def routed_files(project: Project, paths: Sequence[str]) -> list[str]:
    """Those that a framework such as Next.js loads for where they are."""
    start = len(join(project.folder, ""))
    if not any(map(pattern("routes", "config").fullmatch, project.tree.names_in(project.folder))):
        return []
    return [
        path
        for path in paths
        if path.startswith(join(project.folder, "")) and pattern("routes", "files").match(path, start)
    ]


def go_main(project: Project, paths: Sequence[str], command: Sequence[str]) -> list[list[str]]:
    """The only `main` there is, or the one that the command's binary is built from or named after."""
    mains = {folder_of(path): path for path in matching(project.tree, paths, r"\nfunc main\(\)")}
    binary = posixpath.basename(command[0]) if command else ""
    recipes = (path for path in project.own_files if re.search(r"Dockerfile|Containerfile|Makefile", path))
    built = []
    for build in (line for path in recipes for line in _GO_BUILD.findall(text_of(project.tree, path))):
        if re.search(rf"-o[ =]+\S*?(?<![\w-]){re.escape(binary)}(?![\w/-])", build):
            built += [
                project.tree.resolve(project.folder, re.sub(r"\w+\.go$", "", word) or ".") for word in build.split()
            ]
    for folders in (mains, built, [folder for folder in mains if posixpath.basename(folder) == binary]):
        if len(chosen := {mains[folder] for folder in folders if folder in mains}) == 1:
            return [list(chosen)]
    return []
