"""The files of one program, out of a folder that may hold other programs too."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from connguard import catalog
from connguard.clients.source.entry_points import go_main, routed_files, started_by
from connguard.clients.source.import_graph import ImportGraph
from connguard.clients.source.openings import Context
from connguard.clients.source.project import Project, pattern
from connguard.code.imports import text_of
from connguard.code.languages.traits import language_of, named


@dataclass(eq=False)
class Program:
    project: Project
    language: str
    graph: ImportGraph
    starts: Sequence[Sequence[str]] = ()  # for each module that is started, the files that it may be
    handler: str = ""
    scripts: Collection[str] | None = None

    @cached_property
    def entries(self) -> Collection[str]:
        return {file for files in self.starts for file in files}

    @cached_property
    def imported(self) -> Collection[str]:
        """What its entry points may import, sooner or later."""
        return self.graph.reached_from(file for files in self.starts for file in files)

    @cached_property
    def loaded(self) -> Collection[str]:
        """What they surely import as they start."""
        return self.graph.reached_from((files[0] for files in self.starts if len(files) == 1), surely=True)

    @cached_property
    def is_whole(self) -> bool:
        """It loads no code but what it imports, unlike frameworks and job queues."""
        if named(self.language).has_package_scope or not self.starts:
            return bool(self.starts)
        ways = ("computed_import",) if self.handler else ("loads_unseen", "computed_import")
        return not any(_shows(way, text) for way in ways for text in self._imported_texts)

    @cached_property
    def _imported_texts(self) -> list[str]:
        return [self.graph.texts[path] for path in self.imported]

    @cached_property
    def texts(self) -> Mapping[str, str]:
        """Of every file that it may load."""
        texts = self.graph.texts
        return {path: text for path, text in texts.items() if path in self.imported} if self.is_whole else texts

    def is_stray(self, file: str, is_unnamed: bool) -> bool:
        """Most likely a script, or a function that only tests name. The entry point does not lead to it."""
        stem = file.rpartition("/")[2].partition(".")[0]
        if named(self.language).imports not in ("module", "script") or stem in catalog.table("source")["entry_names"]:
            return False
        if (key := ("stray", self.graph, file)) not in self.project.memo and not is_unnamed:
            others = (path for path, text in self.graph.texts.items() if stem in text and path != file)
            self.project.memo[key] = not any(file in self.graph.edges(path) for path in others)
        return is_unnamed or bool(self.project.memo[key])

    def without_entry(self) -> "Program":
        key = ("program", self.language, self.graph)
        program: Program = self.project.memo.setdefault(key, Program(self.project, self.language, self.graph))
        return program


@lru_cache(maxsize=8192)  # many handlers share one folder
def _shows(way: str, text: str) -> bool:
    return pattern(way).search(text) is not None


def program_of(context: Context, language: str) -> Program:
    project, command, style = context.project, tuple(context.command), named(language).imports
    if (key := ("program", language, context.handler, command)) in project.memo:
        known: Program = project.memo[key]
        return known
    graph = _graph(project, language, command)
    paths, starts, scripts = list(graph.texts), [], None
    if style == "package":
        starts = go_main(project, graph.texts, command)
    elif style in ("module", "script") and (starts := started_by(project, paths, context.handler, command)):
        is_served = context.handler or any(re.fullmatch(r"[\w.]+:\w+.*", word) for word in command)
        scripts = frozenset(() if is_served else (file for files in starts for file in files))
        starts += [[path] for path in routed_files(project, paths) if not context.handler and [path] not in starts]
    same = ("program", graph, context.handler, scripts, *map(tuple, starts))
    program: Program = project.memo.setdefault(
        same, Program(project, language, graph, starts, context.handler, scripts)
    )
    project.memo[key] = program
    return program


def loaded_by_handler(project: Project, handler: str) -> Mapping[str, str]:
    """The files that a function's handler may load; empty if they cannot be told."""
    context = Context(project, {}, (), None, None, handler)
    programs = (program_of(context, language) for language in ("javascript", "python") if handler)
    return next((program.texts for program in programs if program.is_whole), {})


def _graph(project: Project, language: str, command: Sequence[str]) -> ImportGraph:
    extra = tuple(_named_by(command, project, language))
    if (key := ("graph", language, extra)) not in project.memo:
        paths = (path for path in project.sources(language) if not pattern("run_by_name").search(path))
        marks = catalog.table("source")["test_marks"].get(language, ())
        own = ((path, text_of(project.tree, path)) for path in paths)
        texts = {path: text for path, text in own if not any(mark in text for mark in marks)}
        texts |= {path: text_of(project.tree, path) for path in extra}
        project.memo[key] = ImportGraph(project.imports, texts, named(language).imports)
    graph: ImportGraph = project.memo[key]
    return graph


def _named_by(command: Sequence[str], project: Project, language: str) -> Iterator[str]:
    """A script or a management command is source when it is what the container runs."""
    own = project.sources(language)
    yield from (path for path in own if (found := pattern("run_by_name").search(path)) and found[1] in command)
    for word in (word for word in command if language_of(word) == language):
        ending = "/" + re.sub(r"^(\./|/app/|/)", "", word)
        yield from (
            path for path in project.tree.below(project.folder) if f"/{path}".endswith(ending) and path not in own
        )
