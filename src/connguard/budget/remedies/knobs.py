"""The settings behind a load that a person can turn down."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from connguard.budget.remedies.case import Setting, setting_of
from connguard.model.ranges import LARGEST, Count, Range, Role
from connguard.model.result import Share
from connguard.model.source import Origin

_EDITABLE = (Origin.WRITTEN, Origin.DECLARED, Origin.DEFAULT, Origin.LIVE)
_FIXED = (Role.GIVEN, Role.CLUSTER)


@dataclass(slots=True, eq=False)
class Knob:
    kind: str
    leaf: Range
    owner: str  # the largest workload or pooler that it sizes
    lowest: int = 1
    weight: Count = 0  # the peak of all that it sizes
    rivals: list["Knob"] = field(default_factory=list)  # others in the same maximum, which have to come down with it
    surges: list[Range] = field(default_factory=list)  # for a rollout setting, what it has to keep above 0


def knobs_of(shares: Iterable[Share]) -> dict[Setting, Knob]:
    knobs: dict[Setting, Knob] = {}

    def add(kind: str, leaves: Iterable[Range], share: Share, lowest: int = 1) -> list[Knob]:
        added = []
        for leaf in leaves:
            if leaf.is_exact and leaf.low and leaf.origin in _EDITABLE and leaf.role not in _FIXED:
                if not (knob := knobs.get(setting := setting_of(leaf))):
                    knob = knobs[setting] = Knob(kind, leaf, share.name, 0 if leaf.role is Role.OVERFLOW else 1)
                knob.lowest = max(knob.lowest, lowest if lowest > 1 else 0)
                knob.weight += share.peak.low
                added.append(knob)
        return added

    for share in shares:
        if (client := share.client) and (connection := share.connection):
            add("pool", _without(connection.per_instance, connection.processes), share)
            caps = [] if client.shares_limit else add("cap", client.instances.leaves(), share, client.fewest)
            if client.instances.operation is LARGEST:
                for knob in caps:
                    knob.rivals += (rival for rival in caps if rival is not knob)
            for knob in add("rollout", _without(client.surge, client.instances), share):
                knob.surges.append(client.surge)
        elif proxy := share.proxy:
            sizes = (figure for outlet in proxy.outlets for figure in (outlet.cap, outlet.share) if figure)
            add("pooler-size", (leaf for size in sizes for leaf in size.leaves() if not leaf.is_unlimited), share)
    return knobs


def _without(figure: Range, part: Range) -> Iterator[Range]:
    if figure is not part:
        if not figure.operands:
            yield figure
        for operand in figure.operands:
            yield from _without(operand, part)
