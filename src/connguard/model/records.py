"""Dataclasses that are quick to define, since a scan defines dozens before it starts."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    """As `dataclass(slots=True)`, which would compile two more methods and a docstring for each class."""
    cls.__doc__ = cls.__doc__ or cls.__name__
    made: Any = dataclass(slots=True, eq=False, repr=False)(cls)
    made.__eq__, made.__hash__, made.__repr__ = _equal, None, _shown
    return made  # type: ignore[no-any-return]


@dataclass_transform(field_specifiers=(field,), frozen_default=True)
def frozen_record(cls: type[T]) -> type[T]:
    """One that can be a key. The type checker sees to it that it is never changed."""
    made: Any = record(cls)
    made.__hash__ = _hash
    return made  # type: ignore[no-any-return]


def _hash(one: object) -> int:
    kind: type = type(one)
    return hash(_compared(kind)(one))


@cache
def _compared(cls: type) -> Callable[[object], object]:
    names = [each.name for each in fields(cls) if each.compare]
    return attrgetter(*names)


def _equal(one: object, other: object) -> bool:
    kind: type = type(one)
    values = _compared(kind)
    return values(one) == values(other) if type(other) is kind else False


def _shown(one: Any) -> str:
    shown = (f"{each.name}={getattr(one, each.name)!r}" for each in fields(one) if each.repr)
    return f"{type(one).__name__}({', '.join(shown)})"
