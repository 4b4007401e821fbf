"""The pool that a workload needs for its traffic, at each end of its scale."""

from typing import NamedTuple

from connguard.budget.queueing import Traffic, mean_wait, smallest_pool
from connguard.model.fleet import Client
from connguard.model.ranges import INFINITE
from connguard.model.result import Judged, Status, worst


class Need(NamedTuple):
    instances: int
    processes: int  # in each instance
    rate: float  # for each process
    pool: int
    wait: float  # the mean with that pool, in seconds


class Sizing(NamedTuple):
    environment: str
    client: Client
    needs: list[Need]
    affected: list[Judged]  # its servers and poolers, judged with the pool that serves at every scale

    @property
    def pool(self) -> int:
        return pool_for(self.needs)

    @property
    def status(self) -> Status:
        return worst(each.status for each in self.affected) if self.affected else Status.INCOMPLETE


def needs_of(client: Client, traffic: Traffic, wait: float) -> list[Need]:
    """At its fewest instances, and at its most if those are known and differ. `traffic` is that of all of them."""
    processes = max(1, int(client.connections[0].processes.low))
    counts = (client.at_rest().instances.low, client.instances.high)
    needs = []
    for instances in dict.fromkeys([max(1, int(count)) for count in counts if count != INFINITE] or [1]):
        own = traffic.split(instances * processes)
        pool = smallest_pool(own, wait)
        needs.append(Need(instances, processes, own.rate, pool, mean_wait(own, pool)))
    return needs


def pool_for(needs: list[Need]) -> int:
    return max(need.pool for need in needs)
