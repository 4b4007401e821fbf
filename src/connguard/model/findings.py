"""What a scan has to say besides its figures."""

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.model.values import Value

_NUMBER_SET = re.compile(r"""\b(\w+)["']?(?::[ \t]+|[ \t]*=[ \t]*)["']?(\d+)(?![\w.-])""")


class Kind(StrEnum):
    OVER = "over"  # makes the status over
    GAP = "gap"  # makes the status incomplete
    QUESTION = "question"  # a figure that is not known well enough to judge some database
    HAZARD = "hazard"  # leaves the status alone, but a change that adds one fails
    ASSUMPTION = "assumption"
    ADVICE = "advice"
    NOTE = "note"  # what was inferred or left out


OPEN_KINDS = (Kind.GAP, Kind.QUESTION)  # what reports call gaps: each stays open until a line of config closes it


class Declaration(NamedTuple):
    """The line of connguard.yaml that closes a gap.

    Declaration("workloads", "api", (("pool", "N"),)) is `workloads: {api: {pool: N}}`. The values are YAML text, with
    N or a <name> where the user has to fill something in. Without a name, the settings are top-level keys.
    """

    section: str
    name: str
    settings: tuple[tuple[str, str], ...]


@dataclass(slots=True)
class Finding:
    """`rule` and `subject` identify a finding between two runs, so the subject holds no line number or figure.

    The message gives the cause, and the next step unless `closed_by` does. It never quotes a variable's value.
    """

    kind: Kind
    rule: Rule
    subject: str
    message: str
    source: Source | None = None
    closed_by: Declaration | None = None
    inputs: str = ""  # for an unread unit: a digest of the numbers handed to it, so that a change to one is seen
    environment: str = ""
    likely: str = ""  # the likely value of the first setting in `closed_by`, if there are grounds for one


def gap(
    rule: Rule, subject: str, message: str, source: Source | None = None, closed_by: Declaration | None = None
) -> Finding:
    return Finding(Kind.GAP, rule, subject, message, source, closed_by)


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """The last of each rule and subject."""
    return list({(finding.rule, finding.subject): finding for finding in findings}.values())


def excluding(path: str) -> Declaration:
    return Declaration("", "", (("exclude", f'["{path}"]'),))


def unreadable(path: str, cause: str, source: Source | None = None, text: str = "") -> Finding:
    """The gap left by a file that may hold a client and could not be read. `text` is the part that was lost."""
    message = f"{path} could not be read: {cause}. Repair it, or exclude it if it deploys no database client."
    finding = gap(Rule.UNREADABLE_FILE, path, message, source or Source(path), excluding(path))
    finding.inputs = _digest(_NUMBER_SET.findall(re.sub(r"#.*", "", text)))
    return finding


def digest_of_numbers(inputs: Value) -> str:
    """For Finding.inputs."""
    return _digest(_numbers(inputs, ""))


def _digest(numbers: Iterable[tuple[str, object]]) -> str:
    return f"{zlib.crc32(repr(sorted(numbers)).encode()):08x}"


def _numbers(value: Value, path: str) -> Iterator[tuple[str, int]]:
    if (number := value.integer()) is not None:
        yield path, number
    for key, entry in value.entries().items():
        yield from _numbers(entry, f"{path}.{key}")
    for element in value.elements():
        if element is not value:
            yield from _numbers(element, path)
