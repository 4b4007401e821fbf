"""Assumptions, advice and notes, in words for every format."""

from connguard.model.findings import Finding, Kind
from connguard.model.ranges import INFINITE
from connguard.model.result import Result
from connguard.model.rules import Rule
from connguard.report.breaking import Bounds, threshold_text
from connguard.report.gaps import grouped
from connguard.units.path_words import environment_in

_KINDS = (Kind.ASSUMPTION, Kind.ADVICE, Kind.NOTE)


def remarks(result: Result, bounds: Bounds, verbose: bool = True) -> dict[Kind, list[str]]:
    """Without the assumptions under which any value would fit."""
    findings = _not_asked(result.findings)
    if not verbose and not any(each.rule is Rule.NOTHING_FOUND for each in result.scan_findings):
        findings = [each for each in findings if not _is_routine(each)]
    found: dict[Kind, list[str]] = {kind: [] for kind in _KINDS}
    for kind in _KINDS:
        for group in grouped(result, kind, findings=findings):
            if kind is not Kind.ASSUMPTION:
                found[kind].append(group.message + f" [{group.first.rule}]" * (kind is Kind.ADVICE))
            elif not ((threshold := bounds.of(group.findings)) and threshold.most == INFINITE and threshold.is_certain):
                found[kind].append(f"{group.message} {threshold_text(threshold, group.findings)}")
    return found


def _is_routine(finding: Finding) -> bool:
    """That a file adds nothing is news only if it is named for production."""
    return finding.rule in (Rule.NOT_DEPLOYED, Rule.NO_READER) and environment_in(finding.subject) != "prod"


def _not_asked(findings: list[Finding]) -> list[Finding]:
    """A process count that the config lines ask for is not listed again as assumed."""
    asked = {each.subject for each in findings if each.closed_by and "processes" in dict(each.closed_by.settings)}
    return [each for each in findings if each.rule != Rule.ASSUMED_PROCESSES or each.subject not in asked]
