"""When a database breaks, and what an unknown may be before it does, in words for every format."""

from collections.abc import Sequence
from typing import NamedTuple

from connguard.budget.thresholds import Threshold, Thresholds
from connguard.budget.verdicts import is_past
from connguard.model.findings import Finding
from connguard.model.names import some_of, title_of
from connguard.model.ranges import INFINITE, Count, Range
from connguard.model.result import Judged, Result, ServerResult, Severity, Status, Tipping
from connguard.model.rules import Rule
from connguard.report.text import counted

_WHEN = {
    Severity.REST: "at rest",
    Severity.DEPLOY: "in a deploy",
    Severity.SCALE: "at scale",
    Severity.SCALE_AND_DEPLOY: "in a deploy at scale",
    Severity.HEADROOM: "budget",
}
RUNGS = ("at rest", "at rest, deploying", "full scale", "full scale, deploying")
_BOUNDS = {
    "instances": "{} instances",
    "rollout": "{} more instances in a rollout",
    "pool": "a pool of {}",
    "processes": "{} processes",
    "per_instance": "{} connections an instance",
    "connections": "{} connections",
    "server_connections": "{} server connections",
}


class Rung(NamedTuple):
    name: str
    figure: Range


def is_accepted(result: Judged) -> bool:
    return isinstance(result, ServerResult) and result.status is Status.OK and bool(result.verdict)


def standing(result: Judged) -> str:
    """Such as "over at scale"."""
    if is_accepted(result):
        return f"{result.status} as accepted"
    return f"{result.status} {_WHEN[result.severity]}" if result.severity else str(result.status)


def rungs_of(result: Judged) -> list[Rung]:
    """Without those that say nothing new: where nothing scales, or no rollout adds anything."""
    rest, rest_peak, steady, peak = (figure.ends for figure in result.rungs)
    scales, rolls = (rest, rest_peak) != (steady, peak), (rest, steady) != (rest_peak, peak)
    names = RUNGS if scales else ("steady", "deploying") * 2
    shown = (True, rolls, scales, scales and rolls)
    return [Rung(name, figure) for name, figure, is_shown in zip(names, result.rungs, shown, strict=True) if is_shown]


def outlook(result: Judged) -> str:
    """Whether it fits, and when it breaks."""
    if result.status is Status.OVER:
        return _overrun(result)
    if not isinstance(result, ServerResult) or not result.shares:
        return ""
    if result.status is Status.OK:
        return f"The peak is {result.verdict}." if result.verdict else "It fits, even in a deploy at full scale."
    ceiling, peak, budget = result.server.max_connections, result.peak, result.budget
    if ceiling.is_open or (not ceiling.is_exact and peak.low > budget.low):
        return need_of(result)
    if peak.high <= budget.low:
        return "It fits by these figures, but they are in doubt."
    spare = f", with {budget.low - peak.low:,} to spare" if peak.low < budget.low else ""
    return f"What is known fits{spare}. The rest depends on what is not known."


def need_of(result: ServerResult) -> str:
    needs = result.needs
    if not needs.low or needs.is_unlimited:
        return ""
    if needs.is_open:
        return f"What is known needs max_connections of at least {needs.low:,}{_machine(result, needs.low)}."
    text = f"It needs max_connections of at least {needs.high:,}{_machine(result, needs.high)}"
    return f"{text}." if needs.is_exact else f"{text}, or {needs.low:,} if the unknowns are at their least."


def threshold_text(threshold: Threshold | None, findings: Sequence[Finding]) -> str:
    if threshold is None:
        return ""
    if threshold.most == INFINITE:
        return "Any value fits." if threshold.is_certain else ""
    bound = _BOUNDS[threshold.key].format(f"{threshold.most:,}")
    if threshold.most == 1:
        bound = bound.replace("processes", "process").replace("instances", "instance").replace("tions", "tion")
    several = len({each.subject for each in findings if each.environment == findings[0].environment}) > 1
    return f"Fits up to {bound}{' each' * several}{'' if threshold.is_certain else ', at best'}."


class Bounds:
    """The thresholds of a whole result."""

    def __init__(self, result: Result) -> None:
        self._thresholds = {env.name: Thresholds(env) for env in result.environments}
        self._servers = {(env.name, each.server.id): each for env in result.environments for each in env.servers}

    def of(self, findings: Sequence[Finding]) -> Threshold | None:
        """In the first one's environment."""
        name = findings[0].environment
        own = self._thresholds.get(name)
        return own.of(each for each in findings if each.environment == name) if own else None

    def text(self, findings: Sequence[Finding]) -> str:
        first = findings[0]
        if first.rule == Rule.UNKNOWN_CEILING:
            server = self._servers.get((first.environment, first.subject))
            return need_of(server) if server and len(findings) == 1 else ""
        return threshold_text(self.of(findings), findings)


def _overrun(result: Judged) -> str:
    if result.severity is Severity.HEADROOM:
        limit = f"the limit of {result.limit}"
        if result.rungs[-1].high <= result.limit.low:
            return f"The peak eats the headroom, but stays within {limit}."
        return f"The peak eats the headroom, and may pass {limit}."
    if result.tipping and result.severity and result.severity is not Severity.REST:
        return _tipping(result.tipping, result.severity, result.rungs[-1].is_exact)
    if unlimited := [share.name for share in result.shares if share.peak.is_unlimited]:
        return f"Nothing limits the connections of {some_of(unlimited)}, so a burst of work can fill it."
    if isinstance(result, ServerResult) and not result.is_over_budget:
        return "The server has room, but a quota or a login's own limit does not."
    if not result.severity or not is_past(rung := result.rungs[list(Severity).index(result.severity)], result.limit):
        return ""
    when = "With nothing scaled" if result.severity is Severity.REST else _WHEN[result.severity].capitalize()
    text = f"{when}, full pools take {rung} connections, and the limit is {result.limit}."
    if (tipping := result.tipping) and tipping.instance > 1:
        instances = f"{tipping.instance - 1:,} of the {tipping.of:,} instances"
        text += f" There is room for {instances} of {title_of(tipping.client)}."
    return text


def _tipping(tipping: Tipping, severity: Severity, is_exact: bool) -> str:
    name, count, all_of = title_of(tipping.client), f"{tipping.instance:,}", counted(tipping.of, "instance")
    others = counted(len(tipping.after), "other") if tipping.after[2:] else " and ".join(map(title_of, tipping.after))
    if severity is Severity.SCALE:
        text = f"Full when {name} reaches {count} of its {all_of}" + f", with {others} at full scale" * bool(others)
    else:
        deploy = "a deploy" if severity is Severity.DEPLOY else "a deploy at full scale"
        start = (tipping.client.at_rest() if severity is Severity.DEPLOY else tipping.client).instances.low
        text = f"Full when {deploy} takes {name} from {start:,} to {counted(tipping.instance, 'instance')}"
        text += f", with {others} deploying too" * bool(others)
    return f"{text}{'' if is_exact else ', or sooner'}."


def _machine(result: ServerResult, needs: Count) -> str:
    from connguard.capacity.ceilings.providers import provider_of

    provider = provider_of(result.server, (share.client for share in result.shares if share.client))
    if not (machine := provider.smallest_machine(int(needs))):
        return ""
    return f" ({'' if result.server.machine else f'on {provider.name}, '}{machine.name} would do)"
