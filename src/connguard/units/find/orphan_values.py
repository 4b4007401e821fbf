"""An environment's var and values files that size something, and that no unit takes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set

from connguard.catalog.environments import PRODUCTION
from connguard.files.tree import Tree, folder_of, join
from connguard.model.findings import Declaration, Finding, excluding, gap
from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.model.values import Map, Value, keyed_leaves
from connguard.units.file_names import is_var_file, is_yaml
from connguard.units.find.scope import Scope, above, enclosing
from connguard.units.path_words import DEFAULT, environment_in, parts, shared_depth, stem, words
from connguard.units.plan import Plan, Tool
from connguard.units.values_files import holds_a_size, is_values_for, read_values

_ALWAYS_APPLIED = {Tool.HELM: "values.yaml", Tool.TERRAFORM: "terraform.tfvars"}
_STACKS = ("terragrunt.stack.hcl", ".tfdeploy.hcl")


def find_orphans(scope: Scope, used: Set[str], passed_over: Set[str], charts: Set[str]) -> Iterator[Finding]:
    """`passed_over` are known to feed a root or chart, so any number in one may be a size."""
    tree = scope.tree
    for path in scope.files:
        if path in used:
            continue
        if path.endswith(_STACKS):
            message = f"{path} is a stack, which is not read. Scan the units that it generates, and exclude it."
            yield gap(Rule.ORPHAN_VALUES, path, message, Source(path), excluding(path))
        elif is_var_file(path) and environment_in(path):
            from connguard.units.find.terraform import applies_itself

            if not applies_itself(tree, path):
                setting = (("var_files", f'["{path}"]'),)
                yield from _orphan(path, _values(tree, path), "Terraform root", setting, path in passed_over)
        elif _may_be_values(path, charts) and environment_in(path) and not _is_charts_own(path, charts):
            fitting = [chart for chart in charts or [None] if is_values_for(tree, path, chart)]
            if fitting:
                chart = max(sorted(filter(None, fitting)), key=lambda chart: _fit(tree, path, chart), default="<chart>")
                yield from _orphan_of_chart(tree, path, chart, path in passed_over)
        elif charts and is_yaml(path) and (home := _raised_chart(tree, path, charts)):
            yield from _orphan_of_chart(tree, path, home, False)


def _orphan_of_chart(tree: Tree, path: str, chart: str, any_number: bool) -> Iterator[Finding]:
    entry = f'[{{chart: "{chart}", values: ["{path}"]}}]'
    return _orphan(path, read_values(tree, path), "chart", (("helm", entry),), any_number)


def _raised_chart(tree: Tree, path: str, charts: Set[str]) -> str | None:
    """For a file that names no environment, such as eu-west-1.yaml: the chart around or beside it that it scales up."""
    from connguard.units.find.helm import is_chart_part

    folder = folder_of(path)
    around = enclosing(folder, charts)
    is_named = "values" in words(stem(path))
    near = [around] if around else [chart for chart in charts if is_named and folder_of(chart) == folder]
    if len(near) != 1 or _is_charts_own(path, charts) or is_chart_part(path, set(near)):
        return None
    defaults = read_values(tree, join(near[0], "values.yaml"))
    sizes = (
        (defaults.get(*keys), value)
        for keys, value in keyed_leaves(read_values(tree, path))
        if holds_a_size(keys, value)
    )
    return (
        near[0] if any(own.present and (value.integer() or 0) > (own.integer() or 0) for own, value in sizes) else None
    )


def find_unjudged_defaults(scope: Scope, plans: Sequence[Plan]) -> Iterator[Finding]:
    """A file that always applies is production's, if only lesser environments have their own and scale it down."""
    tree, by_folder = scope.tree, defaultdict(list)
    for plan in (plan for plan in plans if plan.tool in _ALWAYS_APPLIED):
        by_folder[plan.tool, plan.path].append(plan)
    for (tool, folder), units in by_folder.items():
        path = join(folder, _ALWAYS_APPLIED[tool])
        is_judged = environment_in(folder) or any(unit.environment in ("", PRODUCTION) for unit in units)
        if is_judged or not tree.is_file(path) or scope.excludes(path):
            continue
        defaults = _values(tree, path)
        given = (leaf for unit in units for file in unit.inputs for leaf in keyed_leaves(_values(tree, file)))
        pairs = ((defaults.get(*keys), value) for keys, value in given if holds_a_size(keys, value))
        if larger := [own for own, value in pairs if (own.integer() or 0) > (value.integer() or 0)]:
            message = f"{path} is judged only as other files scale it down. Say if it is production's, or exclude it."
            setting = ("helm", f'[{{chart: "{folder}"}}]') if tool is Tool.HELM else ("var_files", f'["{path}"]')
            yield gap(
                Rule.ORPHAN_VALUES, path, message, larger[0].source, Declaration("environments", PRODUCTION, (setting,))
            )


def _values(tree: Tree, path: str) -> Value:
    if not is_var_file(path):
        return read_values(tree, path)
    from connguard.terraform.survey import variables_set_by

    return Map(variables_set_by(tree, path))


def _may_be_values(path: str, charts: Set[str]) -> bool:
    """Also as JSON, or as a template that a pipeline fills in."""
    forms = (".json", ".tpl", ".tmpl", ".gotmpl", ".j2", ".envsubst")
    return is_yaml(path) or (bool(charts) and path.endswith(forms) and "values" in words(stem(path)))


def _is_charts_own(path: str, charts: Set[str]) -> bool:
    """Its defaults, a template, or values for its own tests."""
    around = (chart for chart in above(path) if chart in charts)
    return any(parts(path)[len(parts(chart))] in ("values.yaml", "templates", "ci") for chart in around)


def _fit(tree: Tree, path: str, chart: str) -> tuple[int, int]:
    shared = read_values(tree, path).entries().keys() & read_values(tree, join(chart, "values.yaml")).entries().keys()
    return len(shared), shared_depth(parts(path), parts(chart))


def _orphan(
    path: str, values: Value, owner: str, setting: Sequence[tuple[str, str]], any_number: bool
) -> Iterator[Finding]:
    leaves = keyed_leaves(values)
    sizes = [
        value for keys, value in leaves if holds_a_size(keys, value) or (any_number and value.integer() is not None)
    ]
    if sizes:
        message = f"{path} sizes something, but no {owner} is known to take it. Say which does, or exclude it."
        closed_by = Declaration("environments", environment_in(path) or DEFAULT, tuple(setting))
        yield gap(Rule.ORPHAN_VALUES, path, message, sizes[0].source, closed_by)
