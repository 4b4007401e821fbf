"""From a server's ceiling to its budget, and back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from connguard.model import ranges
from connguard.model.fleet import Server
from connguard.model.ranges import INFINITE, ZERO, Count, Range
from connguard.model.result import Demand
from connguard.model.source import Origin

_FEWEST_ADMIN, _MOST_ADMIN = 5, 10


class Slots(NamedTuple):
    ceiling: Range
    admin: Range
    usable: Range
    budget: Range  # with nothing held


class Held(NamedTuple):
    """The load through proxies that are capped at a share of the ceiling. They queue, so it needs no headroom."""

    peak: Range = ZERO
    caps: Range = ZERO

    def within(self, usable: Range) -> Range:
        return self.peak if self.caps.high <= usable.low else ZERO


def slots_at_each_end(server: Server) -> list[Slots]:
    """One calculation for an exact ceiling, and two for an estimate."""
    ceiling = server.max_connections
    if ceiling.is_exact:
        return [_slots(server, ceiling)]
    return [_slots(server, replace(ceiling, low=end, high=end, operation=None, operands=())) for end in ceiling.ends]


def across(ends: list[Slots]) -> Slots:
    return Slots(*(ranges.one_of(figures, figures[0].label) for figures in zip(*ends, strict=True)))


def budget_with(held: Held, slots: Slots, server: Server) -> Range:
    if (peak := held.within(slots.usable)) is ZERO:
        return slots.budget
    # As one figure: the settings behind it are causes of the peak, not of the budget.
    figure = Range(peak.low, peak.high, Origin.COMPUTED, "held by proxies")
    return ranges.compute(_WITH_HELD, (slots.usable, figure, _kept(server)), "budget")


def demand_on(peak: Range, held: Held, slots: Slots, server: Server) -> Demand:
    """What is held raises the peak and the budget together, so the budget's rise is taken off the peak instead."""
    if held.peak is ZERO:
        return Demand(peak, slots.budget)
    return Demand(ranges.compute(_CHARGED, (peak, *held, slots.usable, _kept(server))), slots.budget)


def ceiling_needed(peak: Range, held: Range, server: Server) -> Range:
    """The least max_connections whose budget holds the peak."""
    kept, reserved = _kept(server).low, server.reserved.high

    def least(peak: Count, held: Count) -> Count:
        if INFINITE in (peak, reserved) or (peak > held and not kept):
            return INFINITE
        wanted = reserved + (held - (held - peak) * 100 // kept if peak > held else peak)
        if server.admin:
            return wanted + server.admin.high
        ceilings = (wanted + admin for admin in range(_FEWEST_ADMIN, _MOST_ADMIN + 1))
        return next(ceiling for ceiling in ceilings if ceiling - _admin_slots(ceiling) >= wanted)

    return Range(least(peak.low, held.low), least(peak.high, held.high), Origin.COMPUTED, "needs")


def _slots(server: Server, ceiling: Range) -> Slots:
    admin = server.admin or _default_admin(ceiling)
    usable = ranges.less(ceiling, server.reserved + admin, "usable")
    return Slots(ceiling, admin, usable, ranges.percent_down(usable, _kept(server), "budget"))


def _kept(server: Server) -> Range:
    return ranges.less(ranges.constant(100), server.headroom)


def _admin_slots(ceiling: Count) -> Count:
    return max(_FEWEST_ADMIN, min(ceiling, 10 * _MOST_ADMIN) // 10)


def _default_admin(ceiling: Range) -> Range:
    slots = _admin_slots(ceiling.low)
    note = f"connguard: a tenth of the ceiling, from {_FEWEST_ADMIN} to {_MOST_ADMIN}"
    return Range(slots, slots, Origin.DEFAULT, "admin", note=note)


def _with_held(values: Sequence[Count]) -> Count:
    usable, held, kept = values
    return held + (usable - held) * kept // 100


def _charged(values: Sequence[Count]) -> Count:
    peak, held, caps, usable, kept = values
    return peak if caps > usable else peak - _with_held((usable, held, kept)) + _with_held((usable, 0, kept))


_WITH_HELD = ranges.Operation("what is held, plus a percentage of the rest", _with_held)
_CHARGED = ranges.Operation("the peak, less the headroom that proxies do not need", _charged)
