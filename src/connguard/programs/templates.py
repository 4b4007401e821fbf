"""Works out the catalog's templates for a thing. catalog/programs/common.toml describes them."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice, product
from typing import NamedTuple

from connguard.adapters.cloudformation.stack import snake_case
from connguard.adapters.platforms.choices import settled
from connguard.catalog import Row, table
from connguard.code import operators
from connguard.code.values import either, lift
from connguard.model.address import RESOURCE, Address
from connguard.model.patterns import regex
from connguard.model.source import Origin, Source
from connguard.model.values import ABSENT, List, Map, Partial, Scalar, Unknown, Value, alternatives, concatenate
from connguard.programs.inputs import INPUT
from connguard.programs.things import Reference, Thing, prop

_HOLE = regex(r"\{([^{}]+)\}")
_FILTER = regex(r"(\w+): (.+)")
_MOST_COPIES = 16


class Filling(NamedTuple):
    thing: Thing
    props: Value
    item: Value = ABSENT
    position: int = 0  # of the item

    def fill(self, template: object) -> Value:
        source = self.props.source or self.thing.source
        if isinstance(template, list):
            return _flattened([self.fill(each) for each in template], source)
        if isinstance(template, dict):
            if "each" in template:
                rest = {key: each for key, each in template.items() if key != "each"}
                return _mapped(self.fill([template["each"]]), lambda item: self._replace(item=item).fill(rest))
            return Map({key: self.fill(each) for key, each in template.items()}, source)
        text = str(template)
        if found := _FILTER.fullmatch(text):
            return self._filtered(found[1], self.fill(found[2]))
        if _HOLE.search(text):
            return self._text(_HOLE.split(text))
        first, _, others = text.partition(" | ")
        value = self._term(first, source)
        if not others:
            return _required(value)
        options = alternatives(value)
        if all(option.present for option in options):
            return value
        fallback = self.fill(others)
        if not value.present:
            return fallback if not _is_unset_input(value) else _required(value)
        return either([option if option.present else fallback for option in options], value.source)

    def holds(self, part: Row) -> bool:
        when, unless = (self.fill(part[key]) if key in part else None for key in ("when", "unless"))
        is_wanted = when is None or (when.present and when.flag() is not False)
        return is_wanted and not (unless and all(one.present for one in alternatives(unless)))

    def _term(self, term: str, source: Source) -> Value:
        if term.startswith("@"):
            return self._part(term[1:])
        if not term.startswith("$"):
            return Scalar(int(term) if term.isdigit() else term, source._replace(origin=Origin.DEFAULT))
        first, *steps = term[1:].split(".")
        thing = self.thing
        if first.startswith("+"):
            added = (self.props.thing if isinstance(self.props, Reference) else thing).added
            value: Value = List(added.get(first[1:], ()), source)
        elif first.isdigit():
            value = List(thing.arguments, source).child(int(first))
        else:
            own = {
                "*": List(thing.arguments, source),
                "": self.props,
                "item": self.item,
                "owner": thing.owner,
                "id": Scalar(thing.path[-1], source),
            }
            value = own[first] if first in own else prop(self.props, first)
        for step in steps:
            value = prop(value, step)
        return value if value.source else Value(source) if not value.present else value

    def _part(self, name: str) -> Value:
        thing = self.thing
        if not name:
            return Reference(thing)
        part = table("programs")["parts"][name]
        if name not in thing.row.get("makes", ()) or not Filling(thing, thing.props).holds(part):
            return Value(thing.source)
        id = part_id(thing, name, self.position)
        refs = (Address(RESOURCE, id, key="id"),)
        return Unknown(id.partition(":")[2], "is known only at deploy time", thing.source, refs)

    def _text(self, pieces: list[str]) -> Value:
        holes = [self.fill(piece) for piece in pieces[1::2]]
        if not all(hole.present for hole in holes):
            return Value(self.thing.source)

        def spelled(chosen: tuple[Value, ...]) -> Value:
            return concatenate([chosen[at // 2] if at % 2 else one for at, one in enumerate(pieces)], chosen[0].source)

        return either(map(spelled, islice(product(*map(alternatives, holes)), _MOST_COPIES + 1)), holes[0].source)

    def _filtered(self, name: str, value: Value) -> Value:
        if name == "named_image":  # or else SST builds it
            return self._part("sst_image") if isinstance(value, Map) else value
        if name in _FILTERS:
            return _FILTERS[name](value)
        shape = table("programs")["shapes"][name]
        if isinstance(value, List):
            return _mapped(value, lambda item: self._replace(props=item).fill(shape))
        return self._replace(props=value).fill(shape) if value.present else value


def part_id(thing: Thing, name: str, position: int = 0) -> str:
    """The first part is the one that references lead to."""
    part = table("programs")["parts"][name]
    if name == thing.row["makes"][0] or part.get("is_alias"):
        return thing.id
    return f"{thing.id}.{name}[{position}]" if "each" in part else f"{thing.id}.{name}"


def _is_unset_input(value: Value) -> bool:
    return not value.present and any(ref.kind == INPUT for ref in value.refs)


def _required(value: Value) -> Value:
    """An input that nothing in sight sets, and for which the program has no fallback, is given by hand."""
    if not _is_unset_input(value):
        return value
    return Unknown(next(ref.name for ref in value.refs if ref.kind == INPUT), "is set at deploy time", value.source)


def _elements(value: Value) -> Iterator[Value]:
    """All that may be in a list, of which something unknown may be one of several."""
    seen = set()
    for option in alternatives(value):
        for one in option.elements() if isinstance(option, List) else [option]:
            for inner in _elements(one) if one is not value else [one]:
                if inner.present and id(inner) not in seen:
                    seen.add(id(inner))
                    yield inner


def _flattened(values: list[Value], source: Source | None) -> List:
    return List([one for value in values for one in _elements(value)], source)


def _mapped(items: Value, change: Callable[[Value], Value]) -> Value:
    return List([change(item) for item in items.elements()], items.source)


def _pairs(value: Value) -> Value:
    """A map's entries as blocks with a name and a value."""
    value = settled(value)
    pairs: list[Value] = [
        Map({"name": Scalar(name, item.source), "value": _required(item)}, item.source)
        for name, item in value.entries().items()
    ]
    rest = value.rest()
    is_listed = rest is None or (bool(rest.options) and all(not one.rest() for one in rest.options))
    return List(pairs if is_listed or rest is None else [rest.child("…"), *pairs], value.source)


def _on_text(change: Callable[[str], str]) -> Callable[[Value], Value]:
    return lambda value: lift(lambda one: Scalar(change(one.spelling()), one.source) if one.text() else one, value)


def _times(factor: int) -> Callable[[Value], Value]:
    def multiplied(one: Value) -> Value:
        number = operators.number_in(one)
        return one if number is None or not one.source else operators.computed(number * factor, [one], one.source)

    return lambda value: lift(multiplied, value)


def _seconds(text: str) -> str:
    """From "5 minutes"."""
    count, _, unit = text.partition(" ")
    number = Scalar(count).integer()
    return text if number is None else str(number * {"m": 60, "h": 3600}.get(unit[:1], 1))


def _rate(seconds: Value) -> Value:
    count = seconds.integer()
    return Scalar(f"rate({max(count // 60, 1)} minutes)", seconds.source) if count else seconds


def _constant(text: str) -> str:
    return table("programs")["constants"].get(text) or re.sub(r"xlarge(\d+)", r"\1xlarge", text.lower())


def _strategy(is_daemon: Value) -> Value:
    if isinstance(is_daemon, Unknown):
        return is_daemon
    return Scalar("DAEMON", is_daemon.source) if is_daemon.flag() else ABSENT


def _copies(count: Value) -> Value:
    return List([Scalar(at, count.source) for at in range(min(count.integer() or 1, _MOST_COPIES))], count.source)


def _function(value: Value) -> Value:
    """SST takes a handler's path or a function's props. Anything else is the ARN of a function made elsewhere."""
    is_props = any(isinstance(option, Map) for option in alternatives(value))
    is_path = value.text() is not None and not value.spelling().startswith("arn:")
    return value if is_props else Map({"handler": value} if is_path else {}, value.source)


def _linked(link: Value) -> Value:
    """A variable for each database and secret that SST links."""
    found = []
    for one in (one for one in _elements(link) if isinstance(one, Reference)):
        if value := one.thing.row.get("linked"):
            name = snake_case(one.thing.path[-1]).upper() + one.thing.row.get("linked_suffix", "")
            linked = Filling(one.thing, one.thing.props).fill(value)
            found.append(Map({"name": Scalar(name, link.source), "value": linked}, link.source))
    return List(found, link.source)


_FILTERS: Mapping[str, Callable[[Value], Value]] = {
    "built": lambda code: code if isinstance(code, Unknown | Partial) else ABSENT,
    "daemon": lambda flag: lift(_strategy, flag),
    "documents": lambda given: List([one for one in _elements(given) if one.text() is None]),
    "first": lambda archive: next(iter(archive.entries().values()), ABSENT),
    "script": lambda lines: concatenate([one for line in _elements(lines) for one in (line, "\n")], lines.source),
    "values": lambda named: List(list(named.entries().values()), named.source, unlisted=named.rest()),
    "constant": _on_text(_constant),
    "copies": _copies,
    "days": _times(86_400),
    "doubled": _times(2),
    "file_name": _on_text(posixpath.basename),
    "folder": _on_text(lambda path: posixpath.dirname(path) or "."),
    "function": _function,
    "hours": _times(3_600),
    "linked": _linked,
    "minutes": _times(60),
    "number": _on_text(lambda text: text.partition(" ")[0]),
    "pairs": _pairs,
    "rate": _rate,
    "seconds": _on_text(_seconds),
    "stem": _on_text(lambda path: posixpath.splitext(posixpath.basename(path))[0]),
}
