"""JavaScript's validators of env variables, which also hold their fallbacks: zod, Joi, envalid and T3 Env."""

from functools import partial

from connguard import catalog
from connguard.code.builtins import Builtin, as_flag, or_else
from connguard.code.expressions import Expressions
from connguard.code.languages.traits import Language
from connguard.code.values import Call, External, Lazy, Slots, field, force, unfollowed
from connguard.model.source import Source
from connguard.model.values import Map, Scalar, Unknown, Value

_TO_NUMBERS = ("Number", "parseInt")


class Rule(Map):
    """Says what becomes of a value: it may have a `fallback`, a `shape` of further rules, and a `change`."""

    __slots__ = ()


def find(call: Call) -> Builtin | None:
    if isinstance(call.receiver, Rule):
        return _refined
    return _made if call.name.startswith(tuple(catalog.table("source")["schemas"]["packages"])) else None


def _made(reader: Expressions, call: Call, language: Language) -> Value | None:
    name, first = call.name.rpartition(".")[2], call.argument(0)
    if name == "cleanEnv":
        return validated(reader, Rule({"shape": call.argument(1)}), first, call.source)
    if name == "createEnv":
        given = or_else(field(first, "runtimeEnv"), External("process.env", call.source))
        return validated(reader, Rule({"shape": field(first, "server")}), given, call.source)
    if name == "object":
        return Rule({"shape": first}, call.source)
    if name not in catalog.table("source")["schemas"]["types"]:
        return None
    rule = {"fallback": field(first, "default")} if call.name.startswith("envalid") else {}
    is_converted = name.startswith("bool") and not call.name.startswith("zod")  # zod takes any text for true
    return Rule(rule | {"is_flag": Scalar(True)} if is_converted else rule, call.source)


def _refined(reader: Expressions, call: Call, language: Language) -> Value:
    name, rule, first = call.name.rpartition(".")[2], call.receiver, call.argument(0)
    if name in ("parse", "safeParse", "validate"):
        result = validated(reader, rule, first, call.source)
        outcome = [("success", Scalar(True)), ("data", result), ("value", result)]
        return result if name == "parse" else Map(Slots(outcome), call.source)
    if name in ("default", "transform") and not (name == "transform" and "change" in rule.entries()):
        is_late = name == "default" and "change" in rule.entries() and first.integer() is not None
        return Rule({**rule.entries(), "result" if is_late else "fallback" if name == "default" else "change": first})
    only_checks = name in catalog.table("source")["schemas"]["checks"]
    only_checks |= name == "pipe" and isinstance(first, Rule) and not first.items
    return rule if only_checks else unfollowed(call.source, f"what {name}() makes of it")


def validated(reader: Expressions, rule: Value, given: Value, source: Source) -> Value:
    if not isinstance(rule := force(rule), Rule):
        return unfollowed(source, "its schema")
    if (shape := field(rule, "shape")).present:

        def entry(key: str, inner: Value) -> Value:
            return validated(reader, inner, force(reader.member(given, Scalar(key), source)), source)

        items = [(key, Lazy(partial(entry, key, inner), source)) for key, inner in shape.entries().items()]
        return Map(Slots(items), source, unlisted=unfollowed(source, "a key outside its schema"))
    given = as_flag(given) if "is_flag" in rule.items else given
    value, change = or_else(given, field(rule, "fallback")), field(rule, "change")
    if value.present and change.present and not (isinstance(change, Unknown) and change.name in _TO_NUMBERS):
        value = reader.invoke(change, [value], source)
    return or_else(value, field(rule, "result")) if "result" in rule.items else value
