"""Helm charts with their values files."""

from collections.abc import Iterator, Mapping, Sequence, Set

from connguard.files.tree import Tree, folder_of, join
from connguard.formats.published_charts import dependencies_of, source_of_dependency
from connguard.model.values import keyed_leaves
from connguard.units.file_names import listed
from connguard.units.find.scope import Scope, enclosing
from connguard.units.find.variants import variants
from connguard.units.path_words import environment_in, parts, stem, words
from connguard.units.plan import Plan, Tool
from connguard.units.values_files import is_values_for, read_values


def find_charts(scope: Scope, charts: Set[str], included: Set[str]) -> Iterator[Plan]:
    """`included` are the charts that a kustomization renders."""
    tree = scope.tree
    tops = charts - {path for folder in charts for path in _local_dependencies(tree, folder)}
    by_parent: dict[str, list[str]] = {}
    for folder in tops:
        by_parent.setdefault(folder_of(folder), []).append(folder)
    named: dict[str, list[str]] = {}
    for path in scope.yaml:
        chart = enclosing(folder_of(path), charts) or _chart_beside(path, by_parent)
        is_apart = chart and not is_chart_part(path, charts) and path != join(chart, "values.yaml")
        if chart and is_apart and is_values_for(tree, path, chart):
            named.setdefault(chart, []).append(path)
    for folder in sorted(tops - included):
        is_library = read_values(tree, join(folder, "Chart.yaml")).child("type").text() == "library"
        is_subchart = folder != "." and is_chart_part(folder, charts)
        if not is_library and not is_subchart:
            yield from variants(Tool.HELM, folder, named.get(folder, ()), lambda file: _keys(tree, file))


def is_chart_part(path: str, charts: Set[str]) -> bool:
    """Whether a file is only read as a part of a chart."""
    chart = enclosing(folder_of(path), charts)
    return chart is not None and parts(path)[len(parts(chart))] in listed("chart_parts")


def _chart_beside(path: str, charts_by_parent: Mapping[str, Sequence[str]]) -> str | None:
    """An environment's values file belongs to the only chart that stands next to it, or next to its values/ folder."""
    above, _, name = folder_of(path).rpartition("/")
    charts = charts_by_parent.get(above or "." if name == "values" else folder_of(path), ())
    is_named = name == "values" or "values" in words(stem(path))
    return charts[0] if len(charts) == 1 and is_named and environment_in(stem(path)) else None


def _keys(tree: Tree, file: str) -> set[str]:
    return {".".join(path) for path, _ in keyed_leaves(read_values(tree, file))}


def _local_dependencies(tree: Tree, folder: str) -> Iterator[str]:
    paths = (source_of_dependency(tree, folder, dependency) for dependency in dependencies_of(tree, folder))
    return (path for path in paths if path and path != folder)
