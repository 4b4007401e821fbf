"""Every unit in a scope. A kind's reader is imported only if a file of that kind is there."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from connguard.files.tree import Tree, folder_of, join
from connguard.model.errors import UnreadableError
from connguard.model.findings import Finding
from connguard.units.deploy_time import as_deployed
from connguard.units.deploy_time.deployers import has_scripts
from connguard.units.file_names import TERRAGRUNT_FILES, is_terraform
from connguard.units.find.loose import loose_files
from connguard.units.find.scope import Scope, enclosing, kept_by_scope
from connguard.units.plan import Plan, Tool


class Inventory(NamedTuple):
    plans: list[Plan]
    strays: frozenset[str] = frozenset()  # below a Kustomize root, and neither included nor applied by anything
    included: frozenset[str] = frozenset()  # by a kustomization
    charts: frozenset[str] = frozenset()
    findings: tuple[Finding, ...] = ()


def take_inventory(scope: Scope, module_of: Callable[[str], str | None]) -> Inventory:
    """`module_of` gives the local module that a Terragrunt unit runs."""
    modules = frozenset(filter(None, map(module_of, scope.folders_with(TERRAGRUNT_FILES))))
    return _inventory(scope, loose_files(scope), modules)


@kept_by_scope
def _inventory(scope: Scope, loose: Sequence[str], terragrunt_modules: frozenset[str]) -> Inventory:
    inventory = _manifests(scope, loose)
    if any(map(is_terraform, scope.files)):
        from connguard.units.find.terraform import find_roots

        units = scope.folders_with(TERRAGRUNT_FILES)
        roots, notes = find_roots(scope, terragrunt_modules.union(units))
        plans = [*inventory.plans, *(Plan(Tool.TERRAGRUNT, folder) for folder in units), *roots]
        inventory = inventory._replace(plans=plans, findings=notes)
    return inventory._replace(plans=as_deployed(scope, inventory.plans))


def _manifests(scope: Scope, loose: Sequence[str]) -> Inventory:
    """Kustomize roots, then the charts that those do not include, then the files that belong to neither."""
    plans: list[Plan] = []
    kustomizations = included = charts = frozenset[str]()
    if any("kustomization" in path.lower() for path in scope.files):
        from connguard.units.find.kustomize import find_kustomizations

        plans, kustomizations, included = find_kustomizations(scope)
        loose = [path for path in loose if path not in included]
    if charts := frozenset(scope.folders_with(["Chart.yaml"])):
        from connguard.units.find.helm import find_charts, is_chart_part

        plans += find_charts(scope, charts, included)
        loose = [path for path in loose if not is_chart_part(path, charts)]
    strays = frozenset(path for path in loose if path not in scope.named and enclosing(folder_of(path), kustomizations))
    if kustomizations and has_scripts(scope):
        from connguard.units.deploy_time.applying import applied_among, applied_bases

        roots = [plan for plan in plans if plan.tool is Tool.KUSTOMIZE]
        plans += applied_bases(scope, kustomizations - {root.path for root in roots}, roots)
        strays -= applied_among(scope, strays) if strays else set()
    plans += _without_linked(scope.tree, _of_files(scope, loose))
    return Inventory(plans, strays, included, charts)


def _of_files(scope: Scope, paths: Sequence[str]) -> list[Plan]:
    if any(".param" in path for path in scope.files):
        from connguard.units.find.openshift_parameters import with_parameters

        return [plan for path in paths for plan in with_parameters(scope, path)]
    return [Plan(Tool.FILE, path) for path in paths]


def _without_linked(tree: Tree, files: list[Plan]) -> list[Plan]:
    """A file that the folders of environments link to is their base."""
    bases = {plan.path: plan for plan in files if not plan.environment}
    linked = set()
    for plan in (plan for plan in files if plan.environment and bases):
        base = join(folder_of(folder_of(plan.path)), plan.path.rpartition("/")[2])
        with suppress(UnreadableError):
            if base in bases and tree.read_bytes(base) == tree.read_bytes(plan.path):
                linked.add(bases[base])
    return [plan for plan in files if plan not in linked] if linked else files
