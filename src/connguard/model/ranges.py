"""Quantities as ranges that keep their evidence.

`high` is infinite when no bound is known; `low` is infinite too when there is known to be no limit. Every operation is
monotone in its operands, so a result is that operation on the low ends and on the high ends.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple

from connguard.model.source import Origin, Source

Count = int | float  # the only float is INFINITE
INFINITE = math.inf


class Role(Enum):
    """What a figure does in a sum, where its place in the sum does not tell."""

    SIZE = auto()
    PROCESSES = auto()
    OVERFLOW = auto()  # comes on top of a pool, so 0 is a working value
    GIVEN = auto()  # by the platform or a pointer: nobody's choice of size
    PLACE = auto()  # 0 or 1, by where something runs, which the top-level setting that its label names would say
    CLUSTER = auto()  # given for all workloads at once, by the top-level setting that its label names


class Operation(NamedTuple):
    name: str
    apply: Callable[[Sequence[Count]], Count]
    falling: tuple[int, ...] = ()  # positions of operands that lower the result as they grow
    selects: bool = False  # the result is one of the operands, and cites it


@dataclass(slots=True, eq=False)
class Range:
    """Never changed once made. Equal only to itself; compare `ends` for the figures."""

    low: Count
    high: Count
    origin: Origin
    label: str = ""  # the setting as a person knows it: "maxReplicas", "DB_POOL"
    source: Source | None = None
    note: str = ""  # whose default it is, what was assumed, or why it is unknown
    unit: str = ""  # "%" for a percentage
    operation: Operation | None = None
    operands: tuple["Range", ...] = ()
    role: Role = Role.SIZE
    least: int = 0  # the lowest value that works, such as a pool's own minimum

    @property
    def ends(self) -> tuple[Count, Count]:
        return self.low, self.high

    @property
    def is_exact(self) -> bool:
        return self.low == self.high

    @property
    def is_unlimited(self) -> bool:
        return self.low == INFINITE

    @property
    def is_open(self) -> bool:
        return self.high == INFINITE and self.low != INFINITE

    def __str__(self) -> str:
        if self.is_unlimited:
            return "unlimited"
        if self.is_open:
            return f"at least {self.low:,}" if self.low else "unknown"
        return f"{self.low:,}{self.unit}" if self.is_exact else f"{self.low:,} to {self.high:,}{self.unit}"

    def __add__(self, other: "Range") -> "Range":
        return other if self is ZERO else self if other is ZERO else compute(SUM, (self, other))

    def __mul__(self, other: "Range") -> "Range":
        return compute(PRODUCT, (self, other))

    def named(self, label: str) -> "Range":
        return replace(self, label=label)

    def playing(self, role: Role) -> "Range":
        """With that role for each figure that it was computed from."""
        if self.operands:
            return self.substitute(lambda each: each if each.operands else each.playing(role))
        return self if self.origin is Origin.COMPUTED or self.role is not Role.SIZE else replace(self, role=role)

    def no_lower_than(self, least: int) -> "Range":
        return self.substitute(lambda each: each if each.operands else replace(each, least=max(least, each.least)))

    def as_percentage(self) -> "Range":
        return replace(self, unit="%")

    def from_zero(self) -> "Range":
        """For a setting that may well be 0 when it cannot be read."""
        return replace(self, low=0) if self.is_open else self

    def leaves(self) -> Iterator["Range"]:
        """The figures that this one was computed from, each once."""
        seen, pending = set(), [self]
        while pending:
            node = pending.pop()
            if node not in seen:
                seen.add(node)
                if node.operands:
                    pending += node.operands[::-1]
                else:
                    yield node

    def chosen(self) -> "Range":
        """The operand that a chain of maximums and minimums came down to."""
        if self.operation and self.operation.selects and (winner := _winner(self.ends, self.operands)):
            return winner.chosen()
        return self

    def substitute(self, swap: Callable[["Range"], "Range"]) -> "Range":
        """The same calculation with each figure passed through `swap`, from the top down."""
        if (swapped := swap(self)) is not self or not self.operation:
            return swapped
        operands = tuple([operand.substitute(swap) for operand in self.operands])
        return self if operands == self.operands else compute(self.operation, operands, self.label)


def written(value: Count, label: str, source: Source | None) -> Range:
    """A number found at `source`; without one, it came from the command line."""
    return Range(value, value, source.origin if source else Origin.DECLARED, label, source)


def default(value: Count, label: str, whose: str, source: Source | None = None) -> Range:
    """`whose` completes "default of ..."; `source` is the block in which the setting is missing."""
    return Range(value, value, Origin.DEFAULT, label, source, whose)


def assumed(value: Count, label: str, why: str, source: Source | None = None) -> Range:
    return Range(value, value, Origin.ASSUMED, label, source, why)


def one_process(source: Source | None = None) -> Range:
    return replace(assumed(1, "processes", "no process count is in sight", source), role=Role.PROCESSES)


def unknown(label: str, why: str, source: Source | None = None, at_least: Count = 1) -> Range:
    return Range(at_least, INFINITE, Origin.UNKNOWN, label, source, why)


def constant(value: Count, label: str = "") -> Range:
    """A figure of the arithmetic itself, which nobody can edit."""
    return Range(value, value, Origin.COMPUTED, label)


def _product(values: Sequence[Count]) -> Count:
    return 0 if 0 in values else math.prod(values)


def _difference(values: Sequence[Count]) -> Count:
    taken = sum(values[1:])
    return 0 if taken == INFINITE else max(0, values[0] - taken)


def _percent_down(values: Sequence[Count]) -> Count:
    product = _product(values)
    return product if product == INFINITE else product // 100


def _percent_up(values: Sequence[Count]) -> Count:
    product = _product(values)
    return product if product == INFINITE else -(-product // 100)


SUM = Operation("sum", sum)
PRODUCT = Operation("product", _product)
LARGEST = Operation("largest", max, selects=True)
SMALLEST = Operation("smallest", min, selects=True)
DIFFERENCE = Operation("difference", _difference, falling=(1,))
PERCENT_DOWN = Operation("percentage, rounded down", _percent_down)
PERCENT_UP = Operation("percentage, rounded up", _percent_up)
ONE_OF = Operation("one of", max)  # its low end is the smallest operand's: see compute

ZERO = constant(0)
ONE = constant(1)


def compute(operation: Operation, operands: Iterable[Range], label: str = "") -> Range:
    operands = tuple(operands)
    lows, highs = [], []
    for operand in operands:
        lows.append(operand.low)
        highs.append(operand.high)
    for position in operation.falling:
        lows[position], highs[position] = highs[position], lows[position]
    low = min(lows) if operation is ONE_OF else operation.apply(lows)
    high = low if lows == highs and operation is not ONE_OF else operation.apply(highs)
    if operation.selects and (winner := _winner((low, high), operands)):
        return Range(low, high, winner.origin, label, winner.source, winner.note, "", operation, operands)
    return Range(low, high, Origin.COMPUTED, label, None, "", "", operation, operands)


def _winner(ends: tuple[Count, Count], operands: Sequence[Range]) -> Range | None:
    # On a tie the later operand wins: an autoscaler's maximum rather than the replicas that it overrides.
    return next((operand for operand in reversed(operands) if operand.ends == ends), None)


def _fold(operation: Operation, ranges: Iterable[Range], label: str) -> Range:
    operands = tuple(ranges)
    if not operands:
        return ZERO
    return operands[0] if len(operands) == 1 else compute(operation, operands, label)


def total(ranges: Iterable[Range], label: str = "") -> Range:
    return _fold(SUM, [part for part in ranges if part is not ZERO], label)


def largest(ranges: Iterable[Range], label: str = "") -> Range:
    return _fold(LARGEST, ranges, label)


def smallest(ranges: Iterable[Range], label: str = "") -> Range:
    return _fold(SMALLEST, ranges, label)


def one_of(ranges: Iterable[Range], label: str = "") -> Range:
    """One of these, but it is not known which."""
    return _fold(ONE_OF, ranges, label)


def undecided(figures: Sequence[Range], label: str, why: str, source: Source | None) -> Range:
    """`one_of` as a single figure, which is unknown for this reason unless one of them has a better one."""
    span = one_of(figures)
    if len(figures) == 1 or span.is_exact:
        return figures[0]
    why = next((figure.note for figure in figures if figure.is_open), why)
    return Range(span.low, span.high, Origin.UNKNOWN, label, source, why)


def less(whole: Range, taken: Range, label: str = "") -> Range:
    """Subtraction that stops at 0."""
    return compute(DIFFERENCE, (whole, taken), label)


def percent_down(whole: Range, percent: Range, label: str = "") -> Range:
    return compute(PERCENT_DOWN, (whole, percent), label)


def percent_up(whole: Range, percent: Range, label: str = "") -> Range:
    return compute(PERCENT_UP, (whole, percent), label)
