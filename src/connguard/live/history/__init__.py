"""The high-water marks that monitoring has seen, set against the prediction."""

from collections.abc import Iterator, Sequence
from dataclasses import field, replace

from connguard.model.findings import Declaration, Finding, Kind
from connguard.model.history import HighWater, Measure
from connguard.model.names import key_of, title_of
from connguard.model.records import record
from connguard.model.result import EnvironmentResult, Judged, ServerResult, Status, worst
from connguard.model.rules import Rule


@record
class History:
    marks: list[HighWater] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def __add__(self, other: "History") -> "History":
        return History(self.marks + other.marks, self.findings + other.findings)


def no_history(monitor: str, target: str, name: str, days: int, advice: str = "") -> Finding:
    message = f"{monitor} has no figures for {name} from the last {days} day{'s' * (days > 1)}.{advice}"
    return Finding(Kind.ADVICE, Rule.NO_HISTORY, f"{monitor}/{target}", message)


def highest(marks: Sequence[HighWater], target: str) -> HighWater | None:
    """A server's connections or a pooler's clients. Its text serves as the reason of an acceptance."""
    own = (mark for mark in marks if mark.target == target and mark.measure in (Measure.CONNECTIONS, Measure.CLIENTS))
    return max(own, key=lambda mark: mark.value, default=None)


def compared(environment: EnvironmentResult, marks: Sequence[HighWater]) -> EnvironmentResult:
    found = [each for judged in environment.judged for each in _above(judged, marks)]
    doubted = {each.subject for each in found if each.kind is Kind.GAP}
    heard = (each for each in found if each.kind is Kind.GAP or each.rule not in environment.fleet.muted)
    return replace(
        environment,
        status=worst([environment.status, Status.INCOMPLETE if doubted else Status.OK]),
        servers=tuple(
            replace(each, status=Status.INCOMPLETE) if each.server.id in doubted else each
            for each in environment.servers
        ),
        findings=(*environment.findings, *(replace(each, environment=environment.name) for each in heard)),
    )


def _above(judged: Judged, marks: Sequence[HighWater]) -> Iterator[Finding]:
    """It is a gap when it takes away the grounds for an ok: the load that was really there did not fit."""
    target, peak = judged.target, judged.peak if isinstance(judged, ServerResult) else judged.clients
    if not (mark := highest(marks, target.id)) or mark.value <= peak.high:
        return
    message = f"{title_of(target)} had {mark.amount} on {mark.day}, by {mark.monitor}, but its peak is {peak}."
    finding = Finding(Kind.ADVICE, Rule.OBSERVED_ABOVE_PREDICTION, target.id, message, target.source)
    if isinstance(judged, ServerResult):
        accepted = judged.server.accept.peak.high if judged.server.accept else 0
        if judged.status is Status.OK and mark.value > max(judged.budget.high, accepted) + judged.admin.high:
            finding.kind = Kind.GAP
        missing = f"{{<name>: {mark.value - peak.high}}}"
        finding.closed_by = Declaration("databases", key_of(judged.server), (("others", missing),))
    yield finding
