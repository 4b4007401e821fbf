"""The instance at which a server or pooler is full."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from connguard.budget.loads import Loads
from connguard.budget.rewriting import resized
from connguard.budget.trials import Aim, Test, Trials, largest_fitting
from connguard.model import ranges
from connguard.model.fleet import Client, Fleet
from connguard.model.ranges import ZERO, Count, Range
from connguard.model.result import Demand, Judged, Severity, Share, Tipping
from connguard.model.source import Origin


class _Climb(NamedTuple):
    client: Client
    instances: Range  # from those on the last rung that fits to those on the next

    @property
    def grows(self) -> bool:
        return bool(self.client.connections) and self.instances.low < self.instances.high < ranges.INFINITE

    @property
    def weight(self) -> Count:
        costliest = max((each.per_instance.low for each in self.client.connections), default=0)
        return (self.instances.high - self.instances.low) * costliest


def tipping_point(result: Judged, severity: Severity, loads: Loads, resting_extra: Sequence[Share]) -> Tipping | None:
    """From the last rung that fits, workloads grow one at a time, the one that adds most first."""
    if result.rungs[list(Severity).index(severity)].is_unlimited:
        return None
    fleet = loads.around(result.target.id)
    climbs = [_climb(client, severity) for client in fleet.clients]
    growing = sorted((each for each in climbs if each.grows), key=lambda each: -each.weight)
    counts = [each.instances for each in climbs]
    if severity is Severity.REST:  # all are running already: how many of the largest is there room for?
        growing = growing[:1]
        largest = {each.instances for each in growing}
        counts = [count if count in largest else ranges.constant(count.high) for count in counts]
    if severity is Severity.SCALE_AND_DEPLOY:
        resting_extra = [share for share in result.shares if share.environment or not (share.client or share.proxy)]
    fits = _test(result, severity, fleet, counts, sum(share.steady.low for share in resting_extra))

    def grown(climbs: Sequence[_Climb]) -> dict[Range, Count]:
        return {each.instances: each.instances.high for each in climbs}

    done = largest_fitting(lambda number: fits(grown(growing[:number])), 0, len(growing))
    if done is None or done == len(growing):
        return None
    last = growing[done]
    before = growing[:done] if fits(grown([last])) else []
    others, (start, end) = grown(before), map(int, last.instances.ends)
    most = largest_fitting(lambda count: fits(others | {last.instances: count}), start, end)
    return Tipping(last.client, (most or 0) + 1, end, tuple(each.client for each in before))


def _test(result: Judged, severity: Severity, fleet: Fleet, counts: Sequence[Range], outside: Count) -> Test:
    """Whether the limit holds with other values for `counts`, of which each client has one."""
    sized = (_sized(client, count, severity) for client, count in zip(fleet.clients, counts, strict=True))
    loads = Loads(replace(resized(fleet, sized), rollouts=None))
    steady, rolling = loads.sums(loads.shares(result.target.id))
    load = rolling if severity in (Severity.DEPLOY, Severity.SCALE_AND_DEPLOY) else steady
    return Trials([Demand(load + ranges.constant(outside), result.limit)]).varying(counts, Aim.NOT_OVER)


def _sized(client: Client, count: Range, severity: Severity) -> Client:
    """One without connections runs a pooler, and is as large as it is on that rung."""
    if client.connections:
        return replace(client, instances=count, surge=ZERO, shares_limit=False)
    return client.at_rest() if severity in (Severity.REST, Severity.DEPLOY) else client


def _climb(client: Client, severity: Severity) -> _Climb:
    resting = client if severity is Severity.SCALE_AND_DEPLOY else client.at_rest()
    start = 0 if severity is Severity.REST else resting.instances.low
    end = (client if severity is Severity.SCALE else resting).instances.low
    if severity in (Severity.DEPLOY, Severity.SCALE_AND_DEPLOY):
        end += resting.surge.low
    return _Climb(client, Range(start, end, Origin.COMPUTED))
