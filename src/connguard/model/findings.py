"""What a scan has to say besides its figures."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from connguard.model.errors import UnreadableError
from connguard.model.records import record
from connguard.model.rules import Rule
from connguard.model.source import Source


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


@record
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


def unreadable(path: str, cause: str, source: Source | None = None) -> Finding:
    """The gap left by a file that may hold a client and could not be read."""
    message = f"{path} could not be read: {cause}. Repair it, or exclude it if it deploys no database client."
    return gap(Rule.UNREADABLE_FILE, path, message, source or Source(path), excluding(path))


def unreadable_by(error: UnreadableError, path: str) -> Finding:
    """For the file that the error names, which may be one that `path` includes."""
    return unreadable(error.source.file if error.source else path, error.cause, error.source)
