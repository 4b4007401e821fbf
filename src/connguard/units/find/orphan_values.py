"""An environment's var and values files that size something, and that no unit takes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set

from connguard.catalog.environments import PRODUCTION
from connguard.files.tree import Tree, folder_of, join
from connguard.model.findings import Declaration, Finding, excluding, gap
from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.model.values import Map, Value, keyed_leaves
from connguard.units.file_names import applies_itself, is_var_file, is_yaml, listed
from connguard.units.find.scope import Scope, above, enclosing, kept_by_scope
from connguard.units.path_words import DEFAULT, environment_in, parts, shared_depth, stem, words
from connguard.units.plan import Plan, Tool
from connguard.units.values_files import holds_a_size, is_values_for, read_values

_ALWAYS_APPLIED = {Tool.HELM: "values.yaml", Tool.TERRAFORM: "terraform.tfvars"}
_STACKS = ("terragrunt.stack.hcl", ".tfdeploy.hcl")


def find_orphans(scope: Scope, used: Set[str], passed_over: Set[str], charts: frozenset[str]) -> list[Finding]:
    """`passed_over` are known to feed a root or chart, so any number in one may be a size."""
    spare = [path for path in scope.files if path not in used and (is_yaml(path) or _may_be_one(path))]
    return _orphans(scope, spare, frozenset(passed_over), charts) if spare else []


def _may_be_one(path: str) -> bool:
    """Values may also be JSON, or a template that a pipeline fills in."""
    is_values = (
        "values" in path.lower() and path.endswith((".json", *listed("templates"))) and "values" in words(stem(path))
    )
    return is_values or is_var_file(path) or path.endswith(_STACKS)


@kept_by_scope
def _orphans(scope: Scope, paths: Sequence[str], passed_over: Set[str], charts: Set[str]) -> list[Finding]:
    return list(filter(None, (_orphan(scope.tree, path, charts, path in passed_over) for path in paths)))


def _orphan(tree: Tree, path: str, charts: Set[str], any_number: bool) -> Finding | None:
    if path.endswith(_STACKS):
        message = f"{path} is a stack, which is not read. Scan the units that it generates, and exclude it."
        return gap(Rule.ORPHAN_VALUES, path, message, Source(path), excluding(path))
    if is_var_file(path):
        owner, setting = "Terraform root", ("var_files", f'["{path}"]')
        if not environment_in(path) or applies_itself(tree, path):
            return None
    elif chart := _likely_chart(tree, path, charts):
        owner, setting = "chart", ("helm", f'[{{chart: "{chart}", values: ["{path}"]}}]')
    else:
        return None
    for keys, value in keyed_leaves(_values(tree, path)):
        if holds_a_size(keys, value) or (any_number and value.integer() is not None):
            message = f"{path} sizes something, but no {owner} is known to take it. Say which does, or exclude it."
            closed_by = Declaration("environments", environment_in(path) or DEFAULT, (setting,))
            return gap(Rule.ORPHAN_VALUES, path, message, value.source, closed_by)
    return None


def _likely_chart(tree: Tree, path: str, charts: Set[str]) -> str | None:
    """None if the file does not hold values."""
    if not charts:
        return "<chart>" if is_yaml(path) and environment_in(path) and is_values_for(tree, path, None) else None
    if _is_charts_own(path, charts):
        return None
    if not environment_in(path):
        return _raised_chart(tree, path, charts) if is_yaml(path) else None
    fitting = (chart for chart in sorted(charts) if is_values_for(tree, path, chart))
    return max(fitting, key=lambda chart: _fit(tree, path, chart), default=None)


def _raised_chart(tree: Tree, path: str, charts: Set[str]) -> str | None:
    """The chart around or beside a file such as eu-west-1.yaml, if the file scales it up."""
    from connguard.units.find.helm import is_chart_part

    chart = enclosing(folder_of(path), charts)
    if not chart and "values" in words(stem(path)):
        beside = [each for each in charts if folder_of(each) == folder_of(path)]
        chart = beside[0] if len(beside) == 1 else None
    if not chart or is_chart_part(path, charts):
        return None
    pairs = _sizes_over(read_values(tree, join(chart, "values.yaml")), read_values(tree, path))
    return chart if any(own.present and _is_larger(given, own) for own, given in pairs) else None


def _sizes_over(defaults: Value, values: Value) -> Iterator[tuple[Value, Value]]:
    """Each size, after the default that it replaces."""
    return ((defaults.get(*keys), value) for keys, value in keyed_leaves(values) if holds_a_size(keys, value))


def _is_larger(one: Value, other: Value) -> bool:
    return (one.integer() or 0) > (other.integer() or 0)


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
        pairs = (pair for unit in units for file in unit.inputs for pair in _sizes_over(defaults, _values(tree, file)))
        if larger := [own for own, given in pairs if _is_larger(own, given)]:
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


def _is_charts_own(path: str, charts: Set[str]) -> bool:
    """Its defaults, a template, or values for its own tests."""
    around = (chart for chart in above(path) if chart in charts)
    return any(parts(path)[len(parts(chart))] in ("values.yaml", "templates", "ci") for chart in around)


def _fit(tree: Tree, path: str, chart: str) -> tuple[int, int]:
    shared = read_values(tree, path).entries().keys() & read_values(tree, join(chart, "values.yaml")).entries().keys()
    return len(shared), shared_depth(parts(path), parts(chart))
