"""Whether a change made one load worse."""

from connguard.budget.compare.causes import grown_within_the_account, paired_settings
from connguard.budget.compare.pairing import Pairs
from connguard.model.change import Load
from connguard.model.ranges import INFINITE, Count, Range
from connguard.model.result import Share, Status


def blame_for(before: Load | None, after: Load, shares: Pairs[Share]) -> Status:
    if before is None or before.status == Status.OK or after.status == Status.OK:
        return after.status
    if any(old and new and grown_within_the_account(old, new) for old, new in shares):
        return after.status
    if after.status == Status.OVER:
        if before.status != Status.OVER or _overrun(after) > _overrun(before) or _unlimited_grew(shares):
            return Status.OVER
        # The proven overrun is no larger, but the part that nobody knows may be.
        is_wider = after.peak.is_open and _top_grew(shares)
        doubt_grew = is_wider or _unknown_part_grew(shares) or _spread(before.peak) < _spread(after.peak)
        return Status.INCOMPLETE if doubt_grew else Status.OK
    worse = _demand_grew(before, after, shares) or _unknown_part_grew(shares) or _has_less_room(before, after)
    return Status.INCOMPLETE if worse else Status.OK


def _overrun(load: Load) -> tuple[int, Count]:
    """Beside a client without a limit the peak says nothing, so such clients are counted and the others added up."""
    bounded = [share.peak.low for share in load.shares if not share.peak.is_unlimited]
    demand = sum(bounded) if load.peak.is_unlimited else load.peak.low
    unlimited = len(load.shares) - len(bounded) if load.peak.is_unlimited else 0
    return unlimited, demand - (load.budget.low if load.budget.high == INFINITE else load.budget.high)


def _spread(peak: Range) -> Count:
    return INFINITE if peak.high == INFINITE else peak.high - peak.low


def _demand_grew(before: Load, after: Load, shares: Pairs[Share]) -> bool:
    """Filling in an unknown raises the low end too, and is no growth."""
    if after.peak.is_open and _top_grew(shares):
        return True
    if after.peak.low <= before.peak.low and after.peak.high <= before.peak.high:
        return False
    narrowed = any(old and new and new.peak.low > old.peak.low and not _share_grew(old, new) for old, new in shares)
    return not narrowed or any(new and _share_grew(old, new) for old, new in shares)


def _top_grew(shares: Pairs[Share]) -> bool:
    """Of the rows that have one. Beside a row without, the sum's top says nothing."""
    tops = [(old.peak.high if old else 0, new.peak.high if new else 0) for old, new in shares]
    return sum(now - was for was, now in tops if INFINITE not in (was, now)) > 0


def _unlimited_grew(shares: Pairs[Share]) -> bool:
    both = ((old, new) for old, new in shares if old and new and old.peak.is_unlimited and new.peak.is_unlimited)
    return any(any(map(_grew, factors_of(old), factors_of(new))) for old, new in both)


def _has_less_room(before: Load, after: Load) -> bool:
    """A budget also falls with the load that a proxy holds, which is no loss."""
    is_held = any(side.database and side.database.held.high for side in (before, after))
    return _shrank(before.limit, after.limit) if is_held else _shrank(before.budget, after.budget)


def _unknown_part_grew(shares: Pairs[Share]) -> bool:
    return any(new and new.peak.is_open and _share_grew(old, new) for old, new in shares)


def _share_grew(old: Share | None, new: Share) -> bool:
    if old is None:
        return new.peak.high > 0
    factors, earlier = factors_of(new), factors_of(old)
    if not factors or not earlier or (old.peak.is_exact and new.peak.is_exact):
        return _grew(old.peak, new.peak)
    if any(map(_grew_unseen, earlier, factors)):
        return True
    return (old.peak.is_open or new.peak.high >= old.peak.high) and any(map(_grew, earlier, factors))


def _grew_unseen(old: Range, new: Range) -> bool:
    """A setting within an open figure, which need not move either of its ends."""
    settings = paired_settings(old, new) if old.is_open and new.is_open else []
    return any(was and now and _grew(was, now) for was, now in settings)


def factors_of(share: Share) -> tuple[Range, ...]:
    if not (share.client and share.connection):
        return ()
    connection = share.connection
    hidden = (connection.processes, connection.pool) if connection.per_instance.high == INFINITE else ()
    return share.client.peak_instances, connection.per_instance, *hidden


def _grew(old: Range, new: Range) -> bool:
    return (new.high, new.low) > (old.high, old.low)


def _shrank(old: Range, new: Range) -> bool:
    return (new.low, new.high) < (old.low, old.high)
