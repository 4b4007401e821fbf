"""The files of one program, out of a folder that may hold other programs too."""

import re
from collections.abc import Collection, Hashable, Iterator
from functools import cached_property
from typing import Any

from connguard import catalog
from connguard.clients.source.entry_points import go_main, routed_files, started_by
from connguard.clients.source.import_graph import ImportGraph
from connguard.clients.source.openings import Context
from connguard.clients.source.project import Project, once, pattern
from connguard.code.languages.traits import language_of, named
from connguard.code.texts import matching
from connguard.files.seen import ends_with

Starts = tuple[tuple[str, ...], ...]  # for each module that is started, the files that it may be


class Program:
    def __init__(
        self,
        project: Project,
        language: str,
        graph: ImportGraph,
        starts: Starts,
        handler: str,
        scripts: Collection[str] | None,
    ) -> None:
        self.project, self.tree, self.language, self.graph = project, project.tree, language, graph
        self.starts, self.handler = starts, handler
        self.scripts = scripts  # the files that are run and not imported, if those are known
        self.entries = dict.fromkeys(file for files in starts for file in files)
        self.memo: dict[Hashable, Any] = {}

    @cached_property
    def imported(self) -> Collection[str]:
        """What its entry points may import, sooner or later."""
        return self.graph.reached_from(self.entries)

    @cached_property
    def loaded(self) -> Collection[str]:
        """What they surely import as they start."""
        return self.graph.reached_from((files[0] for files in self.starts if len(files) == 1), surely=True)

    @cached_property
    def is_whole(self) -> bool:
        """It loads no code but what it imports, unlike frameworks and job queues."""
        if named(self.language).has_package_scope or not self.starts:
            return bool(self.starts)
        table = catalog.table("source")
        signs = table["computed_import"] + ([] if self.handler else table["loads_unseen"])
        return not matching(self.tree, self.imported, *signs)

    @cached_property
    def paths(self) -> Collection[str]:
        """Of every file that it may load."""
        paths = self.graph.paths
        return dict.fromkeys(filter(self.imported.__contains__, paths)) if self.is_whole else paths

    def is_stray(self, file: str, is_unnamed: bool) -> bool:
        """Most likely a script, or a function that only tests name. The entry point does not lead to it."""
        stem = file.rpartition("/")[2].partition(".")[0]
        if named(self.language).imports not in ("module", "script") or stem in catalog.table("source")["entry_names"]:
            return False
        return is_unnamed or not self.graph.importers(file)

    @property
    def surveyed(self) -> "Program":
        """One with the same plan. The commands that may load all of a project share it."""
        return self if self.is_whole or self.handler else self.without_entry()

    def without_entry(self) -> "Program":
        return _program(self.project, self.language, self.graph, (), "", None)


@once
def _program(
    project: Project, language: str, graph: ImportGraph, starts: Starts, handler: str, scripts: Collection[str] | None
) -> Program:
    """Commands that start the same files share what is learnt of them."""
    return Program(project, language, graph, starts, handler, scripts)


def program_of(context: Context, language: str) -> Program:
    return _started(context.project, language, context.handler, tuple(context.command))


def loaded_by_handler(project: Project, handler: str) -> Collection[str]:
    """The files that a function's handler may load; empty if they cannot be told."""
    programs = (_started(project, language, handler, ()) for language in ("javascript", "python") if handler)
    return next((program.paths for program in programs if program.is_whole), ())


@once
def _started(project: Project, language: str, handler: str, command: tuple[str, ...]) -> Program:
    graph, style = _graph(project, language, tuple(_named_by(command, project, language))), named(language).imports
    paths, starts, scripts = list(graph.paths), [], None
    if style == "package":
        starts = go_main(project, paths, command)
    elif style in ("module", "script") and (starts := started_by(project, paths, handler, command)):
        is_served = handler or any(re.fullmatch(r"[\w.]+:\w+.*", word) for word in command)
        scripts = frozenset(() if is_served else (file for files in starts for file in files))
        if not handler:
            begun = set(map(tuple, starts))
            starts += [[path] for path in routed_files(project, paths) if (path,) not in begun]
    return _program(project, language, graph, tuple(map(tuple, starts)), handler, scripts)


@once
def _graph(project: Project, language: str, extra: tuple[str, ...]) -> ImportGraph:
    run_by_name = _run_by_name(project, language)
    paths = [path for path in project.sources(language) if path not in run_by_name]
    marks = catalog.table("source")["test_marks"].get(language, ())
    tests = matching(project.tree, paths, *map(re.escape, marks)) if marks else ()
    return ImportGraph(project.imports, [*(path for path in paths if path not in tests), *extra], named(language))


@once
def _run_by_name(project: Project, language: str) -> dict[str, str]:
    """Management commands, each with its name."""
    return {found.string: found[1] for found in map(pattern("run_by_name").search, project.sources(language)) if found}


def _named_by(command: tuple[str, ...], project: Project, language: str) -> Iterator[str]:
    """A script or a management command is source when it is what the container runs."""
    yield from (path for path, name in _run_by_name(project, language).items() if name in command)
    for word in (word for word in command if language_of(word) == language):
        name = re.sub(r"^(\./|/app/|/)", "", word)
        for path in project.tree.where(project.folder, ends_with, name):
            if f"/{path}".endswith(f"/{name}") and path not in project.sources(language):
                yield path
