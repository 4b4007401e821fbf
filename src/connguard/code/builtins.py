"""The standard functions through which a size is read and converted. Their names are in catalog/source."""

import math
import re
from collections.abc import Callable, Mapping

from connguard.code import operators
from connguard.code.expressions import Expressions
from connguard.code.languages.traits import Language
from connguard.code.values import (
    Call,
    Failure,
    Lazy,
    Slots,
    field,
    force,
    from_variables,
    is_nan,
    lift,
    unfollowed,
    variables_of,
)
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value

Builtin = Callable[[Expressions, Call, Language], Value | None]
FIELD_DEFAULT = "(default)"
_CHANGES = regex(
    r"(?i)apply|assign|bind|decode|default|extend|fill|init|load|merge|override|parse|pop|process|read|set|unmarshal"
)
_ONLY_LOOKS = regex(r"(?i)append|assert|check|console|debug|dump|info|log|print|push|valid|warn")


def may_change_arguments(name: str, for_effect: bool) -> bool:
    """`for_effect`: its result is dropped, so it is called for what it does."""
    return bool(_CHANGES.match(name.rpartition(".")[2])) or (for_effect and not _ONLY_LOOKS.search(name))


def constant(reader: Expressions, name: str, source: Source) -> Value | None:
    if name == "__name__" and (scripts := reader.policy.scripts) is not None:
        return Scalar("__main__" if source.file in scripts else source.file, source)
    if name == "__dirname":
        return Scalar(".", source)
    return cpus(reader, source) if name == "os.cpus().length" else None


def cpus(reader: Expressions, source: Source) -> Value:
    if reader.node_cpus and reader.node_cpus.is_exact:
        return Scalar(reader.node_cpus.low, reader.node_cpus.source)
    return Unknown("the node's CPU count", "is not known (node_cpus)", source)


def or_else(value: Value, fallback: Value) -> Value:
    return lift(lambda one: one if one.present else from_variables(force(fallback), variables_of(one)), value)


def _read_variable(reader: Expressions, call: Call, language: Language) -> Value | None:
    if (name := call.argument(0, "key").text()) is None:
        return None
    value = reader.variable(name, call.source)
    if language.returns_errors:
        text = or_else(value, Scalar("", call.source))
        return List([text, Scalar(value.present)]) if call.name.endswith("LookupEnv") else text
    fallback = call.argument(1, "default")
    if value.present and not isinstance(fallback, Map | List):
        value = from_variables(value, variables_of(fallback))
    value = or_else(value, fallback)
    is_number = call.name.endswith(".int") or getattr(field(call.keywords, "cast"), "name", "") == "int"
    return as_number(value, call.source, language) if is_number else value


def _read_required(reader: Expressions, call: Call, language: Language) -> Value | None:
    """These raise an error where others give nothing, so a program that runs has found the variable somewhere."""
    value, name = _read_variable(reader, call, language), call.argument(0, "key").spelling()
    if value is None:
        return None
    defaults = (call.argument(1, "default"), reader.fallbacks.get(name, ABSENT))
    is_cast = call.suffix == ".bool" or getattr(field(call.keywords, "cast"), "name", "") == "bool"
    value = as_flag(value) if is_cast or any(map(is_flag, defaults)) else value
    unset = Unknown(name, "is not set", call.source)
    return lift(lambda one: from_variables(unset, [name]) if type(one) is Value else one, value)


def _declare_variables(reader: Expressions, call: Call, language: Language) -> None:
    """`os.environ.setdefault(NAME, default)`, and django-environ's `Env(NAME=(type, default))`."""
    if call.arguments:
        reader.fallbacks.setdefault(call.argument(0).spelling(), call.argument(1))
    pairs = ((name, force(entry)) for name, entry in call.keywords.entries().items())
    reader.fallbacks |= {name: entry.child(1) for name, entry in pairs if isinstance(entry, List)}


def is_flag(value: Value) -> bool:
    return isinstance(value := force(value), Scalar) and isinstance(value.value, bool)


def as_flag(value: Value) -> Value:
    """As a settings library reads a variable: "false" is false, though it is not empty."""

    def convert(one: Value) -> Value:
        if not one.present:
            return one
        return unfollowed(one.source) if one.flag() is None else Scalar(one.flag(), one.source, one.refs)

    return lift(convert, value)


def as_number(value: Value, source: Source, language: Language, whole: bool = True) -> Value:
    def convert(one: Value) -> Value:
        if isinstance(one, Unknown):
            return one
        text = (one.text() or "").strip()
        if re.fullmatch(r"[-+]?\d{1,18}(\.\d{1,18})?", text):
            return Scalar(int(float(text)) if whole or "." not in text else float(text), one.source, one.refs)
        if text or (not isinstance(one, Scalar) and one.present):
            return Unknown("the value", "is not a number", one.source, one.refs)
        if language.coerces_to_numbers:
            return Scalar(math.nan, source, one.refs)
        return Failure("the value", "is not set", source, one.refs)

    return lift(convert, value)


def _whole(reader: Expressions, call: Call, language: Language) -> Value:
    number = as_number(call.subject, call.source, language, whole=call.name not in ("Number", "float", "parseFloat"))
    if call.name.endswith(".to_i"):
        return lift(lambda one: Scalar(0, call.source, one.refs) if isinstance(one, Failure) else one, number)
    return number


def _parsed(reader: Expressions, call: Call, language: Language) -> Value:
    """A number and an error, as Go returns them."""

    def pair(one: Value) -> Value:
        if isinstance(one, Failure):
            return List([Scalar(0, call.source, one.refs), Scalar("error")])
        return List([one, Scalar(None) if isinstance(one, Scalar) or variables_of(one) else unfollowed(call.source)])

    return lift(pair, as_number(call.argument(0), call.source, language))


def _same(reader: Expressions, call: Call, language: Language) -> Value:
    return call.subject


def _extreme(reader: Expressions, call: Call, language: Language) -> Value | None:
    given = call.arguments if len(call.arguments) > 1 else call.subject.elements()
    values = [force(value) for value in given]
    values = [as_number(value, call.source, language) for value in values] if language.coerces_to_numbers else values
    numbers = {number: value for value in values if (number := operators.number_in(value)) is not None}
    if any(operators.number_in(value) is None for value in values) or not numbers or any(map(math.isnan, numbers)):
        return next((value for value in values if type(value) is Unknown and not value.options), None)
    chosen = numbers[(max if call.name.lower().endswith("max") else min)(numbers)]
    return from_variables(chosen, [name for value in values for name in variables_of(value)])


def _rounded(reader: Expressions, call: Call, language: Language) -> Value | None:
    number = operators.number_in(subject := call.subject)
    if number is None or math.isnan(number) or len(call.arguments) > 1:
        return None
    nearest = round(number) if call.name == "round" else math.floor(number + 0.5)  # they differ at a half
    return operators.computed(math.ceil(number) if call.suffix == ".ceil" else nearest, [subject], call.source)


def _entry(reader: Expressions, call: Call, language: Language) -> Value | None:
    if not isinstance(call.receiver, Map):
        return None
    value = or_else(reader.member(call.receiver, call.argument(0), call.source), call.argument(1))
    if call.name.endswith("setdefault"):
        reader.put(call.receiver, call.argument(0).spelling(), value)
    return value


def _merged(reader: Expressions, call: Call, language: Language) -> Value | None:
    """`dict(a, b=1)` and `a.copy()` make a new map; `a.update(b)` and `Object.assign(a, b)` change the first."""
    given = [call.receiver, *call.arguments] if call.name.startswith(".") else list(call.arguments)
    into = given.pop(0) if call.name.endswith(("update", "assign")) and given else Map(Slots(), call.source)
    if not isinstance(into, Map):
        return None
    for other in (*given, call.keywords):
        reader.spread(into, unfollowed(call.source) if isinstance(other, List) else other)
    return into


def _presence(reader: Expressions, call: Call, language: Language) -> Value:
    def ask(one: Value) -> Value:
        if isinstance(one, Unknown) and not operators.is_set_variable(one):
            return one
        is_blank = not one.present or one.text() == ""
        if call.name.endswith("presence"):
            return Value(call.source, one.refs) if is_blank else one
        return Scalar(is_blank != call.name.endswith("present?"), call.source)

    return lift(ask, call.receiver)


def _text_case(reader: Expressions, call: Call, language: Language) -> Value:
    change = str.upper if "upper" in call.suffix.lower() else str.lower
    return lift(lambda one: Scalar(change(one.spelling()), one.source, one.refs) if one.text() else one, call.subject)


def _truth(reader: Expressions, call: Call, language: Language) -> Value:
    negated = operators.operate("!", [call.argument(0)], call.source, language)
    return operators.operate("!", [negated], call.source, language)


def _is_digits(reader: Expressions, call: Call, language: Language) -> Value | None:
    """`text.isdigit()`, and `pattern.test(text)` for the usual patterns of a whole number."""
    is_a_test = call.suffix == ".test"
    if is_a_test and not re.fullmatch(r"/\^(\[1-9\])?(\\d|\[0-9\])[*+]\$/u?", getattr(call.receiver, "name", "")):
        return None

    def ask(one: Value) -> Value:
        is_known = isinstance(one, Scalar) or not one.present
        text = one.text() or ""
        return Scalar(text.isdigit(), call.source) if is_known and text[:1] != "0" else unfollowed(call.source)

    return lift(ask, call.argument(0) if is_a_test else call.receiver)


def _formatted(reader: Expressions, call: Call, language: Language) -> Value | None:
    if (layout := call.argument(0).text()) is None:
        return None
    pieces: list[Value] = []
    for position, piece in enumerate(re.split(r"%[dsv]", layout)):
        pieces += [call.argument(position), Scalar(piece)] if position else [Scalar(piece)]
    return operators.join(pieces, call.source)


def _fallback(reader: Expressions, call: Call, language: Language) -> Value:
    return or_else(call.receiver, call.argument(0))


def _described(reader: Expressions, call: Call, language: Language) -> Value:
    """A field of a settings class."""
    default, factory = call.argument(0, "default"), field(call.keywords, "default_factory")
    if factory.present:
        default = Lazy(lambda: reader.invoke(factory, [], call.source), call.source)
    return Map({**call.keywords.entries(), FIELD_DEFAULT: default}, call.source)


def _attribute(reader: Expressions, call: Call, language: Language) -> Value:
    return or_else(reader.member(call.argument(0), call.argument(1), call.source), call.argument(2))


def _set_attribute(reader: Expressions, call: Call, language: Language) -> Value | None:
    if not isinstance(owner := call.argument(0), Map):
        return None
    name = call.argument(1).text()
    reader.spread(owner, Map({name: call.argument(2)}) if name else unfollowed(call.source, "what setattr() sets"))
    return Value(call.source)


def _respelt(reader: Expressions, call: Call, language: Language) -> Value | None:
    """`url.replace("postgres://", "postgresql+asyncpg://")` leads where the URL does."""
    is_a_scheme = all(re.match(r"postgres|mysql", call.argument(at).spelling()) for at in (0, 1))
    return call.receiver if is_a_scheme else None


def _is_nan(reader: Expressions, call: Call, language: Language) -> Value:
    def ask(one: Value) -> Value:
        number = one if is_nan(one) else as_number(one, call.source, language)
        verdict = is_nan(number) == call.name.endswith("NaN")
        return unfollowed(call.source) if isinstance(number, Unknown) else Scalar(verdict, call.source)

    return lift(ask, call.argument(0))


def _has_text(reader: Expressions, call: Call, language: Language) -> Value | None:
    def ask(whole: Value) -> Value:
        part = call.argument(0)
        holds = operators.contains(whole, part)
        if holds and call.name.lower().endswith("startswith"):
            holds = whole.spelling().startswith(part.spelling())
        return unfollowed(call.source) if holds is None else Scalar(holds, call.source)

    return None if isinstance(call.receiver, Map) else lift(ask, call.receiver)


KINDS: Mapping[str, Builtin] = {
    "variable": _read_variable,
    "required_variable": _read_required,
    "declared_variables": _declare_variables,
    "attribute": _attribute,
    "set_attribute": _set_attribute,
    "respelt": _respelt,
    "arguments": lambda reader, call, language: List(call.arguments, call.source),
    "has_text": _has_text,
    "not_a_number": _is_nan,
    "number": _whole,
    "number_and_error": _parsed,
    "same": _same,
    "extreme": _extreme,
    "rounded": _rounded,
    "truth": _truth,
    "digits": _is_digits,
    "entry": _entry,
    "merged": _merged,
    "presence": _presence,
    "upper_case": _text_case,
    "lower_case": _text_case,
    "formatted": _formatted,
    "fallback": _fallback,
    "field": _described,
    "cpus": lambda reader, call, language: cpus(reader, call.source),
}
