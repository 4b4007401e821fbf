"""The shapes that a ceiling takes."""

from collections.abc import Sequence

from connguard.model import ranges
from connguard.model.ranges import Range
from connguard.model.source import Origin, Source

LABEL = "max_connections"


def estimate(low: int, high: int, whose: str, source: Source | None) -> Range:
    return Range(low, high, Origin.DEFAULT, LABEL, source, whose)


def unknown_ceiling(why: str, source: Source | None) -> Range:
    return ranges.unknown(LABEL, why, source, at_least=0)


def row_for(rows: Sequence[Sequence[int]], size: float) -> int | None:
    """The figure of the last [size, figure] row that `size` reaches."""
    return next((figure for least, figure in reversed(rows) if size >= least), None)
