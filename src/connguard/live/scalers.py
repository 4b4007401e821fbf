"""Which of the written and the running scalers apply."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from connguard.assemble.index import Index
from connguard.live.matching import Deployed
from connguard.model.facts import Effect, Fact, Scaler, Workload

Role = tuple[str, Effect, bool]  # a running workload's id, and what a scaler does to it


class Scalers:
    def __init__(self, written: Sequence[Fact], running: Sequence[Fact], twins: Mapping[int, Deployed]) -> None:
        self._twins = twins
        self._written, self._running = _workloads(written), _workloads(running)
        self._scalers = [fact for fact in written if isinstance(fact, Scaler)]
        self._live_roles = {
            _role(fact, workload)
            for fact in running
            if isinstance(fact, Scaler)
            for workload in self._running.first(fact.target)
        }
        invokers = (scaler for scaler in self._scalers if scaler.effect in (Effect.TRIGGERS, Effect.SCHEDULES))
        self._invoked = {twin.id for scaler in invokers for _, twin in self._targets(scaler)}

    def revised(self, written: Scaler) -> Iterator[Scaler]:
        """Nothing if a running one takes its place. Invokers without a limit are not read, so they always stay."""
        targets = self._targets(written)
        if not targets:
            yield written
        for _, twin in targets:
            if _role(written, twin) not in self._live_roles or _is_open_invoker(written):
                yield replace(written, target=twin.addresses)

    def applies(self, running: Scaler, left_out: Sequence[Workload]) -> bool:
        """A queue's limit caps a function only if the files tell what else invokes it."""
        targets = self._running.first(running.target)
        if running.effect is Effect.TRIGGERS and any(target.is_function for target in targets):
            return targets[0].id in self._invoked
        return any(all(target is not each for each in left_out) for target in targets)

    def absent(self) -> Iterator[tuple[Scaler, Workload]]:
        """Written autoscalers that are gone from a workload that runs."""
        for scaler in self._scalers:
            for workload, twin in self._targets(scaler):
                if not twin.is_function and _role(scaler, twin) not in self._live_roles:
                    yield scaler, workload

    def _targets(self, written: Scaler) -> list[tuple[Workload, Workload]]:
        found = ((each, self._twins.get(id(each))) for each in self._written.first(written.target))
        return [(workload, twin) for workload, twin in found if isinstance(twin, Workload)]


def _workloads(facts: Sequence[Fact]) -> Index[Workload]:
    return Index.of(fact for fact in facts if isinstance(fact, Workload))


def _role(scaler: Scaler, workload: Workload) -> Role:
    return workload.id, scaler.effect, scaler.wrap_surge is not None


def _is_open_invoker(scaler: Scaler) -> bool:
    return scaler.effect is Effect.TRIGGERS and scaler.maximum.is_unlimited
