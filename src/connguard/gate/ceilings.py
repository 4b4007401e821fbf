"""A ceiling that a command sets for the first time. With no earlier number to compare it to, the fleet's is used."""

import re

from connguard.capacity.ceilings import ceiling_of
from connguard.catalog.sizes import Sort
from connguard.formats.sizes import Size
from connguard.gate.signs import shows
from connguard.gate.text import Text
from connguard.model.result import Result, ServerResult


def leaves_room(size: Size, file: Text, result: Result) -> bool:
    """On the servers that the command names, or else on all."""
    servers = [judged for env in result.environments for judged in env.servers if judged.peak.high]
    number, command = size.number, file.command_of(size)
    if size.sort is Sort.INSTANCE_CLASS:
        if not (ceiling := ceiling_of(size.text, None, None)):
            return not (servers and shows("database_classes", size.text))  # any other word is a variable's name
        number = ceiling.max_connections.high
    named = [judged for judged in servers if judged.server.name in re.split(r"[^\w.-]+", command)]
    return number is None or number < 0 or all(_is_enough(number, judged) for judged in named or servers)


def _is_enough(number: float, judged: ServerResult) -> bool:
    """It is no lower than the ceiling is known to be, and is either no lower than it may be or holds the whole peak."""
    ceiling = judged.server.max_connections
    return number >= max(ceiling.low, min(ceiling.high, judged.needs.high))
