"""How many instances each workload can run, once its scalers are joined to it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from connguard import catalog
from connguard.assemble.index import Index
from connguard.assemble.inventory import Inventory
from connguard.assemble.references import References
from connguard.model import ranges
from connguard.model.address import RESOURCE, Address
from connguard.model.facts import Effect, Scale, Scaler, Surge, Workload
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.fleet import Account
from connguard.model.ranges import ONE, ZERO, Range, Role
from connguard.model.rules import Rule
from connguard.model.values import Value

_OF_CHARTS = ("Deployment", "StatefulSet", "Rollout")


class Size(NamedTuple):
    instances: Range
    surge: Surge
    account: Account | None = None
    shares_limit: bool = False
    fewest: int = 0
    rest: Range | None = None


class Scaling:
    def __init__(self, inventory: Inventory, references: References, settings: Value) -> None:
        self._workloads = inventory.workloads
        self._settings = settings
        self._scalers: dict[str, list[Scaler]] = defaultdict(list)
        self._strays: list[Scaler] = []
        index = Index.of(inventory.workloads)
        scalers = list(inventory.scalers)
        triggers = [scaler for scaler in scalers if scaler.effect is not Effect.RAISES]
        # A queue's cap only sizes its own function. Any other trigger shows that these files say who invokes what.
        telling = (each for each in triggers if each.effect is Effect.SCHEDULES or each.maximum.is_unlimited)
        self._shows_triggers = any(index.first(each.target) for each in telling)
        self._accounts: dict[str, Account] = {}
        self._first_region = next((workload.region for workload in self._workloads if workload.region), "")
        if any(not each.maximum.is_unlimited for each in triggers):
            scalers += (scaler for callers in inventory.callers for scaler in callers.find(references.ends_of))
        for scaler in scalers:
            targets = index.first(scaler.target)
            for workload in targets:
                own = self._scalers[workload.id]
                if not (scaler.effect is Effect.SCHEDULES and any(each.id == scaler.id for each in own)):
                    own.append(scaler)  # one schedule may name it in several ways
            if not targets:
                self._strays.append(scaler)

    def size_of(self, workload: Workload) -> Size:
        scalers = self._scalers.get(workload.id, ())
        account = self._account(workload) if workload.instances is Scale.ACCOUNT else None
        own = workload.instances
        if isinstance(own, Scale):
            own = account.limit if account else self._nodes(workload)
        instances, shares_limit = own, account is not None
        triggers = [scaler for scaler in scalers if scaler.effect is not Effect.RAISES]
        if triggers or (account and self._shows_triggers):
            unseen = ranges.unknown("triggers", "no trigger of it is in sight", workload.source)
            maxima = [scaler.maximum for scaler in triggers] + self._stray_triggers(workload) if triggers else [unseen]
            if (triggered := ranges.total(maxima, "triggers")).low < instances.high:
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
        minimums = [each.fewest for each in (workload, *scalers) if each.fewest]
        rest = _at_rest(workload, own if raised else None, minimums, triggers)
        if workload.copies is not ONE:
            instances = instances if shares_limit else instances * workload.copies
            rest = rest and rest * workload.copies
        return Size(instances, surge, account, shares_limit, int(max((each.low for each in minimums), default=0)), rest)

    def strays(self, open_to_doubt: Sequence[Workload]) -> Iterator[Finding]:
        """A scaler whose target was not found is a gap if one of these could be that target."""
        unscaled = [workload for workload in open_to_doubt if workload.id not in self._scalers] if self._strays else []
        for scaler in self._strays:
            if scaler.effect is Effect.RAISES and (
                workload := next((w for w in unscaled if _may_scale(scaler, w)), None)
            ):
                message = f"{scaler.id} scales something that was not found. It could be {workload.name}."
                closing = Declaration("workloads", workload.name, (("instances", "N"),))
                yield gap(Rule.UNLINKED_SCALER, scaler.id, message, scaler.source, closing)

    def _stray_triggers(self, workload: Workload) -> list[Range]:
        return [
            ranges.unknown("triggers", f"{scaler.id} may invoke it too", scaler.source, at_least=0)
            for scaler in self._strays
            if scaler.effect is not Effect.RAISES and workload.is_function and _may_scale(scaler, workload)
        ]

    def _nodes(self, workload: Workload) -> Range:
        unknown = ranges.unknown("nodes", "it runs on every node", workload.source)
        return self._settings.child("nodes").count("nodes", unknown).playing(Role.CLUSTER)

    def _account(self, function: Workload) -> Account:
        region = self._region_of(function)
        if region not in self._accounts:
            self._accounts[region] = Account(region, self._unreserved(region))
        return self._accounts[region]

    def _region_of(self, function: Workload) -> str:
        """One whose region is not known is taken to be with the first that is."""
        return function.region or self._first_region

    def _unreserved(self, region: str) -> Range:
        account = catalog.table("account")["lambda"]
        declared = self._settings.child("lambda_account_limit")
        limit = declared.count("lambda_account_limit", ranges.default(account["limit"], "lambda_account_limit", "AWS"))
        limit = limit.playing(Role.GIVEN)
        reserved = ranges.total(
            (
                w.reserves if w.copies is ONE else w.reserves * w.copies
                for w in self._workloads
                if w.reserves is not ZERO and self._region_of(w) == region
            ),
            "reservations",
        )
        left = limit if reserved is ZERO else ranges.less(limit, reserved, "unreserved concurrency")
        floor = ranges.default(min(account["always_unreserved"], limit.low), "unreserved concurrency", "AWS")
        return left if left.low >= floor.low else ranges.largest((left, floor.playing(Role.GIVEN)))


def _at_rest(
    workload: Workload, written: Range | None, minimums: Sequence[Range], triggers: Sequence[Scaler]
) -> Range | None:
    """`written` is its own count, when a scaler raises that. What scales to zero still has an instance in use."""
    is_scheduled = bool(triggers) and all(trigger.effect is Effect.SCHEDULES for trigger in triggers)
    if workload.is_job or (is_scheduled and not minimums):
        return ZERO
    if not (minimums or workload.is_function):
        return written
    fewest = ranges.largest(minimums)
    return fewest if fewest.low else ranges.largest((fewest, ONE)) if fewest.high > 1 else ONE


def _may_scale(scaler: Scaler, workload: Workload) -> bool:
    names = [target for target in scaler.target if target.kind != RESOURCE]
    # Where the platform makes up a name, a scaler can only be handed it: by a parameter or an export.
    known_as = [own for own in workload.addresses if own.kind != RESOURCE] or [Address(workload.kind, "")]
    return not scaler.target or any(_may_be(target, own) for target in names for own in known_as)


def _may_be(target: Address, own: Address) -> bool:
    """A chart is rendered under a guessed release name, so the real name may have another prefix."""
    is_elsewhere = target.scope and own.scope and target.scope != own.scope
    has_prefix = own.kind in _OF_CHARTS and target.name.endswith(f"-{own.name}") and not is_elsewhere
    return target.kind == own.kind and ("${" in target.name + own.name or has_prefix)
