"""A server's own settings, wherever they were written, turned into its ceiling and its reserve."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from connguard.capacity.ceilings import ceiling_of, family_of, reserved_parts
from connguard.capacity.ceilings.figures import LABEL, unknown_ceiling
from connguard.capacity.ceilings.machines import machine_named
from connguard.catalog import table
from connguard.model import ranges
from connguard.model.facts import Database, Fact
from connguard.model.findings import Finding, Kind
from connguard.model.ranges import Range
from connguard.model.rules import Rule
from connguard.model.source import Origin, Source
from connguard.model.values import Map, Unknown, Value


class Unseen(Unknown):
    """A setting that may or may not be in something that could not be read."""

    __slots__ = ()

    def child(self, step: str | int) -> Value:
        return self


def unseen(value: Value) -> Unseen:
    """Stands for whatever settings an unknown value holds."""
    why = value if isinstance(value, Unknown) else Unknown("a setting's name", source=value.source)
    return Unseen(why.name, why.why, why.source, why.refs)


def settings_in(value: Value) -> Value:
    """A map of settings whose missing keys are unseen when the map is not fully known."""
    rest = value.rest()
    return Map(value.entries(), value.source, unlisted=unseen(rest) if rest else None)


def named_blocks(blocks: Iterable[Value]) -> Value:
    """The settings in blocks of the form { name, value }."""
    items: dict[str, Value] = {}
    unlisted = None
    for block in blocks:
        name = block.child("name")
        if (text := name.text()) is not None:
            items[text.strip().lower()] = block.child("value")
        elif name.present:
            unlisted = unseen(block if isinstance(block, Unknown) else name)
    return Map(items, unlisted=unlisted)


def layered(*weakest_first: Value) -> Value:
    """Settings from several places. A stronger place that was not read hides all that the weaker ones say."""
    items: dict[str, Value] = {}
    unlisted = None
    for layer in weakest_first:
        if rest := layer.rest():
            items, unlisted = {}, unseen(rest)
        items |= {name: value for name, value in layer.entries().items() if value.present}
    return Map(items, weakest_first[-1].source if weakest_first else None, unlisted=unlisted)


def either(figures: Iterable[Range]) -> Range:
    """One of several ceilings or caps, as a single figure that cites the smallest."""
    ordered = sorted(figures, key=lambda figure: figure.ends)
    least, most = ordered[0], max(figure.high for figure in ordered)
    if least.high == most:
        return least
    note = "; or ".join(dict.fromkeys(figure.note or f"{figure} at {figure.source}" for figure in ordered))
    origin = Origin.DEFAULT if all(figure.origin is Origin.DEFAULT for figure in ordered) else Origin.UNKNOWN
    return Range(least.low, most, origin, least.label, least.source, note)


def for_any(value: Value, figure_of: Callable[[Value], Range]) -> Range:
    """The figure for a value, or the span of those for each value that it can have."""
    if isinstance(value, Unknown) and value.options:
        return either(for_any(option, figure_of) for option in value.options)
    return figure_of(value)


def ceiling_from(setting: Value, default: Callable[[], Range]) -> Range:
    return for_any(setting, lambda option: option.count(LABEL).from_zero() if option.present else default())


def within_user_limit(ceiling: Range, limit: Value) -> Range:
    """The clients may log in as one user or as several. A limit below 1 is none."""
    if not 0 < (slots := limit.integer() or 0) < ceiling.low:
        return ceiling
    note = f"one user may have only {slots} connections"
    return Range(slots, ceiling.high, Origin.UNKNOWN, ceiling.label, limit.source, note)


def stock_ceiling(engine: str, source: Source | None) -> Range:
    return ranges.default(table("ceilings")["engines"][family_of(engine)], LABEL, engine, source)


def machine_ceiling(machine: Value, engine: str | None) -> Range:
    """The default of an instance class, tier or SKU."""

    def of_one(option: Value) -> Range:
        name = option.text()
        if name is None or engine is None:
            cause = "its engine" if name else "its size"
            return unknown_ceiling(f"it is not set, and {cause} is not known", option.source)
        found = ceiling_of(name, engine, option.source)
        why = f"it is not set, and no default is known for {engine} on {name}"
        return found.max_connections if found else unknown_ceiling(why, option.source)

    return for_any(machine, of_one)


def reserve_from(settings: Value, engine: str | None, machine: str = "", provider: str = "") -> Range:
    """Settings that could not be read leave the stock reserve: a declared ceiling has to be enough to close the gap."""
    whose, parts = reserved_parts(engine, machine, provider)
    written = _written(settings, parts)
    if not written:
        return ranges.default(sum(parts.values()), "reserved", whose)
    figures = (
        written[name].count(name).from_zero() if name in written else ranges.default(slots, name, whose)
        for name, slots in parts.items()
    )
    return ranges.total(figures, "reserved")


def _written(settings: Value, names: Iterable[str]) -> Mapping[str, Value]:
    found = {name: settings.child(name) for name in names}
    return {name: value for name, value in found.items() if value.present and not isinstance(value, Unseen)}


def with_advice(database: Database) -> Iterator[Fact]:
    """The database, and a word about a ceiling that its machine cannot hold."""
    yield database
    machine, ceiling = machine_named(database.machine), database.max_connections
    if machine is None or ceiling.origin is not Origin.WRITTEN:
        return
    usual = ceiling_of(database.machine, database.engine, None)
    bearable = machine.memory * 1024 / table("ceilings")["advice"]["least_mib_per_connection"]
    if usual and ceiling.low > max(bearable, usual.max_connections.high):
        message = (
            f"{database.name} sets max_connections to {ceiling}, but {database.machine} has {machine.memory:g} GiB and"
            f" a default of {usual.max_connections}. It may run out of memory before it runs out of slots."
        )
        yield Finding(Kind.ADVICE, Rule.CEILING_ABOVE_MEMORY, database.id, message, ceiling.source)
