"""A unit once it is read."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from connguard.clients.settings.sql_evidence import has_own_sign
from connguard.model.facts import Fact, Template, Unread, Workload
from connguard.model.names import names_of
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


def names_in(units: Iterable[Found]) -> set[str]:
    """All by which the config may call their workloads."""
    named = (fact for unit in units for fact in unit.facts if isinstance(fact, Workload | Unread))
    return {name for fact in named for name in names_of(fact)}


def shows_a_client(units: Iterable[Found]) -> bool:
    """By a container's own settings, without a look at its source."""
    holders = (fact for unit in units for fact in unit.facts if isinstance(fact, Workload | Template))
    return any(has_own_sign(container) for holder in holders for container in holder.containers)
