"""A cap for functions that have only their account's."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from connguard.budget.remedies.case import Case
from connguard.budget.trials import largest_fitting
from connguard.model import ranges
from connguard.model.fleet import Fleet
from connguard.model.remedies import Remedy


def reserve(case: Case, always_unreserved: int) -> Iterator[Remedy]:
    uncapped = {share.id: share.client for share in case.shares if share.client and share.client.shares_limit}
    limits = [client.account.limit.low for client in uncapped.values() if client.account]
    if not limits:
        return

    def capped_at(count: int) -> Callable[[Fleet], Fleet]:
        cap = ranges.constant(count)
        return lambda fleet: replace(
            fleet,
            clients=tuple(
                replace(c, instances=cap, shares_limit=False, account=None) if c.id in uncapped else c
                for c in fleet.clients
            ),
        )

    allowed = int(min(limits) - always_unreserved) // len(uncapped)
    if most := largest_fitting(lambda count: case.is_cured(case.rejudged(capped_at(count))), 1, allowed):
        names = [client.name for client in uncapped.values()]
        whose = f"{len(names):,} functions with no cap" if names[2:] else " and ".join(names)
        summary = f"{whose}: reserve a concurrency of {most:,}{' each' * bool(names[1:])}"
        yield from case.remedy("cap", summary, case.rejudged(capped_at(most)))
