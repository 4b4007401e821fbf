"""The settings behind a change in a load, each with the part of the change that it accounts for."""

from collections.abc import Iterator
from itertools import pairwise

from connguard.budget.compare.pairing import Pairs, pair
from connguard.model.change import Cause, Load
from connguard.model.ranges import INFINITE, Count, Range
from connguard.model.result import Share
from connguard.model.source import Origin, Source

_MOST_SETTINGS = 20  # measured in one figure; each costs a whole recalculation


def causes_of(before: Load | None, after: Load, shares: Pairs[Share]) -> tuple[Cause, ...]:
    causes = [cause for old, new in shares for cause in _of_share(old, new)]
    if before:
        if not causes:
            causes += _of_figure(after.name, before.peak, after.peak, after.source)
        causes += _of_budget(before, after)
    return tuple(sorted(causes, key=lambda cause: (cause.harm <= 0, cause.is_doubt, -cause.harm)))


def _of_budget(before: Load, after: Load) -> Iterator[Cause]:
    was, now = before.ceiling, after.ceiling
    if was and now and was.ends != now.ends and not (was.is_exact and now.is_exact):
        # Such a budget is computed at each end of the ceiling, and neither end is a setting.
        effect = _difference(before.budget, after.budget)
        yield Cause(after.name, "max_connections", was, now, effect, now.source or after.source, on_budget=True)
    else:
        yield from _of_figure(after.name, before.budget, after.budget, after.source, on_budget=True)


def _of_share(old: Share | None, new: Share | None) -> Iterator[Cause]:
    if old and new:
        yield from _of_figure(new.name, old.peak, new.peak, _source_of(new))
        if old.peak.ends == new.peak.ends and new.peak.high == INFINITE:  # which hides what its factors did
            for was, now in paired_settings(old.peak, new.peak):
                if was and now and now.low > was.low:
                    yield Cause(new.name, now.label, was, now, INFINITE, now.source or _source_of(new))
        elif old.peak.ends == new.peak.ends and (grown := grown_within_the_account(old, new)):
            yield Cause(new.name, grown[1].label or "instances", *grown, INFINITE, grown[1].source or _source_of(new))
    elif new and new.peak.high:
        yield Cause(new.name, "", None, new.peak, _size(new.peak), _source_of(new))
    elif old and old.peak.high:
        yield Cause(old.name, "", old.peak, None, -_size(old.peak), None)


def grown_within_the_account(old: Share, new: Share) -> tuple[Range, Range] | None:
    """A factor of a function that the sum leaves out, because another fills the account's limit already."""
    if not (old.client and old.connection and new.client and new.connection) or new.peak.high:
        return None
    factors = (old.client.instances, new.client.instances), (old.connection.pool, new.connection.pool)
    grown = ((was, now) for was, now in factors if now.low > was.low and now.high >= was.high)
    return next(grown, None) if new.client.shares_limit else None


def _size(peak: Range) -> Count:
    return peak.low if peak.is_open and peak.low else peak.high


def _source_of(share: Share) -> Source | None:
    owner = share.client or share.proxy
    return (owner and owner.source) or share.source


def _of_figure(subject: str, old: Range, new: Range, home: Source | None, on_budget: bool = False) -> Iterator[Cause]:
    """The settings go from old to new one at a time, so that their effects add up to the whole."""
    if old.ends == new.ends:
        return
    pairs = paired_settings(old, new)
    edits = [(was, now) for was, now in pairs if was and now and was.ends != now.ends][:_MOST_SETTINGS]
    steps = [_undone(new, edits[done:]) for done in range(len(edits) + 1)]
    for (was, now), (start, end) in zip(edits, pairwise(steps), strict=True):
        if effect := _difference(start, end):
            yield Cause(subject, now.label, was, now, effect, now.source or home, on_budget)
    if effect := _difference(old, steps[0]):  # the calculation itself changed: a setting came or went
        gone = max((was for was, now in pairs if was and not now), key=_prominence, default=None)
        come = max((now for was, now in pairs if now and not was), key=_prominence, default=None)
        if setting := come or gone:
            yield Cause(subject, setting.label, gone, come, effect, (come and come.source) or home, on_budget)
        else:
            yield Cause(subject, "budget" if on_budget else "peak", old, steps[0], effect, home, on_budget)


def paired_settings(old: Range, new: Range) -> Pairs[Range]:
    def settings(figure: Range) -> list[Range]:
        return [leaf for leaf in figure.leaves() if leaf.label and leaf.origin != Origin.COMPUTED]

    def file(leaf: Range) -> str:
        return leaf.source.file if leaf.source else ""

    return pair(
        settings(old),
        settings(new),
        lambda leaf: (leaf.label, leaf.source, leaf.ends),
        lambda leaf: (leaf.label, file(leaf), leaf.ends),
        lambda leaf: (leaf.label, leaf.source),
        lambda leaf: (leaf.label, leaf.ends),
        lambda leaf: (leaf.label, file(leaf)),
        lambda leaf: leaf.label,
    )


def _undone(figure: Range, edits: list[tuple[Range, Range]]) -> Range:
    earlier = {now: was for was, now in edits}
    return figure.substitute(lambda leaf: earlier.get(leaf, leaf)) if edits else figure


def _prominence(leaf: Range) -> tuple[bool, bool, Count]:
    return leaf.origin == Origin.UNKNOWN, leaf.origin in (Origin.WRITTEN, Origin.DECLARED), leaf.low


def _difference(old: Range, new: Range) -> Count:
    if old.high != new.high:
        return new.high - old.high
    return 0 if old.low == new.low else new.low - old.low
