"""Truth, comparison and arithmetic on values that may be unknown."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any

from connguard.code.languages.traits import Language
from connguard.code.values import Array, External, Present, either, force, is_nan, unfollowed, variables_of
from connguard.model import limits
from connguard.model.source import Origin, Source
from connguard.model.values import List, Map, Partial, Scalar, Unknown, Value, alternatives, concatenate

_ON_NUMBERS: Mapping[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def is_set_variable(value: Value) -> bool:
    """An env variable that is set, to something that is not known."""
    return type(value) is Unknown and not value.options and bool(variables_of(value))


def truth(value: Value, language: Language) -> bool | None:
    """None when it cannot be told."""
    if len(options := alternatives(value)) > 1:
        verdicts = {truth(option, language) for option in options}
        return verdicts.pop() if len(verdicts) == 1 else None
    if isinstance(value, Unknown):
        return True if is_set_variable(value) or isinstance(value, Present) else None
    if isinstance(value, Scalar):
        if language.only_nil_is_false:
            return value.value is not None and value.value is not False
        return bool(value.value) and not is_nan(value)
    if language.empty_collections_are_false and isinstance(value, Map | List) and not value.items:
        return None if value.unlisted else False
    return value.present


def number_in(value: Value) -> float | None:
    known = value.value if isinstance(value, Scalar) else None
    return known if isinstance(known, int | float) and not isinstance(known, bool) else None


def computed(result: float, operands: Sequence[Value], source: Source) -> Value:
    if abs(result) > limits.LARGEST_NUMBER:
        return Unknown("the result", f"is past the limit of {limits.LARGEST_NUMBER:,}", source)
    refs = tuple(ref for operand in operands for ref in operand.refs)
    return Scalar(result, source._replace(origin=Origin.COMPUTED), tuple(dict.fromkeys(refs)))


def operate(symbol: str, operands: Sequence[Value], source: Source, language: Language) -> Value:
    if len(operands) > 2:
        return unfollowed(source)
    combinations = product(*map(alternatives, operands))
    return either([_operate(symbol, chosen, source, language) for chosen in combinations], source)


def _operate(symbol: str, operands: Sequence[Value], source: Source, language: Language) -> Value:
    if symbol == "!":
        return _verdict(truth(operands[0], language), True, source)
    if symbol == "typeof" and (kind := _type_of(operands[0])):
        return Scalar(kind, source)
    if symbol in ("==", "!=") and len(operands) == 2:
        return _verdict(_equal(*operands), symbol == "!=", source)
    if symbol in ("in", "not in") and len(operands) == 2:
        return _verdict(contains(operands[1], operands[0]), symbol == "not in", source)
    numbers = [number for operand in operands if (number := number_in(operand)) is not None]
    if symbol == "-" and len(operands) == len(numbers) == 1:
        return Scalar(-numbers[0], source, operands[0].refs)
    if symbol in _ON_NUMBERS and len(numbers) == 2 and (numbers[1] or symbol not in ("/", "//", "%")):
        result = _ON_NUMBERS[symbol](*numbers)
        return Scalar(result, source) if isinstance(result, bool) else computed(result, operands, source)
    if symbol == "+" and not language.coerces_to_numbers and all(isinstance(one, List) for one in operands):
        return joined_lists(operands, source)
    if symbol == "+" and any(_is_text(operand) for operand in operands):
        return join(operands, source)
    doubt = next((operand for operand in operands if isinstance(operand, Unknown)), None)
    if doubt and symbol in ("+", "-", "*", "/", "//"):
        return Unknown(doubt.name, doubt.why, doubt.source, doubt.refs)
    return unfollowed(source)


def join(pieces: Sequence[Value], source: Source) -> Value:
    flat = [unfollowed(source) if isinstance(piece, Map | List) else piece for piece in pieces]
    return flat[0] if len(flat) == 1 else concatenate(flat, source)


def joined_lists(lists: Iterable[Value], source: Source) -> Array:
    """Nothing after an unknown stretch has a known position, so it joins that stretch."""
    items: list[Value] = []
    rest: list[Value] = []
    for one in lists:
        (rest or items).extend(one.items if isinstance(one, List) else ())
        if not isinstance(one, List) or one.unlisted:
            rest.append(one.unlisted or one if isinstance(one, List) else unfollowed(source, "its elements"))
    options = tuple(option for one in rest for option in alternatives(force(one)))
    return Array(items, source, Unknown("the list", "is not known in full", source, (), options) if rest else None)


def _is_not_in_production(whole: Value, part: Value) -> bool:
    """A deployed program is no test run, and the URL that its deployment gives it is not SQLite's."""
    if isinstance(whole, External):
        return whole.name.startswith(("sys.argv", "sys.modules")) and part.text() in ("test", "pytest")
    is_given = is_set_variable(whole) or isinstance(whole, Partial)
    return is_given and part.spelling().startswith("sqlite") and "sqlite" not in whole.spelling().lower()


def contains(whole: Value, part: Value) -> bool | None:
    if _is_not_in_production(whole, part):
        return False
    if isinstance(whole, List):
        verdicts = {_equal(force(item), part) for item in whole.elements()}
        return True if True in verdicts else None if None in verdicts else False
    if (text := part.text()) is None:
        return None
    if isinstance(whole, Map):
        if text not in whole.items:
            return None if whole.unlisted else False
        # In a map that was changed out of sight, an unknown may stand for an entry that was never made.
        kinds = {type(one) for one in alternatives(whole.items[text])}
        return None if Value in kinds or (whole.unlisted and Unknown in kinds) else True
    return text in whole.spelling() if isinstance(whole, Scalar) else None


def _type_of(value: Value) -> str:
    """In JavaScript's words. `null` and `undefined` are lowered alike, and both count as the second."""
    if _is_text(value):
        return "string"
    return "number" if number_in(value) is not None else "" if value.present else "undefined"


def _is_text(value: Value) -> bool:
    return isinstance(value, Partial) or (isinstance(value, Scalar) and isinstance(value.value, str))


def _equal(left: Value, right: Value) -> bool | None:
    for one, other in ((left, right), (right, left)):
        if _is_not_in_production(one, other):
            return False
        is_something = is_set_variable(one) or isinstance(one, Map | List | Partial | Present)
        if is_something and not isinstance(other, Unknown | Map | List | Partial) and not other.text():
            return False
    if any(isinstance(value, Unknown | Map | List | Partial) for value in (left, right)):
        return None
    return left.text() == right.text()


def _verdict(holds: bool | None, negated: bool, source: Source) -> Value:
    return unfollowed(source) if holds is None else Scalar(holds != negated, source)
