"""Messages on lines of files: what annotations, SARIF and Code Quality are all made of."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from connguard.model.change import Change, Comparison
from connguard.model.findings import Finding, Kind
from connguard.model.patterns import regex
from connguard.model.request import STANDARD_INPUT
from connguard.model.result import Status
from connguard.model.rules import Rule
from connguard.model.source import Origin, Source
from connguard.report import changes
from connguard.report.content import Content
from connguard.report.declarations import closing_lines
from connguard.report.json_report import LEVELS
from connguard.report.text import clean

NOWHERE = Source("connguard.yaml")  # for formats that need a place: where a gap without one is closed

_CAUSES_MARKED = 10  # for one load
_LONGEST_LINE = 1000
_OVERRUN_RULES = {"database": Rule.OVER_BUDGET, "pooler": Rule.POOLER_CLIENT_LIMIT, "quota": Rule.QUOTA_EXCEEDED}
_MARKUP = regex(r"(?<!\w)@(?=\w)|\](?=\()|:(?=//)|\bwww(?=\.)", re.IGNORECASE)
_TAGS = str.maketrans("<>", "\u2039\u203a")


class Mark(NamedTuple):
    level: str  # error, warning or note
    rule: str
    title: str
    message: str
    source: Source | None  # in the repository
    fingerprint: str  # the same from run to run, wherever the line moves


def everything(content: Content) -> list[Mark]:
    """For formats whose reader tells old from new itself. An overrun that the change caused is on the changed line."""
    caused = _distinct(_of_change(content, content.comparison)) if content.comparison else []
    known = {mark.fingerprint for mark in caused}
    reported = (finding for finding in content.result.findings if finding.kind not in (Kind.NOTE, Kind.ASSUMPTION))
    return [*caused, *(mark for mark in _distinct(map(_of_finding, reported)) if mark.fingerprint not in known)]


def for_review(content: Content) -> list[Mark]:
    """With a base, only what the change did. The most telling come first."""
    if not (comparison := content.comparison) or not comparison.decides:
        return everything(content)
    marks = _distinct(_of_change(content, comparison))
    marks += (_mark("warning", "base", "Base", [note], None, note) for note in comparison.notes)
    if comparison.blame is Status.OK and comparison.after.status is not Status.OK:
        marks.append(_mark("note", "base", "Earlier debt", [changes.headline(comparison)], None))
    return marks


def _of_change(content: Content, comparison: Comparison) -> Iterator[Mark]:
    # Each load's main cause comes before any load's second.
    by_load = [list(_of_causes(change)) for change in comparison.changes if change.blame is not Status.OK]
    caused = [mark for marks in zip_longest(*by_load) for mark in marks if mark]
    for mark in (*caused, *map(_of_finding, comparison.new_gaps)):
        yield mark._replace(source=mark.source and content.on_changed_line(mark.source))
    yield from (_of_finding(hazard)._replace(level="error") for hazard in comparison.new_hazards)
    for loosening in comparison.loosenings:
        text = f"This change loosens the config. {changes.loosening_text(loosening)}"
        yield _mark("warning", Rule.LOOSENED_CONFIG, "Looser config", [text], loosening.source, loosening.setting)


def _of_causes(change: Change) -> Iterator[Mark]:
    load, is_over = change.load, change.blame is Status.OVER
    level, rule = ("error", _OVERRUN_RULES[load.kind]) if is_over else ("warning", Rule.UNJUDGED_GROWTH)
    title = f"{changes.title(load)} {'is ' if is_over else ''}{changes.standing(change)}"
    outcome = f"{changes.title(load)} {changes.movement(change)}."
    if is_over and load.verdict:
        outcome += f" That {load.verdict}."
    harmful = [cause for cause in change.causes if cause.harm > 0]
    harmful = ([cause for cause in harmful if not cause.is_doubt] or harmful)[:_CAUSES_MARKED]
    if not harmful:
        yield _mark(level, rule, title, [outcome], load.source, load.environment, load.id)
    for rank, cause in enumerate(harmful):
        # The main cause takes the place, and the fingerprint, of the overrun's own finding.
        identity = (load.environment, load.id, *((cause.subject, cause.label) if rank else ()))
        yield _mark(level, rule, title, [f"{changes.explanation(cause)}. {outcome}"], cause.source, *identity)


def _of_finding(finding: Finding) -> Mark:
    lines = [f"{finding.environment} · {finding.message}" if finding.kind is Kind.OVER else finding.message]
    if finding.closed_by:
        lines += ["In connguard.yaml:", *closing_lines(finding)]
    level, identity = LEVELS.get(finding.kind, "note"), (finding.environment, finding.subject)
    return _mark(level, finding.rule, finding.rule, lines, finding.source, *identity)


def _mark(level: str, rule: str, title: str, lines: list[str], source: Source | None, *identity: str) -> Mark:
    if source and (source.file == STANDARD_INPUT or source.file.startswith("../") or source.origin is Origin.LIVE):
        source = None
    fingerprint = hashlib.sha256(ascii((str(rule), identity)).encode()).hexdigest()[:32]
    return Mark(level, rule, inert(title), "\n".join(map(inert, lines)), source, fingerprint)


def inert(text: str) -> str:
    """Plain text that stays plain where a reader takes it for Markdown."""
    return _MARKUP.sub(r"\g<0> ", clean(text)[:_LONGEST_LINE]).translate(_TAGS)


def _distinct(marks: Iterable[Mark]) -> list[Mark]:
    """Environments that share a file would say the same thing on the same line."""
    first: dict[object, Mark] = {}
    for mark in marks:
        first.setdefault((mark.message, mark.source), mark)
    return list(first.values())
