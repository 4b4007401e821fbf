"""How long requests wait for a pool: Erlang's formula for Poisson arrivals, with Allen and Cunneen's correction."""

import math
from typing import NamedTuple


class Traffic(NamedTuple):
    rate: float  # borrowings a second
    hold: float  # mean seconds for which each keeps its connection
    spread: float = 1.0  # the standard deviation of that time, over its mean

    @property
    def busy(self) -> float:
        """How many connections are in use on average."""
        return self.rate * self.hold

    def split(self, pools: int) -> "Traffic":
        return self._replace(rate=self.rate / pools)


def mean_wait(traffic: Traffic, size: int) -> float:
    """In seconds, over all requests. Infinite when the queue grows without end."""
    refused = 1.0
    for connections in range(1, size + 1):
        if not (refused := _next_refused(traffic, connections, refused)):
            break
    return _wait(traffic, size, refused)


def smallest_pool(traffic: Traffic, target: float) -> int:
    size, refused = 1, _next_refused(traffic, 1, 1.0)
    while _wait(traffic, size, refused) > target:
        size += 1
        refused = _next_refused(traffic, size, refused)
    return size


def _next_refused(traffic: Traffic, size: int, with_one_less: float) -> float:
    """The share of requests that would find every connection busy if none of them waited."""
    return traffic.busy * with_one_less / (size + traffic.busy * with_one_less)


def _wait(traffic: Traffic, size: int, refused: float) -> float:
    if size <= traffic.busy:
        return math.inf
    waiting = size * refused / (size - traffic.busy * (1 - refused))
    return waiting * traffic.hold / (size - traffic.busy) * (1 + traffic.spread**2) / 2
