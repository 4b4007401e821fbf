"""Helm values in a repository that has no chart: whatever deploys them keeps the chart elsewhere."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce

from connguard.catalog import table
from connguard.catalog.words import split
from connguard.clients.settings.by_convention import runs_something
from connguard.clients.settings.sql_evidence import has_a_place
from connguard.clients.settings.sql_variables import sql_variables
from connguard.clients.settings.unread_inputs import endpoints_among, settings_among
from connguard.files.tree import Tree, folder_of, join
from connguard.model.facts import Unread
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Unknown, Value, interpolate, merged, with_leaves
from connguard.units.file_names import listed
from connguard.units.find.scope import Scope, deployment_files
from connguard.units.path_words import environment_in, is_thrown_away, parts, stem, words
from connguard.units.plan import Plan, Tool, scripted
from connguard.units.values_files import is_values_for, read_values, sizes_in

_OWN_VALUE = regex(r"\{\{-? *\$?\.Values\.([\w.]+) *-?\}\}")
_BASE = "values.yaml"
_MOST_LEVELS = 2  # from env/prod/values.yaml up to the file that all environments share


def values_without_a_chart(scope: Scope, files: Sequence[str]) -> Iterator[Plan]:
    """Those that show a client. Any other that sizes something stays a gap."""
    tree = scope.tree
    if any(path.rpartition("/")[2] == "Chart.yaml" for path in deployment_files(tree)):
        return
    bases = {path: _base_of(tree, path) for path in files if is_values_for(tree, path, None)}
    for path, base in bases.items():
        if path in bases.values() or is_thrown_away(environment_in(path)):
            continue
        own_words = [word for word in words(stem(path)) if word != "values" and not environment_in(word)]
        inputs = (base, path) if base else (path,)
        values = _filled(reduce(merged, (read_values(tree, file) for file in inputs)))
        home = folder_of(inputs[0])
        name = "-".join(own_words) or next((part for part in reversed(parts(home)) if _is_a_name(part)), "app")
        releases = tuple(_releases(home, name, values, Source(path)))
        is_sized = sizes_in(read_values(tree, path) if own_words else values)
        if is_sized and any(endpoints_among(release.inputs) for release in releases):
            yield scripted(Tool.FILE, home, inputs, content=releases)


def _filled(values: Value) -> Value:
    """Such charts pass their values through `tpl`."""

    def lookup(found: re.Match[str]) -> Value:
        return values.get(*found[1].split(".")).otherwise(Unknown(found[1], "is set at deploy time"))

    return with_leaves(values, lambda leaf: interpolate(leaf, _OWN_VALUE, lookup))


def _base_of(tree: Tree, path: str) -> str | None:
    folder = folder_of(path)
    for _ in range(_MOST_LEVELS + 1 if environment_in(path) else 0):
        if (base := join(folder, _BASE)) != path and tree.is_file(base):
            return base
        folder = folder_of(folder)
    return None


def _is_a_name(folder: str) -> bool:
    return not (folder in listed("values_folders") or folder.startswith(".") or environment_in(folder))


def _releases(home: str, name: str, values: Value, source: Source) -> Iterator[Unread]:
    """One, or one for each top-level key if several have an image or a count of their own."""
    entries = values.entries()
    own = {key: value for key, value in entries.items() if _is_a_component(key, value)}
    rest = Map({key: value for key, value in entries.items() if key not in own}, source)
    if len(own) < 2 or runs_something(Map({key: rest.child(key) for key in rest.entries() if key != "global"})):
        own, rest = {name: values}, Map({})
    # Where some are told of a database, the mere name of a shared secret makes no clients of the others.
    shared = ABSENT if any(map(endpoints_among, own.values())) and not _reaches_them_all(rest) else rest
    for key, inputs in own.items():
        why = "its chart is not in the repository"
        yield Unread(f"{home}:{key}", key, "Helm release", inputs.source or source, merged(shared, inputs), why)


def _is_a_component(key: str, values: Value) -> bool:
    is_about_scaling = set(split(key)).issubset(table("sizes")["of_scaling"])
    return isinstance(values, Map) and not is_about_scaling and runs_something(values)


def _reaches_them_all(shared: Value) -> bool:
    settings = settings_among(shared)
    return has_a_place(sql_variables(settings)) or any(name.isupper() or "envFrom" in name for name in settings)
