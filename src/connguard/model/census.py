"""The connections that a server or pooler holds right now, beside what was predicted."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from connguard.model.ranges import Range
from connguard.model.records import record

# Rows that belong to no one client.
UNKNOWN = "(unknown)"  # it is none of the known clients, as far as its name and user tell
UNNAMED = "(any)"  # it could be one of several
PROVIDER = "(provider)"
WORKERS = "(workers)"  # they look like a query's parallel workers, which take no connection slot


class Row(NamedTuple):
    application: str
    user: str
    state: str
    number: int
    client: str
    predicted: Range | None = None  # that client's peak


@record
class Census:
    id: str
    name: str
    predicted: Range
    rows: list[Row]

    @property
    def connected(self) -> int:
        return sum(row.number for row in self.rows if row.client != WORKERS)

    def totals(self, name_of: Callable[[Row], str | bool]) -> Counter[str]:
        """Connections by name, of the rows that are given one."""
        totals: Counter[str] = Counter()
        for row in self.rows:
            if name := name_of(row):
                totals[str(name)] += row.number
        return totals
