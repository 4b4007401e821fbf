"""Which database or pooler a report puts first."""

from connguard.model.ranges import INFINITE
from connguard.model.result import EnvironmentResult, Judged, ServerResult, Severity, Status


def by_trouble(environment: EnvironmentResult) -> list[Judged]:
    """What has clients or lacks them, the worst first."""
    telling = (each for each in environment.judged if each.status is not Status.OK or _is_used(each))
    return sorted(telling, key=_trouble, reverse=True)


def _is_used(each: Judged) -> bool:
    return bool(each.rungs[-1].high or (not isinstance(each, ServerResult) and each.server.high))


def _trouble(each: Judged) -> tuple[bool, int, int, bool, float, float]:
    peak = each.rungs[-1]
    fill = peak.low / each.limit.low if 0 < each.limit.low < INFINITE else peak.low if each.limit.is_open else 0
    earliness = -list(Severity).index(each.severity) if each.severity else 0
    is_server = isinstance(each, ServerResult)
    return bool(each.shares) or each.status is Status.OVER, each.status.severity, earliness, is_server, fill, peak.high
