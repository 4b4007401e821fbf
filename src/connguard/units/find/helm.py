"""Helm charts with their values files."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from connguard.files.tree import Tree, folder_of, join
from connguard.formats import yaml
from connguard.model.values import ABSENT, Value, keyed_leaves
from connguard.units.find.scope import Scope, enclosing
from connguard.units.find.variants import variants
from connguard.units.path_words import environment_in, parts, stem, words
from connguard.units.plan import Plan, Tool

_NOT_VALUES = frozenset({"templates", "charts", "crds", "ci", "files"})


class Charts(NamedTuple):
    plans: list[Plan]
    folders: set[str]

    def owns(self, path: str) -> bool:
        """Whether a file is only read as a part of a chart."""
        chart = enclosing(folder_of(path), self.folders)
        return chart is not None and parts(path)[len(parts(chart))] in _NOT_VALUES


def find_charts(scope: Scope, included: Set[str]) -> Charts:
    tree = scope.tree
    charts = Charts([], {folder for folder, names in scope.folders.items() if "Chart.yaml" in names})
    dependencies = {path for folder in charts.folders for path in _local_dependencies(tree, folder)}
    tops: dict[str, list[str]] = {}
    for folder in charts.folders - dependencies:
        tops.setdefault(folder_of(folder), []).append(folder)
    named: dict[str, list[str]] = {}
    for path in scope.files if charts.folders else ():
        chart = enclosing(folder_of(path), charts.folders) or _chart_beside(path, tops) if is_yaml(path) else None
        if chart and not charts.owns(path) and path != join(chart, "values.yaml") and is_values_for(tree, path, chart):
            named.setdefault(chart, []).append(path)
    for folder in sorted(charts.folders - dependencies - included):
        is_library = read(tree, join(folder, "Chart.yaml")).child("type").text() == "library"
        is_subchart = folder != "." and charts.owns(folder)
        if not is_library and not is_subchart:
            charts.plans.extend(variants(Tool.HELM, folder, named.get(folder, ()), lambda file: _keys(tree, file)))
    return charts


def _chart_beside(path: str, charts_by_parent: Mapping[str, Sequence[str]]) -> str | None:
    """An environment's values file belongs to the only chart that stands next to it, or next to its values/ folder."""
    above, _, name = folder_of(path).rpartition("/")
    charts = charts_by_parent.get(above or "." if name == "values" else folder_of(path), ())
    is_named = name == "values" or "values" in words(stem(path))
    return charts[0] if len(charts) == 1 and is_named and environment_in(stem(path)) else None


def is_yaml(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


def is_values_for(tree: Tree, path: str, chart: str | None) -> bool:
    """By its name, or because it names an environment and most of its keys are the chart's."""
    is_named = "values" in words(stem(path)) or "values" in words(folder_of(path).rpartition("/")[2])
    if "template" in words(stem(path)) or not (is_named or (chart and environment_in(path))):
        return False
    keys = read(tree, path).entries().keys()
    if keys >= {"apiVersion", "kind"}:
        return False
    known = read(tree, join(chart, "values.yaml")).entries().keys() if chart else set[str]()
    return is_named or (bool(keys) and 2 * len(keys & known) >= len(keys))


def read(tree: Tree, path: str) -> Value:
    return tree.parsed_or(path, yaml.document, ABSENT)  # rendering it reports the cause


def _keys(tree: Tree, file: str) -> set[str]:
    return {".".join(path) for path, _ in keyed_leaves(read(tree, file))}


def _local_dependencies(tree: Tree, folder: str) -> Iterator[str]:
    from connguard.formats.published_charts import dependencies_of, source_of_dependency

    paths = (source_of_dependency(tree, folder, dependency) for dependency in dependencies_of(tree, folder))
    return (path for path in paths if path and path != folder)
