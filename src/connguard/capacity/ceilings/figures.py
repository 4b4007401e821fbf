"""The shapes that a ceiling takes, and the names of engines as connguard.yaml spells them."""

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


def engine_named(name: str | None) -> str | None:
    """Any other engine keeps its own name, and has no default ceiling."""
    name = (name or "").strip().lower()
    if name.startswith("aurora"):
        return "aurora-postgresql" if "postgres" in name else "aurora-mysql"
    return next((known for known in ("postgres", "mysql", "mariadb") if name.startswith(known)), name or None)


def family_of(engine: str | None) -> str | None:
    """The protocol that it speaks, as Endpoint.engine has it."""
    engine = engine_named(engine)
    if engine in ("postgres", "aurora-postgresql"):
        return "postgres"
    return "mysql" if engine in ("mysql", "mariadb", "aurora-mysql") else None
