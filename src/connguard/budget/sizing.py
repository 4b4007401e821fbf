"""The pool that a workload needs for its traffic, at each end of its scale."""

from typing import NamedTuple

from connguard.budget.queueing import Traffic, mean_wait, smallest_pool
from connguard.model.fleet import Client
from connguard.model.sizing import PoolNeed


class Wish(NamedTuple):
    traffic: Traffic  # of the whole workload
    wait: float  # the most that the mean may be, in seconds


def needs_of(client: Client, wish: Wish) -> list[PoolNeed]:
    """At its fewest instances, and at its most if those are known and differ. Fewer processes need larger pools."""
    processes = max(1, int(client.connections[0].processes.low))
    counts = [_fewest(client), *([] if client.instances.is_open or client.instances.is_unlimited else [client.instances.high])]
    needs = []
    for instances in dict.fromkeys(max(1, int(count)) for count in counts):
        own = wish.traffic.split(instances * processes)
        size = smallest_pool(own, wish.wait)
        needs.append(PoolNeed(instances, processes, own.rate, size, mean_wait(own, size)))
    return needs


def _fewest(client: Client) -> int:
    return client.fewest or int(client.instances.low)
