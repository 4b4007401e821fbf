"""The instance at which a server or pooler is full."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from connguard.budget.loads import Loads
from connguard.budget.rewriting import resized
from connguard.budget.trials import largest_fitting
from connguard.model import ranges
from connguard.model.fleet import Client
from connguard.model.ranges import ZERO, Count
from connguard.model.result import Judged, Severity, Share, Tipping


class _Climb(NamedTuple):
    client: Client
    start: Count
    end: Count

    @property
    def weight(self) -> Count:
        return (self.end - self.start) * max((each.per_instance.low for each in self.client.connections), default=0)


def tipping_point(result: Judged, severity: Severity, loads: Loads, resting_extra: Sequence[Share]) -> Tipping | None:
    """From the last rung that fits, workloads grow one at a time, the one that adds most first."""
    if result.rungs[list(Severity).index(severity)].is_unlimited:
        return None
    id, fleet = result.target.id, loads.around(result.target.id)
    climbs = [_climb(client, severity) for client in fleet.clients]
    growing = sorted(
        (each for each in climbs if each.client.connections and each.start < each.end < ranges.INFINITE),
        key=lambda each: -each.weight,
    )
    start = {each.client.id: each.start for each in climbs}
    if severity is Severity.REST:  # all are running already: how many of the largest is there room for?
        start |= {each.client.id: each.end for each in climbs if not growing or each is not growing[0]}
        growing = growing[:1]
    if severity is Severity.SCALE_AND_DEPLOY:
        resting_extra = [share for share in result.shares if share.environment or not (share.client or share.proxy)]
    outside = sum(share.steady.low for share in resting_extra)
    is_rolling = severity in (Severity.DEPLOY, Severity.SCALE_AND_DEPLOY)

    def fits(counts: Mapping[str, Count]) -> bool:
        sized = (_sized(each, counts[each.id], severity) for each in fleet.clients)
        trial = Loads(replace(resized(fleet, sized), rollouts=None))
        return trial.sums(trial.shares(id))[is_rolling].low + outside <= result.limit.high

    def grown(climbs: Sequence[_Climb]) -> dict[str, Count]:
        return start | {each.client.id: each.end for each in climbs}

    done = largest_fitting(lambda number: fits(grown(growing[:number])), 0, len(growing))
    if done is None or done == len(growing):
        return None
    last = growing[done]
    before = growing[:done] if fits(grown([last])) else []
    counts = grown(before)
    most = largest_fitting(lambda count: fits(counts | {last.client.id: count}), int(last.start), int(last.end))
    return Tipping(last.client, (most or 0) + 1, int(last.end), tuple(each.client for each in before))


def _sized(client: Client, count: Count, severity: Severity) -> Client:
    """One without connections runs a pooler, and is as large as it is on that rung."""
    if client.connections:
        return replace(client, instances=ranges.constant(count), surge=ZERO, shares_limit=False)
    return client.at_rest() if severity in (Severity.REST, Severity.DEPLOY) else client


def _climb(client: Client, severity: Severity) -> _Climb:
    resting = client.at_rest()
    start, end = {
        Severity.REST: (ZERO, resting.instances),
        Severity.DEPLOY: (resting.instances, resting.peak_instances),
        Severity.SCALE: (resting.instances, client.instances),
        Severity.SCALE_AND_DEPLOY: (client.instances, client.peak_instances),
    }[severity]
    return _Climb(client, start.low, end.low)
