"""What is searched for one container: the source that it may run, and its settings."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from connguard import catalog
from connguard.catalog.environments import is_for_developers
from connguard.clients.hazards import Subject
from connguard.clients.hazards.source_text import SourceText, pattern, source_text
from connguard.clients.settings.connections import Target
from connguard.clients.source.ecosystems import ecosystems_run_by
from connguard.clients.source.openings import Context
from connguard.clients.source.program import Program, program_of
from connguard.clients.source.project import Project, once
from connguard.code.config_programs import erb_yaml
from connguard.code.languages.traits import language_of, named
from connguard.code.texts import holding, matches_in_lower_case, matching, text_of
from connguard.containers.start_commands import line_of
from connguard.files.tree import is_within
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Value

_RAILS_FILE = re.compile(r"(?:^|/)config/(database|cable)\.yml$")


class Setting(NamedTuple):
    text: str
    source: Source | None
    target: Target | None = None  # whose variable it is


class Material:
    def __init__(self, subject: Subject, project: Project | None) -> None:
        self.subject, self.project = subject, project

    @cached_property
    def _contexts(self) -> Sequence[Context]:
        """One for each of its commands, the last first."""
        lines = [[word.spelling() for word in command.words] for command in reversed(self.subject.commands)] or [[]]
        project, handler = self.project, self.subject.handler
        return [Context(project, {}, words, None, None, handler) for words in lines] if project else []

    @cached_property
    def _ecosystems(self) -> Sequence[str]:
        return ecosystems_run_by(self._contexts[0]) if self._contexts else ()

    @cached_property
    def programs(self) -> Mapping[str, Program]:
        """By language."""
        rows = catalog.table("source")["ecosystems"]
        wanted = {language for name in self._ecosystems for language in rows[name]["languages"] or [name]}
        found = {}
        for language in sorted(wanted.intersection(map(language_of, self.project.files if self.project else ()))):
            programs = [program_of(context, language) for context in self._contexts]
            found[language] = next((program for program in programs if program.starts), programs[0])
        return found

    def files(self, *wanted: str, language: str = "", in_lower_case: bool = False) -> Iterator[SourceText]:
        """Those that it may run and whose text matches one of these patterns. No other is parsed."""
        for name, program in self.programs.items():
            if language in ("", name):
                yield from _matching(program, wanted, in_lower_case)

    def doubt_about(self, file: SourceText) -> str:
        """Where the entry point is known, only a framework loads what that does not import."""
        program = self.programs[language_of(file.path)]
        if not program.starts or file.path in program.imported or self.dependency(pattern("loads_by_name").pattern):
            return ""
        return "its command was not seen to load that file"

    @cached_property
    def products(self) -> set[str]:
        """In lower case. A chart that is not in sight goes by its release's name, or by a top key of its values."""
        subject = self.subject
        if subject.product or subject.runtime.image.present or self.project:
            return {subject.product.lower()}
        return {subject.runtime.name.lower(), *(name.partition(".")[0].lower() for name in subject.env if "." in name)}

    def imported_by(self, file: SourceText, name: str) -> Iterator[SourceText]:
        """The files that may give it this name."""
        program = self.programs[language_of(file.path)]
        graph, edges = program.graph, program.graph.edges(file.path)
        near = dict.fromkeys((*edges, *(further for path in edges for further in graph.edges(path))))
        for path in holding(program.tree, [path for path in near if path != file.path and path in graph.paths], name):
            yield program.tree.parsed(path, source_text)

    @cached_property
    def settings(self) -> Sequence[Setting]:
        subject = self.subject
        owners = {name: target for target in subject.targets for name in target.names}
        found = [
            Setting(f"{name}={value.spelling()}", value.source, owners.get(name)) for name, value in subject.env.items()
        ]
        found.append(Setting(f"image={subject.runtime.image.spelling()}", subject.runtime.image.source))
        found += (Setting(line_of(command.words), command.words[0].source) for command in subject.commands)
        for content in subject.runtime.files.values():
            found += (Setting(line, content.source) for _, line in _lines(content.spelling()))
        return [*found, *self._in_config_files()]

    def _in_config_files(self) -> Iterator[Setting]:
        if not (project := self.project):
            return
        env, built = self.subject.env, project.built_file("config/database.yml")
        for path in dict.fromkeys((*project.own_files, *filter(None, [built]))):
            if (rails := _RAILS_FILE.search(path)) or path == built:
                stage = env.get("RAILS_ENV", ABSENT).text() or "production"
                yield from _flattened(rails[1] if rails else "database", erb_yaml(project.tree, path, env).get(stage))
            elif pattern("config_files").search(path) and not _is_for_developers(path):
                yield from (Setting(line, Source(path, at)) for at, line in _lines(text_of(project.tree, path)))

    def dependency(self, wanted: str) -> Source | None:
        project = self.project
        mentions = (project.mention(ecosystem, wanted) for ecosystem in self._ecosystems) if project else ()
        return next(filter(None, mentions), None)

    def mentions(self, wanted: str) -> bool:
        in_settings = any(re.search(wanted, setting.text) for setting in self.settings)
        return in_settings or any(re.search(wanted, file.code) for file in self.files(wanted))


@once
def _matching(program: Program, wanted: tuple[str, ...], in_lower_case: bool) -> list[SourceText]:
    tree, paths = program.tree, _running(program)
    found = tree.search(paths, matches_in_lower_case, wanted) if in_lower_case else matching(tree, paths, *wanted)
    return [tree.parsed(path, source_text) for path in found]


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


def _lines(text: str) -> Iterator[tuple[int, str]]:
    numbered = enumerate(text.splitlines(), 1)
    return ((at, line) for at, line in numbered if line.strip() and not line.lstrip().startswith(("#", "//")))


def _flattened(path: str, value: Value) -> Iterator[Setting]:
    if not isinstance(value, Map):
        yield from [Setting(f"{path}: {value.spelling()}", value.source)] * value.present
    for key, entry in value.entries().items():
        yield from _flattened(f"{path}.{key}", entry)
