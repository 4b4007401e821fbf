"""The next machine up."""

import re
from collections.abc import Iterator

from connguard.capacity.ceilings import ceiling_of
from connguard.capacity.ceilings.machines import machine_named
from connguard.catalog import table
from connguard.model.ranges import Range


def larger_machine(machine: str, engine: str | None, needed: int) -> tuple[str, Range] | None:
    """The smallest of the same family whose default ceiling is sure to reach `needed`, with that ceiling."""
    for name in _larger(machine):
        if (found := ceiling_of(name, engine, None)) and found.max_connections.low >= needed:
            return name, found.max_connections
    return None


def _larger(name: str) -> Iterator[str]:
    if not (current := machine_named(name)):
        return
    ladder = table("providers")["providers"][current.provider]
    for size in ladder["sizes"]:
        candidate = re.sub(ladder["part"], size, name, count=1)
        if (machine := machine_named(candidate)) and machine.memory > current.memory:
            yield candidate
