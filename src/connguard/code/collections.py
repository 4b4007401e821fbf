"""The standard functions that make, grow and walk lists and maps. Their names are in catalog/source."""

from collections.abc import Mapping
from functools import partial

from connguard.code import operators
from connguard.code.builtins import Builtin
from connguard.code.expressions import Expressions
from connguard.code.languages.traits import Language
from connguard.code.objects import Closure
from connguard.code.state import Frame, Scope
from connguard.code.values import Array, Call, Lazy, Slots, Table, field, force, unfollowed
from connguard.model.values import ABSENT, List, Map, Scalar, Value

_LONGEST = 1000


def _walked(reader: Expressions, call: Call, language: Language) -> Value | None:
    """`list.map(f)` and its kin, and Python's `map(f, list)`."""
    function, over = call.argument(0), call.argument(1) if call.name == "map" else call.receiver
    return _mapped(reader, function, over, call, language) if isinstance(function, Closure) else None


def _mapped(reader: Expressions, function: Closure, over: Value, call: Call, language: Language) -> Value | None:
    is_followed = reader.policy.follows(function.function.text)
    is_known = isinstance(over, List) and len(over.items) <= reader.policy.most_rounds
    items = list(over.items) if isinstance(over, List) and is_known else []
    rest = over.rest() if is_known else unfollowed(call.source, "an element")
    results: list[Value] = [
        Lazy(partial(reader.invoke, function, [item, Scalar(position)], call.source), call.source)
        for position, item in enumerate(items)
    ]
    if is_followed:
        results = list(map(force, results))
        if rest:
            any_round = partial(reader.invoke, function, [rest, unfollowed(call.source)], call.source)
            reader.memory.maybe(any_round, Scope(language, Frame()), call.source, repeats=True)
    unlisted = rest and unfollowed(call.source, "an element")
    if call.suffix == ".flatMap":
        stretches = [one if isinstance(one, List) or one.rest() else List([one]) for one in map(force, results)]
        return operators.joined_lists([*stretches, List([], unlisted=unlisted)], call.source)
    if call.suffix in (".filter", ".find"):
        verdicts = [operators.truth(force(result), language) for result in results]
        stretches = [
            List([item]) if verdict else List([], unlisted=unfollowed(call.source, "which elements pass"))
            for item, verdict in zip(items, verdicts, strict=True)
            if verdict is not False
        ]
        kept = operators.joined_lists([*stretches, List([], unlisted=rest)], call.source)
        return kept if call.suffix == ".filter" else kept.child(0)
    return Array(results, call.source, unlisted)


def _listed(reader: Expressions, call: Call, language: Language) -> Value | None:
    """`list(x)`, `Array.from(x, f)`, `Array(n)` and `.fill(x)`."""
    first = call.subject
    length = (first if call.name == "Array" else field(first, "length") if isinstance(first, Map) else ABSENT).integer()
    if length is not None and length <= _LONGEST:
        first = List([ABSENT] * length)
    elif isinstance(first, Map) and "length" not in first.items:
        first = _keys(first)
    if isinstance(function := call.argument(1), Closure):
        return _mapped(reader, function, first, call, language)
    if call.suffix == ".fill" and isinstance(first, List):
        first = List([call.argument(0)] * len(first.items), unlisted=first.unlisted)
    return operators.joined_lists([first] if first.present else [], call.source) if not first.text() else None


def _keys(owner: Map) -> List:
    return List([Scalar(key, item.source) for key, item in owner.items.items()], unlisted=owner.unlisted)


def _viewed(reader: Expressions, call: Call, language: Language) -> Value | None:
    """The keys, values or pairs of a map or a list."""
    owner = call.subject
    if not isinstance(owner, List | Map):
        return None
    start = call.argument(1, "start").integer() or 0
    keys = _keys(owner).items if isinstance(owner, Map) else [Scalar(start + at) for at in range(len(owner.items))]
    values = list(owner.items.values() if isinstance(owner, Map) else owner.items)
    pairs = [List(pair, call.source) for pair in zip(keys, values, strict=True)]
    chosen = {".keys": keys, ".values": values}.get(call.suffix, pairs)
    return Array(chosen, call.source, owner.unlisted and unfollowed(call.source, "an element"))


def _from_pairs(reader: Expressions, call: Call, language: Language) -> Value | None:
    """`Object.fromEntries(pairs)` and `new Map(pairs)`. Only a policy that follows every call sees every `set`."""
    made = (Table if call.name == "Map" else Map)(Slots(), call.source)
    for pair in map(force, call.argument(0).elements()):
        if (key := force(pair.child(0)).text()) is None:
            reader.spread(made, unfollowed(call.source))
        else:
            reader.put(made, key, pair.child(1))
    if isinstance(made, Table) and not reader.policy.is_exhaustive:
        made.unlisted = unfollowed(call.source, "an entry")
    return made


def _of_table(reader: Expressions, call: Call, language: Language) -> Value | None:
    if not isinstance(table := call.receiver, Table):
        return None
    if call.suffix == ".has":
        return operators.operate("in", [call.argument(0), table], call.source, language)
    if (key := call.argument(0).text()) is None:
        reader.spread(table, unfollowed(call.source, "an entry"))
    else:
        reader.put(table, key, call.argument(1))
    return table


def _grown(reader: Expressions, call: Call, language: Language) -> Value | None:
    """`push`, `append` and `extend` change their list; `concat` and Go's `append` make a new one."""
    first, *more = (call.receiver, *call.arguments) if call.name.startswith(".") else call.arguments or (ABSENT,)
    if not isinstance(first, List):
        return None
    is_flat = call.suffix in (".concat", ".extend")
    stretches = [one if is_flat and (isinstance(one, List) or one.rest()) else List([one]) for one in more]
    unlisted = List([], unlisted=call.keywords.rest())
    whole = operators.joined_lists([first, *stretches, unlisted], call.source)
    if isinstance(first, Array) and call.name.startswith(".") and call.suffix != ".concat":
        reader.memory.store(first.cell, "", whole.cell[""])
    return whole


def _range(reader: Expressions, call: Call, language: Language) -> Value | None:
    bounds = [number for value in call.arguments if (number := value.integer()) is not None]
    if not 0 < len(bounds) == len(call.arguments) < 4 or bounds[2:] == [0] or len(range(*bounds)) > _LONGEST:
        return None
    return List([Scalar(number, call.source) for number in range(*bounds)], call.arguments[-1].source)


def _length(reader: Expressions, call: Call, language: Language) -> Value | None:
    owner = call.argument(0)
    return Scalar(len(owner.items), owner.source) if isinstance(owner, List | Map) and not owner.unlisted else None


def _split(reader: Expressions, call: Call, language: Language) -> Value | None:
    whole, separator = call.subject, call.argument(0 if call.name == ".split" else 1)
    if (text := whole.text()) is None or not separator.text() or len(text) > _LONGEST * 10:
        return None
    pieces, most = text.split(separator.spelling()), call.argument(1, "maxsplit")
    if call.name == ".split" and most.present:
        if (count := most.integer()) is None:
            return None
        pieces = pieces[:count] if language.coerces_to_numbers else text.split(separator.spelling(), count)
    return Array([Scalar(piece, whole.source, whole.refs) for piece in pieces], whole.source)


def _joined(reader: Expressions, call: Call, language: Language) -> Value | None:
    parts, separator = sorted((call.receiver, call.argument(0)), key=lambda one: not isinstance(one, List))
    if not isinstance(parts, List) or separator.text() is None:
        return None
    pieces = [piece for part in parts.elements() for piece in (separator, force(part))]
    return operators.join(pieces[1:] or [Scalar("")], call.source)


KINDS: Mapping[str, Builtin] = {
    "from_pairs": _from_pairs,
    "grown": _grown,
    "joined": _joined,
    "length": _length,
    "listed": _listed,
    "of_table": _of_table,
    "range": _range,
    "split": _split,
    "viewed": _viewed,
    "walked": _walked,
}
