"""The most load that monitoring has seen."""

from datetime import date
from enum import StrEnum

from connguard.model.records import frozen_record


class Measure(StrEnum):
    CONNECTIONS = "connections"  # on a server
    CLIENTS = "clients"  # of a pooler
    PINNED = "pinned sessions"
    BORROW_LATENCY = "borrow latency"  # in milliseconds


@frozen_record
class HighWater:
    target: str  # a server's or a proxy's id
    measure: Measure
    value: int
    day: date
    monitor: str  # "CloudWatch" or "Prometheus"
    days: int  # how far back it was sought

    @property
    def amount(self) -> str:
        return f"{self.value:,}{' ms' if self.measure is Measure.BORROW_LATENCY else ''} {self.measure}"

    def __str__(self) -> str:
        return f"{self.monitor} saw at most {self.amount} in {self.days} day{'s' * (self.days > 1)}, on {self.day}"
