"""Terraform's conversions between types, and a variable's type constraint."""

import math
from collections.abc import Callable

from connguard.formats.hcl.syntax import Node
from connguard.model.patterns import regex
from connguard.model.values import List, Map, Scalar, Unknown, Value
from connguard.terraform.members import Attributes, list_of, members, set_of
from connguard.terraform.unknowns import Derived, EvaluationError, across, led_by

_NUMBER = regex(r"[-+]?(?:[0-9]+(\.[0-9]*)?|(\.[0-9]+))([eE][-+]?[0-9]+)?")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_EXACT_BELOW = 10**30


def as_text(value: Value) -> str:
    if (text := value.text()) is None:
        raise EvaluationError("needs a string")
    return text


def as_number(value: Value) -> int | float:
    if isinstance(value, Scalar) and isinstance(value.value, int | float) and not isinstance(value.value, bool):
        return value.value
    if not (found := _NUMBER.fullmatch(value.text() or "")):
        raise EvaluationError("needs a number")
    return int(found[0]) if found.lastindex is None and len(found[0]) < 30 else tidy(float(found[0]))


def as_integer(value: Value) -> int:
    if not isinstance(number := tidy(as_number(value)), int):
        raise EvaluationError("needs a whole number")
    return number


def as_bool(value: Value) -> bool:
    if (flag := _BOOLEANS.get(value.text() or "")) is None:
        raise EvaluationError("needs a bool")
    return flag


def tidy(number: int | float) -> int | float:
    """Whole numbers as integers, without the binary noise in 0.1 * 30 that Terraform's 512 bits do not show."""
    if abs(number) >= _EXACT_BELOW or math.isnan(number):
        raise EvaluationError("gives a number that is too large")
    if isinstance(number, int):
        return number
    rounded = float(f"{number:.15g}")
    return int(rounded) if rounded.is_integer() else number


PRIMITIVES: dict[str, Callable[[Value], str | int | float | bool]] = {
    "string": as_text,
    "number": as_number,
    "bool": as_bool,
}


def to_primitive(type: str, value: Value) -> Value:
    if isinstance(value, List | Map):
        raise EvaluationError(f"needs a {type}")
    if not isinstance(value, Scalar) or value.value is None or (type == "string" and isinstance(value.value, str)):
        return value
    return Scalar(PRIMITIVES[type](value), value.source, value.refs)


def conform(value: Value, type: Node, evaluate: Callable[[Node], Value]) -> Value:
    """`value` as a variable of that type holds it. What does not fit is left to be judged where it is used."""
    try:
        return across(lambda one: _conform(one, type, evaluate), [value], value.source)
    except EvaluationError:
        return value


def _conform(value: Value, type: Node, evaluate: Callable[[Node], Value]) -> Value:
    if type[0] in ("name", "literal") and type[2] in PRIMITIVES:
        return to_primitive(type[2], value)
    if type[0] != "call" or not type[3]:
        return value
    kind, inner = type[2], type[3][0]
    if kind == "optional":
        given = value if value.present or len(type[3]) < 2 else evaluate(type[3][1])
        return conform(given, inner, evaluate)
    if isinstance(value, List) and kind in ("list", "set", "tuple"):
        found = members(value)
        types = inner[2] if inner[0] == "tuple" and len(inner[2]) == len(found) else [inner] * len(found)
        typed = [one._replace(value=conform(one.value, its, evaluate)) for one, its in zip(found, types, strict=True)]
        made = led_by(value.refs, list_of(typed, value.source))
        return set_of(made) if kind == "set" else made
    if isinstance(value, Map) and kind == "map" and not isinstance(value, Attributes):
        entries = {key: conform(item, inner, evaluate) for key, item in value.items.items()}
        return Map(entries, value.source, value.refs, value.unlisted)
    if isinstance(value, Map) and kind == "object" and inner[0] == "object":
        fields = {str(key[2]): conform(_field(value, str(key[2])), its, evaluate) for key, its in inner[2]}
        return Map(fields, value.source, () if isinstance(value, Attributes) else value.refs)
    return value


def _field(value: Map, name: str) -> Value:
    found = value.attribute(name) if isinstance(value, Attributes) else value.child(name)
    if isinstance(found, Unknown) and found.options:
        options = tuple(Scalar(None, value.source) if type(one) is Value else one for one in found.options)
        return Derived(found.name, found, found.source, found.refs, options)
    return Scalar(None, value.source) if type(found) is Value else found
