"""Helm values: which files hold them, and the sizes among them."""

import re

from connguard.catalog.sizes import mention
from connguard.files.tree import Tree, folder_of, join
from connguard.formats import yaml
from connguard.model.values import ABSENT, List, Map, Scalar, Value, keyed_leaves
from connguard.units.path_words import environment_in, stem, words


def read_values(tree: Tree, path: str) -> Value:
    return tree.parsed_or(path, yaml.document, ABSENT)  # rendering it reports the cause


def is_named_as_values(path: str) -> bool:
    return "values" in words(stem(path)) or "values" in words(folder_of(path).rpartition("/")[2])


def is_values_for(tree: Tree, path: str, chart: str | None) -> bool:
    """By its name, or because it names an environment and most of its keys are the chart's."""
    is_named = is_named_as_values(path)
    if "template" in words(stem(path)) or not (is_named or (chart and environment_in(path))):
        return False
    keys = read_values(tree, path).entries().keys()
    if keys >= {"apiVersion", "kind"}:
        return False
    known = read_values(tree, join(chart, "values.yaml")).entries().keys() if chart else set[str]()
    return is_named or (bool(keys) and 2 * len(keys & known) >= len(keys))


def nested(key: str, value: Value) -> Value:
    """A value under a dotted key, where `\\.` is a plain dot."""
    for step in reversed(key.replace("\\.", "\0").split(".")):
        value = Map({step.replace("\0", "."): value}, value.source)
    return value


def typed(value: Value) -> Value:
    """As `--set` reads it."""
    text = value.text() or ""
    found = int(text) if re.fullmatch(r"0|[1-9][0-9]{0,17}", text) else {"true": True, "false": False}.get(text)
    return value if found is None else Scalar(found, value.source)


def sizes_in(values: Value) -> list[Value]:
    return [value for keys, value in keyed_leaves(values) if holds_a_size(keys, value)]


def holds_a_size(keys: tuple[str, ...], value: Value) -> bool:
    """A list does if one of its items does, such as a variable by its name."""
    if isinstance(value, List):
        named = ((item, (*keys, item.child("name").spelling())) for item in value.items)
        return any(holds_a_size(*leaf) for item, path in named for leaf in keyed_leaves(item, path))
    is_machine = (value.text() or "").startswith(("db.", "db-"))
    is_figure = value.integer() is not None or (keys[-1:] == ("enabled",) and bool(value.flag()))
    return is_machine or (is_figure and mention().search(".".join(keys[-2:])) is not None)
