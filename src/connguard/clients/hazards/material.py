"""What is searched for one container: the source that it may run, and its settings."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from connguard import catalog
from connguard.catalog.environments import is_for_developers
from connguard.clients.hazards import Subject
from connguard.clients.hazards.source_text import SourceText, pattern, source_text
from connguard.clients.settings.connections import Target
from connguard.clients.source.ecosystems import ecosystems_run_by
from connguard.clients.source.openings import Context
from connguard.clients.source.program import Program, program_of
from connguard.clients.source.project import Project
from connguard.code.config_programs import erb_yaml
from connguard.code.imports import text_of
from connguard.code.languages.traits import language_of, named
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

    def files(self, wanted: re.Pattern[str], language: str = "") -> Iterator[SourceText]:
        """Those that it may run and whose text matches. No other is parsed."""
        for name, program in self.programs.items():
            if language in ("", name):
                memo = program.project.memo
                if (key := ("hazards", program, wanted)) not in memo:
                    texts = _texts_of(program)
                    memo[key] = [source_text(path, text) for path, text in texts.items() if _holds(text, wanted)]
                yield from memo[key]

    def doubt_about(self, file: SourceText) -> str:
        """Where the entry point is known, only a framework loads what that does not import."""
        program = self.programs[language_of(file.path)]
        if not program.starts or file.path in program.imported or self.dependency(pattern("loads_by_name")):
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
        texts, edges = program.graph.texts, program.graph.edges(file.path)
        for path in dict.fromkeys((*edges, *(further for near in edges for further in program.graph.edges(near)))):
            if path != file.path and name in texts.get(path, ""):
                yield source_text(path, texts[path])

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

    def dependency(self, wanted: re.Pattern[str]) -> Source | None:
        project = self.project
        mentions = (project.mention(ecosystem, wanted) for ecosystem in self._ecosystems) if project else ()
        return next(filter(None, mentions), None)

    def mentions(self, wanted: re.Pattern[str]) -> bool:
        in_settings = any(wanted.search(setting.text) for setting in self.settings)
        return in_settings or any(wanted.search(file.code) for file in self.files(wanted))


@lru_cache(maxsize=131072)  # many programs share a file
def _holds(text: str, wanted: re.Pattern[str]) -> bool:
    return wanted.search(text) is not None


def _texts_of(program: Program) -> Mapping[str, str]:
    """Without a developer's config, scripts that nothing starts, and shared packages' files that it does not import."""
    if (key := ("running", program)) not in program.project.memo:
        texts, folder = program.texts, program.project.folder
        own = [path for path, text in texts.items() if is_within(path, folder) and not _is_aside(path, text, program)]
        follows_imports = named(program.language).imports in ("module", "script", "package")
        reached = program.graph.reached_from((*own, *program.entries)) if follows_imports else texts
        program.project.memo[key] = {
            path: text for path, text in texts.items() if path in reached and not _is_for_developers(path)
        }
    found: Mapping[str, str] = program.project.memo[key]
    return found


def _is_aside(path: str, text: str, program: Program) -> bool:
    return bool(program.starts) and path not in program.entries and pattern("script").search(text) is not None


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
