"""What is searched for one container: its settings. `WithSource` adds the source that it may run."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from connguard.clients.hazards import Subject
from connguard.clients.hazards.source_text import SourceText
from connguard.clients.settings.connections import Target
from connguard.containers.start_commands import line_of
from connguard.model.source import Source


class Setting(NamedTuple):
    text: str
    source: Source | None
    target: Target | None = None  # whose variable it is


class Material:
    has_project = has_source = False

    def __init__(self, subject: Subject) -> None:
        self.subject = subject

    def files(self, *wanted: str, language: str = "", in_lower_case: bool = False) -> Iterator[SourceText]:
        """Those that it may run and whose text matches one of these patterns. No other is parsed."""
        return iter(())

    def imported_by(self, file: SourceText, name: str) -> Iterator[SourceText]:
        """The files that may give it this name."""
        return iter(())

    def doubt_about(self, file: SourceText) -> str:
        return ""

    def dependency(self, wanted: str) -> Source | None:
        return None

    def in_config_files(self) -> Iterator[Setting]:
        return iter(())

    @cached_property
    def products(self) -> set[str]:
        """In lower case. A chart that is not in sight goes by its release's name, or by a top key of its values."""
        subject = self.subject
        if subject.product or subject.runtime.image.present or self.has_project:
            return {subject.product.lower()}
        return {subject.runtime.name.lower(), *(name.partition(".")[0].lower() for name in subject.env if "." in name)}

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
            found += (Setting(line, content.source) for _, line in lines_of(content.spelling()))
        return [*found, *self.in_config_files()]

    def mentions(self, wanted: str) -> bool:
        in_settings = any(re.search(wanted, setting.text) for setting in self.settings)
        return in_settings or any(re.search(wanted, file.code) for file in self.files(wanted))


def lines_of(text: str) -> Iterator[tuple[int, str]]:
    numbered = enumerate(text.splitlines(), 1)
    return ((at, line) for at, line in numbered if line.strip() and not line.lstrip().startswith(("#", "//")))
