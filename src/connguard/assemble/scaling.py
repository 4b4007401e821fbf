"""How many instances each workload can run, once its scalers are joined to it."""

from collections.abc import Sequence
from typing import NamedTuple

from connguard.assemble.accounts import Accounts
from connguard.assemble.scalers import Scalers
from connguard.model import ranges
from connguard.model.facts import Effect, Scale, Scaler, Surge, Workload
from connguard.model.fleet import Account
from connguard.model.ranges import ONE, ZERO, Range, Role
from connguard.model.values import Value


class Size(NamedTuple):
    instances: Range
    surge: Surge
    account: Account | None = None
    shares_limit: bool = False
    fewest: int = 0
    rest: Range | None = None


class Scaling:
    def __init__(self, scalers: Scalers, accounts: Accounts, settings: Value) -> None:
        self._scalers, self._accounts, self._settings = scalers, accounts, settings

    def size_of(self, workload: Workload) -> Size:
        scalers = self._scalers.of(workload)
        account = self._accounts.of(workload) if workload.instances is Scale.ACCOUNT else None
        own = workload.instances
        if isinstance(own, Scale):
            own = account.limit if account else self._nodes(workload)
        instances, shares_limit = own, account is not None
        triggered = self._scalers.most_triggered(workload, shares_limit)
        if triggered and triggered.low < instances.high:
            shares_limit = shares_limit and triggered.high > instances.high
            instances = ranges.smallest((instances, triggered))
        raised = [scaler.maximum for scaler in scalers if scaler.effect is Effect.RAISES and scaler.maximum is not ZERO]
        if not shares_limit:  # which it may fill in any case
            instances = ranges.largest((instances, *raised))
        if workload.drifts and not raised and not instances.is_open:
            instances = ranges.unknown(instances.label, workload.drifts, instances.source, instances.low)
        surge = workload.surge
        for scaler in scalers:
            surge = scaler.wrap_surge(surge) if scaler.wrap_surge else surge
        minimums = [each for each in (workload.fewest, *(scaler.fewest for scaler in scalers)) if each]
        rest = _at_rest(workload, own if raised else None, minimums, scalers)
        if workload.copies is not ONE:
            instances = instances if shares_limit else instances * workload.copies
            rest = rest and rest * workload.copies
        return Size(instances, surge, account, shares_limit, int(max((each.low for each in minimums), default=0)), rest)

    def _nodes(self, workload: Workload) -> Range:
        unknown = ranges.unknown("nodes", "it runs on every node", workload.source)
        return self._settings.child("nodes").count("nodes", unknown).playing(Role.CLUSTER)


def _at_rest(
    workload: Workload, written: Range | None, minimums: Sequence[Range], scalers: Sequence[Scaler]
) -> Range | None:
    """`written` is its own count, when a scaler raises that. What scales to zero still has an instance in use."""
    is_scheduled = {scaler.effect for scaler in scalers} - {Effect.RAISES} == {Effect.SCHEDULES}
    if workload.is_job or (is_scheduled and not minimums):
        return ZERO
    if not (minimums or workload.is_function):
        return written
    fewest = ranges.largest(minimums)
    return fewest if fewest.low else ranges.largest((fewest, ONE)) if fewest.high > 1 else ONE
