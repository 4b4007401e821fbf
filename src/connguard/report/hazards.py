"""Hazards as every format lists them: once, however many workloads and environments share the line."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from connguard.model.findings import Finding, Kind
from connguard.model.names import some_of
from connguard.report.page import Page
from connguard.report.text import counted

_FEWEST_LINES = 4  # that hold the cause and the fix


def listed(findings: Iterable[Finding]) -> list[Finding]:
    by_line: dict[object, list[Finding]] = defaultdict(list)
    for finding in findings:
        if finding.kind is Kind.HAZARD:
            what = finding.subject.rpartition(finding.source.file if finding.source else "/")[2]
            by_line[finding.rule, finding.source, what].append(finding)
    return list(map(_as_one, by_line.values()))


def _as_one(findings: Sequence[Finding]) -> Finding:
    names = dict.fromkeys(finding.message.partition(": ")[0] for finding in findings)
    first = findings[0]
    return replace(first, message=f"{some_of(names, 2)}: {first.message.partition(': ')[2]}")


def tally(findings: Iterable[Finding]) -> str:
    """For a headline; empty without any."""
    return counted(count, "pooler hazard") if (count := len(listed(findings))) else ""


def beside(figures: str, findings: Iterable[Finding]) -> str:
    return ", ".join(filter(None, (figures, tally(findings))))


def write(page: Page, title: str, findings: Iterable[Finding], most: int | None, lines: int | None = None) -> None:
    if not (hazards := listed(findings)):
        return
    page.heading(title)
    for each in hazards[:most]:
        page.cited_paragraph(f"{each.message} [{each.rule}]", each.source, "  • ", lines and max(lines, _FEWEST_LINES))
    page.rest(len(hazards), most)
