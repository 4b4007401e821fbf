"""When a load breaks: its sum on each rung, and the first rung that is past a limit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from connguard.budget.loads import Loads
from connguard.budget.rewriting import resized
from connguard.budget.verdicts import EXCEEDS_LIMIT, is_past, quota_sums
from connguard.model.fleet import Fleet
from connguard.model.ranges import Range
from connguard.model.result import ProxyResult, ServerResult, Severity, Share, Status

_Judged = TypeVar("_Judged", ServerResult, ProxyResult)


def at_rest(fleet: Fleet) -> Fleet:
    return resized(fleet, (client.at_rest() for client in fleet.clients))


def with_rungs(result: _Judged, loads: Loads, resting: Loads, visitors: Mapping[str, Sequence[Share]]) -> _Judged:
    """`visitors` are those at rest."""
    id: str = result.target.id
    extra: list[Share] = list(visitors.get(id, ()))
    if isinstance(result, ServerResult):
        extra += Share.of_others(result.server)
    rest, rest_peak = resting.sums([*resting.shares(id), *extra])
    result = replace(result, rest=rest, rest_peak=rest_peak)
    if result.status is not Status.OVER:
        return result
    from connguard.budget.tipping import tipping_point

    own = _first_past(result.rungs, result.limit)
    tipping = tipping_point(result, own, loads, extra) if own else None
    severities = [own]
    if isinstance(result, ServerResult):
        # A proxy's share of an estimated ceiling is past the limit at each end, though not across them.
        severities.append(Severity.SCALE_AND_DEPLOY if result.verdict == EXCEEDS_LIMIT else None)
        severities += _of_quotas(result, (resting, extra), (loads, result.shares))
    severity = next((each for each in Severity if each in severities), Severity.HEADROOM)
    return replace(result, severity=severity, tipping=tipping if severity is own else None)


def _of_quotas(result: ServerResult, *states: tuple[Loads, Sequence[Share]]) -> Iterator[Severity | None]:
    for quota in result.server.quotas:
        yield _first_past((each for state in states for each in quota_sums(quota, result.server, *state)), quota.limit)


def _first_past(rungs: Iterable[Range], limit: Range) -> Severity | None:
    return next((severity for severity, rung in zip(Severity, rungs, strict=False) if is_past(rung, limit)), None)
