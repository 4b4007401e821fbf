"""Constructs whose code is not in the repository, and is judged by the props that it is given."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from connguard.catalog import table
from connguard.catalog.sizes import Sort, sort_in_context
from connguard.code.values import either
from connguard.model.values import ABSENT, List, Map, Value, alternatives
from connguard.programs import spelling
from connguard.programs.things import Thing, plain, prop, refs_in


def is_unread(thing: Thing) -> bool:
    """A published wrapper that may run something, or such a construct of the library that has no row."""
    names = table("programs")
    if thing.row or not thing.is_construct or (thing.kind.endswith("Stack") and thing.own.present):
        return False
    if re.search(names["runs"], thing.kind):
        return True
    if not thing.is_foreign or re.search(names["runs_nothing"], thing.kind):
        return False
    takes = any(re.search(names["running_props"], plain(key)) for key in thing.props.entries())
    return takes or thing.kind.endswith("Stack") or bool(thing.props.rest() or refs_in(thing.props))


def hides_its_props(thing: Thing) -> bool:
    """It is named like something that runs, and what it is given is not known."""
    named = re.search(table("programs")["named_like_a_workload"], thing.kind.rpartition(".")[2])
    return bool(named and thing.props.rest() and is_unread(thing))


def holds_a_maximum(props: Value) -> bool:
    inner = (app for item in props.entries().values() for app in _listed(item))
    return any(sort_in_context(key) is Sort.MAXIMUM for one in (props, *inner) for key in one.entries())


def inputs_of(thing: Thing, later: Sequence[Value]) -> Iterator[tuple[str, Value]]:
    """With the props of later calls. One that takes a list of applications stands for each, by its name."""
    layers = (spelling.in_snake_case(layer).entries() for layer in (thing.props, *later))
    shared = {key: item for layer in layers for key, item in layer.items()}
    if shared.get("service", ABSENT).refs:  # so that a scaler is joined to its service by reference, not by name
        shared["service_arn"] = shared.pop("service")
    key = next((key for key, item in shared.items() if any(map(holds_a_maximum, _listed(item)))), None)
    if key is None:
        yield "", Map(shared, thing.source)
        return
    forms: dict[str, list[Value]] = defaultdict(list)  # several, if it is not known which list is passed
    for apps in alternatives(shared.pop(key)):
        unnamed = count()
        for app in _listed(apps):
            name = prop(app, "name").otherwise(prop(app, "name_suffix")).text() or str(next(unnamed) or "")
            forms[name].append(app)
    for name, ways in forms.items():
        keys = dict.fromkeys(key for app in ways for key in app.entries())
        own = {key: either([app.child(key) for app in ways], ways[0].source) for key in keys}
        yield name, List([Map(shared, thing.source), Map(own, ways[0].source)], ways[0].source)


def _listed(value: Value) -> list[Value]:
    lists = (option for option in alternatives(value) if isinstance(option, List))
    return [one for items in lists for item in items.elements() for one in alternatives(item)]
