"""Clients whose instances all come out of one limit fill it once for each database, not once each."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from connguard.model import ranges
from connguard.model.fleet import Account
from connguard.model.ranges import INFINITE, ZERO, Count, Range, Role
from connguard.model.result import Share


class Way(NamedTuple):
    """One way for such clients to reach a server: directly, or through a proxy."""

    share: Share  # as if this way had the whole limit
    rival: Share  # its costliest client
    others: tuple[Range, Range]  # steady and peak of the proxy's other clients
    caps: tuple[Range, Range]


class _Member(NamedTuple):
    share: Share
    instances: Range
    account: Account


def is_rival(share: Share) -> bool:
    return bool(share.client and share.client.shares_limit)


def fill_once(shares: list[Share]) -> list[Share]:
    """Among direct clients, the worst case gives each account's limit to the costliest first."""
    by_region: dict[str, list[_Member]] = {}
    for share in shares:
        if (client := share.client) and client.account:
            by_region.setdefault(client.account.region, []).append(_Member(share, client.instances, client.account))
    everyone = [member for members in by_region.values() for member in members]
    doubt = next((each.account.doubt for each in everyone if each.account.doubt), None)
    if doubt and len(by_region) > 1 and _can_fill(everyone):
        filled = [(members[0].account, _filling(members)) for members in by_region.values()]
        known = ranges.total(figure for account, figure in filled if not account.doubt)
        together = ranges.largest((known, *(figure for account, figure in filled if account.doubt)))
        figure = _either(together, ranges.total(figure for _, figure in filled), doubt)
        return _merged(shares, [each.share for each in everyone], figure, figure)
    for members in filter(_can_fill, by_region.values()):
        figure = _filling(members)
        shares = _merged(shares, [each.share for each in members], figure, figure)
    return shares


def _can_fill(members: Sequence[_Member]) -> bool:
    limit = min(each.account.limit.low for each in members)
    return len(members) > 1 and sum(each.instances.high for each in members) > limit


def _filling(members: Sequence[_Member]) -> Range:
    """The connections of one account's clients."""
    limit = members[0].account.limit
    if not _can_fill(members):
        return ranges.total(each.share.peak for each in members)
    if all(each.instances.ends == limit.ends for each in members):
        return ranges.largest((each.share.peak for each in members), "the costliest of those that share a limit")
    counts_and_costs = (factor for each in members for factor in each.share.steady.operands)
    return ranges.compute(_IN_ORDER_OF_COST, (limit, *counts_and_costs), "all that share a limit")


def _either(together: Range, apart: Range, doubt: Range) -> Range:
    return ranges.largest((together, apart * doubt), "in one region or several")


def fill_once_across(shares: list[Share], ways: Sequence[Way]) -> list[Share]:
    """A proxy's cap can leave part of the limit for the other ways."""
    clients = [way.rival.client for way in ways if way.rival.client]
    accounts = {client.account.region: client.account for client in clients if client.account}.values()
    if len(ways) < 2 or sum(not account.doubt for account in accounts) > 1:
        return shares
    client = max(clients, key=lambda client: client.instances.ends)
    steady, peak = (
        ranges.compute(
            _COSTLIEST_FIRST,
            (client.instances, *(each for way in ways for each in (way.rival.peak, way.others[end], way.caps[end]))),
            "all that share a limit",
        )
        for end in (0, 1)
    )
    parts = list({id(way.share): way.share for way in ways}.values())
    doubts = [account.doubt for account in accounts if len(accounts) > 1]
    doubts += (leaf for way in ways for leaf in way.rival.peak.leaves() if leaf.role is Role.PLACE)
    if doubt := next(filter(None, doubts), None):
        steady = _either(steady, ranges.total(part.steady for part in parts), doubt)
        peak = _either(peak, ranges.total(part.peak for part in parts), doubt)
    return _merged(shares, parts, steady, peak)


def _merged(shares: list[Share], parts: Sequence[Share], steady: Range, peak: Range) -> list[Share]:
    """The largest of `parts` stands for them all."""
    largest = max(parts, key=lambda share: (is_rival(share) or not share.client, share.peak.ends))
    figures = {id(part): (ZERO, ZERO) for part in parts} | {id(largest): (steady, peak)}
    return [
        replace(share, steady=new[0], peak=new[1], alone=share.alone or share.peak)
        if (new := figures.get(id(share)))
        else share
        for share in shares
    ]


def _costliest_first(values: Sequence[Count]) -> Count:
    instances, total = values[0], 0
    offers: list[tuple[Count, Count]] = []  # connections of one instance, and how many instances get that many
    for whole, others, cap in zip(values[1::3], values[2::3], values[3::3], strict=True):
        if INFINITE in (instances, min(whole + others, cap)):
            return INFINITE
        total += int(min(others, cap))
        room = max(0, cap - others)
        if each := instances and (room if whole == INFINITE else min(room, whole // instances)):
            offers += [(each, instances)] if room == INFINITE else [(each, room // each), (room % each, 1)]
            total += int(whole % instances) if whole < room else 0  # from costlier clients with a cap of their own
    return total + _filled(instances, offers)


def _filled(instances: Count, offers: Iterable[tuple[Count, Count]]) -> Count:
    total = 0
    for each, most in sorted(offers, reverse=True):
        if each and (taken := min(most, instances)):
            if INFINITE in (each, taken):
                return INFINITE
            total, instances = total + int(each * taken), instances - taken
    return total


_IN_ORDER_OF_COST = ranges.Operation(
    "the limit, filled costliest first", lambda values: _filled(values[0], zip(values[2::2], values[1::2], strict=True))
)
_COSTLIEST_FIRST = ranges.Operation("the limit, filled costliest first", _costliest_first)
