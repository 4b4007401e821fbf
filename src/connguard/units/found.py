"""A unit once it is read."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from connguard.model.facts import Fact, Workload
from connguard.units.plan import Plan


@dataclass(slots=True, eq=False)
class Found:
    plan: Plan
    facts: Sequence[Fact]
    deployed_elsewhere: Sequence[Fact] = ()  # those of `facts` that stand for its Flux and Argo CD objects
    why: str = "connguard.yaml lists it"  # the rule that puts it in its environment
    stands_for: set[Hashable] = field(default_factory=set)  # what it deploys besides the things that it names

    @property
    def deploys(self) -> set[Hashable]:
        return {workload.identity for workload in self.workloads}

    @property
    def workloads(self) -> list[Workload]:
        return [fact for fact in self.facts if isinstance(fact, Workload)]
