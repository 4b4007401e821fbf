"""The source that a container may run, and its config files, as material for the search."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from connguard import catalog
from connguard.catalog.environments import is_for_developers
from connguard.clients.hazards import Subject
from connguard.clients.hazards.material import Material, Setting, lines_of
from connguard.clients.hazards.source_text import SourceText, pattern, source_text
from connguard.clients.source.ecosystems import ecosystems_run_by
from connguard.clients.source.openings import Context
from connguard.clients.source.program import Program, program_of
from connguard.clients.source.project import Project, once
from connguard.code.config_programs import erb_yaml
from connguard.code.languages.traits import language_of, named
from connguard.code.texts import holding, matches_in_lower_case, matching, text_of
from connguard.files.tree import is_within
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Value

_RAILS_FILE = regex(r"(?:^|/)config/(database|cable)\.yml$")


class WithSource(Material):
    has_project = True

    def __init__(self, subject: Subject, project: Project) -> None:
        super().__init__(subject)
        self._project = project
        lines = [[word.spelling() for word in command.words] for command in reversed(subject.commands)] or [[]]
        contexts = [Context(project, {}, words, None, None, subject.handler) for words in lines]
        self._ecosystems = ecosystems_run_by(contexts[0])
        rows = catalog.table("source")["ecosystems"]
        wanted = {language for name in self._ecosystems for language in rows[name]["languages"] or [name]}
        self._programs: dict[str, Program] = {}  # by language: that of its last command whose start is known
        for language in sorted(wanted.intersection(map(language_of, project.files))):
            programs = [program_of(context, language) for context in contexts]
            self._programs[language] = next((program for program in programs if program.starts), programs[0])
        self.has_source = bool(self._programs)

    def files(self, *wanted: str, language: str = "", in_lower_case: bool = False) -> Iterator[SourceText]:
        for name, program in self._programs.items():
            if language in ("", name):
                yield from _matching(program, wanted, in_lower_case)

    def doubt_about(self, file: SourceText) -> str:
        """Where the entry point is known, only a framework loads what that does not import."""
        program = self._programs[language_of(file.path)]
        if not program.starts or file.path in program.imported or self.dependency(pattern("loads_by_name").pattern):
            return ""
        return "its command was not seen to load that file"

    def imported_by(self, file: SourceText, name: str) -> Iterator[SourceText]:
        program = self._programs[language_of(file.path)]
        for path in _giving(program, file.path, name):
            yield program.tree.parsed(path, source_text)

    def in_config_files(self) -> Iterator[Setting]:
        project = self._project
        env, built = self.subject.env, project.built_file("config/database.yml")
        for path in dict.fromkeys((*project.own_files, *filter(None, [built]))):
            if (rails := _RAILS_FILE.search(path)) or path == built:
                stage = env.get("RAILS_ENV", ABSENT).text() or "production"
                yield from _flattened(rails[1] if rails else "database", erb_yaml(project.tree, path, env).get(stage))
            elif pattern("config_files").search(path) and not _is_for_developers(path):
                yield from (Setting(line, Source(path, at)) for at, line in lines_of(text_of(project.tree, path)))

    def dependency(self, wanted: str) -> Source | None:
        return next(filter(None, (self._project.mention(ecosystem, wanted) for ecosystem in self._ecosystems)), None)


@once
def _matching(program: Program, wanted: tuple[str, ...], in_lower_case: bool) -> list[SourceText]:
    tree, paths = program.tree, _running(program)
    found = tree.search(paths, matches_in_lower_case, wanted) if in_lower_case else matching(tree, paths, *wanted)
    return [tree.parsed(path, source_text) for path in found]


@once
def _giving(program: Program, path: str, name: str) -> Collection[str]:
    return holding(program.tree, _near(program, path), name)


@once
def _near(program: Program, path: str) -> list[str]:
    """What it imports, and what those import."""
    graph = program.graph
    near = dict(graph.edges(path))
    for edges in list(map(graph.edges, near)):
        near.update(edges)
    return [other for other in near if other != path and other in graph.paths]


@once
def _running(program: Program) -> Sequence[str]:
    """Without a developer's config, scripts that nothing starts, and shared packages' files that it does not import."""
    reached = program.paths
    if named(program.language).imports_files:
        own = [path for path in program.paths if is_within(path, program.project.folder)]
        scripts = matching(program.tree, own, *catalog.table("hazards")["patterns"]["script"]) if program.starts else ()
        reached = program.graph.reached_from((*(path for path in own if path not in scripts), *program.entries))
    return [path for path in program.paths if path in reached and not _is_for_developers(path)]


@cache
def _is_for_developers(path: str) -> bool:
    is_config = re.search(r"(?:^|/)(?:config|settings|resources)/|appsettings", path)
    return bool(is_config) and is_for_developers(posixpath.basename(path))


def _flattened(path: str, value: Value) -> Iterator[Setting]:
    if not isinstance(value, Map):
        yield from [Setting(f"{path}: {value.spelling()}", value.source)] * value.present
    for key, entry in value.entries().items():
        yield from _flattened(f"{path}.{key}", entry)
