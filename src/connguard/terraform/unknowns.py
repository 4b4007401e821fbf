"""Unknowns that are worked out from others, and the kinds of value that only the evaluator makes."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, product
from math import prod
from typing import TypeVar

from connguard.model import limits
from connguard.model.source import Source
from connguard.model.values import (
    ABSENT,
    MOST_OPTIONS,
    List,
    Map,
    Partial,
    Refs,
    Scalar,
    Unknown,
    Value,
    alternatives,
    one_of,
)

V = TypeVar("V", bound=Value)

AFTER_APPLY = "is known only after apply"
TOO_DEEP = "is past the limit on nested references"

_MOST_INSPECTED = 2_000  # nested values that give an unknown its name and refs
_LONGEST_NAME = 80


class EvaluationError(Exception):
    """Terraform would fail here too, so try() takes its next argument. The text completes "the expression ..."."""


class LimitError(Exception):
    """Terraform might succeed here, so the result is unknown even inside try()."""

    def __init__(self, limit: int, unit: str) -> None:
        super().__init__(f"is past the limit of {limit:,} {unit}")


class Set(List):
    __slots__ = ()


class Lazy(Map):
    """A block or a module's outputs. Looking into it evaluates more, so nothing walks it in passing."""

    __slots__ = ("address",)
    address: str


class Derived(Unknown):
    """Named for its own calculation, but explained by the unknown that went into it."""

    __slots__ = ("cause",)

    def __init__(
        self, name: str, cause: Unknown, source: Source | None, refs: Refs = (), options: tuple[Value, ...] = ()
    ) -> None:
        self.cause: Unknown = cause.cause if isinstance(cause, Derived) else cause
        super().__init__(name, self.cause.why, source, refs, options)

    @property
    def reason(self) -> str:
        return self.cause.reason + self.why.removeprefix(self.cause.why)

    def child(self, step: str | int) -> Value:
        options = tuple(option.child(step) for option in self.options)
        return Derived(f"{self.name}.{step}", self.cause, self.source, self.refs, options)


class Traced(Derived):
    """A document held by a resource. The path into it goes on the key of each ref."""

    __slots__ = ()

    def child(self, step: str | int) -> Value:
        return Traced(f"{self.name}.{step}", self.cause, self.source, deeper(self.refs, step))


class Repeated(Derived):
    """The unlisted entries of a map, each of which looks like `element`."""

    __slots__ = ("element",)

    def __init__(self, cause: Unknown, element: Value) -> None:
        super().__init__(cause.name, cause, cause.source, refs_in([element]))
        self.element = element

    def child(self, step: str | int) -> Value:
        return either(self, [self.element, ABSENT])


def deeper(refs: Refs, step: str | int) -> Refs:
    return tuple(ref._replace(key=f"{ref.key}.{step}" if ref.key else str(step)) for ref in refs)


def led_by(refs: Refs, value: V) -> V:
    """`value` with `refs` before its own."""
    if not refs:
        return value
    twin = value.with_refs(())
    twin.refs = tuple(dict.fromkeys(refs + value.refs))
    assert isinstance(twin, type(value))
    return twin


def nested(values: Iterable[Value]) -> Iterator[Value]:
    """These values and all that they hold."""
    pending, seen = [iter(values)], 0
    while pending:
        if (value := next(pending[-1], None)) is None:
            pending.pop()
            continue
        if (seen := seen + 1) > limits.NESTED_VALUES:
            raise LimitError(limits.NESTED_VALUES, "nested values")
        yield value
        if isinstance(value, List):
            pending.append(iter(value.elements()))
        elif isinstance(value, Map):
            inner = () if isinstance(value, Lazy) else value.items.values()
            pending.append(iter((*inner, value.unlisted) if value.unlisted else inner))


def first_unknown(values: Iterable[Value]) -> Unknown | None:
    for value in nested(values):
        if isinstance(value, Unknown):
            return value
        if isinstance(value, Partial):
            return value.first_unknown()
    return None


def refs_in(values: Iterable[Value]) -> Refs:
    return tuple(dict.fromkeys(ref for value in islice(nested(values), _MOST_INSPECTED) for ref in value.refs))


def derived(
    operation: str, cause: Unknown, inputs: Sequence[Value], source: Source | None, options: tuple[Value, ...] = ()
) -> Derived:
    """The same calculation always has the same name. Known inputs enter it as a checksum: they may be secrets."""
    if len(inputs) == 1 and inputs[0] is cause and len(cause.name) < _LONGEST_NAME:
        name = f"{operation}({cause.name})"
    else:
        marks = "\0".join(_mark(value) for value in islice(nested([cause, *inputs]), _MOST_INSPECTED))
        root = cause.cause if isinstance(cause, Derived) else cause
        name = f"{operation}({root.name})#{zlib.crc32(marks.encode(errors='replace')):08x}"
    return Derived(name, cause, source, refs_in(inputs), options)


def _mark(value: Value) -> str:
    if isinstance(value, Lazy):
        return value.address
    return " ".join(value.items) if isinstance(value, Map) else value.spelling()


def may_be_absent(value: Value) -> bool:
    return any(type(option) is Value for option in alternatives(value))


def if_there(value: Value) -> Value:
    """An entry that may be absent, for the case that it is not."""
    if not isinstance(value, Unknown) or not may_be_absent(value):
        return value
    return either(value, [option for option in value.options if type(option) is not Value], value.source)


def either(cause: Unknown, choices: Sequence[Value], source: Source | None = None) -> Value:
    """One of `choices`, depending on `cause`."""
    return one_of(derived("choice", cause, choices, source or cause.source), choices, _identity)


def _identity(value: Value) -> object:
    if isinstance(value, Scalar):
        return type(value.value), value.value, value.refs
    return None if type(value) is Value else id(value)


def across(
    apply: Callable[..., Value], arguments: Sequence[Value], source: Source | None, doubts: list[Unknown] | None = None
) -> Value:
    """`apply` on every combination of the arguments' options. One that fails is left out, and noted in `doubts`."""
    cause = next((argument for argument in arguments if isinstance(argument, Unknown) and argument.options), None)
    if cause is None:
        return apply(*arguments)
    choices = [alternatives(argument) for argument in arguments]
    if prod(map(len, choices)) > MOST_OPTIONS:
        return derived("choice", cause, arguments, source)
    results, failure = [], None
    for chosen in product(*choices):
        try:
            results.append(ABSENT if any(type(value) is Value for value in chosen) else apply(*chosen))
        except EvaluationError as error:
            failure = error
    if failure and not results:
        raise failure
    if failure and doubts is not None:
        doubts.append(cause)
    return either(cause, results, source)
