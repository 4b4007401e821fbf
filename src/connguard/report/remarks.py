"""Assumptions, advice and notes, in words for every format."""

from connguard.model.findings import Finding, Kind
from connguard.model.ranges import INFINITE
from connguard.model.result import Result
from connguard.model.rules import Rule
from connguard.report.breaking import Bounds, threshold_text
from connguard.report.gaps import grouped

_KINDS = (Kind.ASSUMPTION, Kind.ADVICE, Kind.NOTE)


def remarks(result: Result, bounds: Bounds) -> dict[Kind, list[str]]:
    """Without the assumptions under which any value would fit."""
    findings = _not_asked(result.findings)
    found: dict[Kind, list[str]] = {kind: [] for kind in _KINDS}
    for kind in _KINDS:
        for group in grouped(result, kind, findings=findings):
            if kind is not Kind.ASSUMPTION:
                found[kind].append(group.message + f" [{group.first.rule}]" * (kind is Kind.ADVICE))
            elif not ((threshold := bounds.of(group.findings)) and threshold.most == INFINITE and threshold.is_certain):
                found[kind].append(f"{group.message} {threshold_text(threshold, group.findings)}")
    return found


def _not_asked(findings: list[Finding]) -> list[Finding]:
    """A process count that the config lines ask for is not listed again as assumed."""
    asked = {each.subject for each in findings if each.closed_by and "processes" in dict(each.closed_by.settings)}
    return [each for each in findings if each.rule != Rule.ASSUMED_PROCESSES or each.subject not in asked]
