"""Autoscalers, queues and schedules, each joined to the workload that it drives."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from connguard.assemble.index import Index
from connguard.assemble.inventory import Inventory
from connguard.assemble.references import References
from connguard.model import ranges
from connguard.model.address import RESOURCE, Address
from connguard.model.facts import Effect, Scaler, Workload
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.ranges import Range
from connguard.model.rules import Rule

_OF_CHARTS = ("Deployment", "StatefulSet", "Rollout")


class Scalers:
    """A stray is one whose target was not found."""

    def __init__(self, inventory: Inventory, references: References) -> None:
        self._by_workload: dict[str, list[Scaler]] = defaultdict(list)
        self._strays: list[Scaler] = []
        index = Index.of(inventory.workloads if inventory.scalers else ())
        scalers = list(inventory.scalers)
        triggers = [scaler for scaler in scalers if scaler.effect is not Effect.RAISES]
        # A queue's cap only sizes its own function. Any other trigger shows that these files say who invokes what.
        telling = (each for each in triggers if each.effect is Effect.SCHEDULES or each.maximum.is_unlimited)
        self._shows_triggers = any(index.first(each.target) for each in telling)
        if any(not each.maximum.is_unlimited for each in triggers):
            scalers += (scaler for callers in inventory.callers for scaler in callers.find(references.ends_of))
        for scaler in scalers:
            targets = index.first(scaler.target)
            for workload in targets:
                own = self._by_workload[workload.id]
                if not (scaler.effect is Effect.SCHEDULES and any(each.id == scaler.id for each in own)):
                    own.append(scaler)  # one schedule may name it in several ways
            if not targets:
                self._strays.append(scaler)

    def of(self, workload: Workload) -> Sequence[Scaler]:
        return self._by_workload.get(workload.id, ())

    def most_triggered(self, workload: Workload, has_no_cap: bool) -> Range | None:
        """How many instances its triggers can start. None if the files do not say what invokes it."""
        if maxima := [scaler.maximum for scaler in self.of(workload) if scaler.effect is not Effect.RAISES]:
            return ranges.total((*maxima, *self._stray_triggers(workload)), "triggers")
        if has_no_cap and self._shows_triggers:
            return ranges.unknown("triggers", "no trigger of it is in sight", workload.source)
        return None

    def stray_gaps(self, open_to_doubt: Iterable[Workload]) -> Iterator[Finding]:
        """One for each stray that could raise the count of one of these."""
        workloads = list(open_to_doubt) if self._strays else []
        for scaler in (scaler for scaler in self._strays if scaler.effect is Effect.RAISES):
            if workload := next((each for each in workloads if self._may_raise(scaler, each)), None):
                message = f"{scaler.id} scales something that was not found. It could be {workload.name}."
                closing = Declaration("workloads", workload.name, (("instances", "N"),))
                yield gap(Rule.UNLINKED_SCALER, scaler.id, message, scaler.source, closing)

    def _may_raise(self, stray: Scaler, workload: Workload) -> bool:
        """A workload has one autoscaler, and any number of schedules on top of it."""
        maxima = [scaler.maximum.low for scaler in self.of(workload)]
        is_free = not maxima or (stray.is_additional and stray.maximum.high > max(maxima))
        return is_free and _may_scale(stray, workload)

    def _stray_triggers(self, workload: Workload) -> list[Range]:
        return [
            ranges.unknown("triggers", f"{scaler.id} may invoke it too", scaler.source, at_least=0)
            for scaler in self._strays
            if scaler.effect is not Effect.RAISES and workload.is_function and _may_scale(scaler, workload)
        ]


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
