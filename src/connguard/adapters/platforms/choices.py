"""Values that depend on something decided at deploy time."""

from collections.abc import Callable, Sequence

from connguard.adapters.platforms.text import because_of
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value, one_of

_NAMES = ("Name", "name")


def any_of(cause: Unknown, options: Sequence[Value]) -> Value:
    """One of several values. Maps are compared key by key, so that what they agree on stays known."""
    present = [option for option in options if option.present]
    if not present or len(options) == 1:
        return options[0] if options else cause
    first = present[0]
    if all(isinstance(option, Map) for option in present):
        keys = dict.fromkeys(key for option in present for key in option.entries())
        # An entry that may be missing keeps its name: it is its value that is in doubt.
        items = {k: any_of(cause, [each.child(k) for each in (present if k in _NAMES else options)]) for k in keys}
        return Map(items, first.source, unlisted=next(filter(None, (each.rest() for each in present)), None))
    if isinstance(first, Scalar) and all(each.text() == first.text() for each in options):
        return first
    refs = tuple(dict.fromkeys(ref for option in present for ref in option.refs))
    return one_of(because_of(cause, cause.source, refs), options)


def settled(value: Value) -> Value:
    """A choice between maps as one map, in which only the entries that differ are in doubt."""
    return any_of(value, value.options) if isinstance(value, Unknown) and value.options else value


def possible_blocks(blocks: Value) -> list[Value]:
    """Every block that a list may hold. Alternatives for the block of one name become one block."""
    found: list[Value] = []
    for element in blocks.elements():
        if not (isinstance(element, Unknown) and element.options):
            found += [element] if element.present else []
            continue
        by_name: dict[str, list[Value]] = {}
        for option in element.options:
            for block in possible_blocks(option):
                by_name.setdefault(block.child("name").otherwise(block.child("Name")).spelling(), []).append(block)
        found += (any_of(element, alike) for alike in by_name.values())
    return found


def for_each_option(value: Value, apply: Callable[[Value], Value]) -> Value:
    if isinstance(value, Unknown) and value.options:
        return any_of(value, [apply(option) for option in value.options])
    return apply(value)


def entry(collection: Value, key: Value, cause: Unknown) -> Value:
    """The entry under a key. Under one that is not known at all, any entry; `cause` says why."""

    def under(option: Value) -> Value:
        if (text := option.text()) is None:
            return any_of(cause, list(collection.entries().values())) if collection.present else ABSENT
        position = option.integer() if isinstance(collection, List) else None
        return collection.child(text if position is None else position)

    return for_each_option(key, under)
