"""Every unit in a scope."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from connguard.adapters.loose import may_be_loose
from connguard.files.tree import Tree, folder_of, join
from connguard.model.errors import UnreadableError
from connguard.model.findings import Finding
from connguard.model.request import STANDARD_INPUT
from connguard.units.deploy_time.cloud_deploy import with_stages
from connguard.units.deploy_time.filled_files import with_fillings
from connguard.units.deploy_time.helm_plans import with_releases
from connguard.units.deploy_time.inline_manifests import inline_manifests
from connguard.units.deploy_time.unsuffixed_builds import beside_lesser_twins
from connguard.units.find import helm
from connguard.units.find.kustomize import find_kustomizations
from connguard.units.find.openshift_parameters import folders_with_parameters, with_parameters
from connguard.units.find.scope import Scope, enclosing
from connguard.units.plan import Plan, Tool

TEMPLATE_SUFFIXES = (".tmpl", ".tpl", ".template", ".j2", ".jinja", ".jinja2", ".envsubst", ".erb", ".gotmpl", ".tftpl")
_MANIFEST_SUFFIXES = (".yaml", ".yml", ".json", ".tfstate", ".yaml.in", ".yml.in", *TEMPLATE_SUFFIXES)
_PAGE_TEMPLATES = tuple(f".md{suffix}" for suffix in TEMPLATE_SUFFIXES)
_TERRAFORM_SUFFIXES = (".tf", ".tf.json", ".tofu", ".tofu.json", "terragrunt.hcl", "terragrunt.hcl.json")


@dataclass(slots=True)
class Inventory:
    plans: list[Plan] = field(default_factory=list)
    strays: set[str] = field(default_factory=set)  # below a Kustomize root, and included by nothing
    included: set[str] = field(default_factory=set)
    charts: set[str] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)


def take_inventory(scope: Scope, module_of: Callable[[str], str | None]) -> Inventory:
    """`module_of` gives the local module that a Terragrunt unit runs."""
    kustomizations = find_kustomizations(scope)
    charts = helm.find_charts(scope, kustomizations.included)
    inventory = Inventory([*kustomizations.plans, *charts.plans], set(), kustomizations.included, charts.folders)
    parameterised = folders_with_parameters(scope)
    for path in scope.files:
        if path in kustomizations.included or (charts.folders and charts.owns(path)):
            continue
        if may_be_manifest(path) or may_be_loose(path) or path in scope.named:
            has_parameters = parameterised and folder_of(path) in parameterised
            inventory.plans += with_parameters(scope, path) if has_parameters else [Plan(Tool.FILE, path)]
            if path not in scope.named and enclosing(folder_of(path), kustomizations.folders):
                inventory.strays.add(path)
    inventory.plans = _without_linked(scope.tree, inventory.plans)
    if any(map(is_terraform, scope.files)):
        from connguard.units.deploy_time.terraform_plans import with_runs

        for found in _terraform(scope, module_of):
            if isinstance(found, Plan):
                inventory.plans.append(found)
            else:
                inventory.findings.append(found)
        inventory.plans = with_runs(scope, inventory.plans)
    inventory.plans = beside_lesser_twins(scope.tree, with_fillings(scope, with_releases(scope, inventory.plans)))
    inventory.plans = [*with_stages(scope, inventory.plans), *inline_manifests(scope)]
    return inventory


def _without_linked(tree: Tree, plans: list[Plan]) -> list[Plan]:
    """A file that the folders of environments link to is their base."""
    files = [plan for plan in plans if plan.tool is Tool.FILE]
    bases = {plan.path: plan for plan in files if not plan.environment}
    linked = set()
    for plan in (plan for plan in files if plan.environment and bases):
        base = join(folder_of(folder_of(plan.path)), plan.path.rpartition("/")[2])
        with suppress(UnreadableError):
            if base in bases and tree.read_bytes(base) == tree.read_bytes(plan.path):
                linked.add(bases[base])
    return [plan for plan in plans if plan not in linked] if linked else plans


def may_be_manifest(path: str) -> bool:
    name = path.lower()
    return (name.endswith(_MANIFEST_SUFFIXES) and not name.endswith(_PAGE_TEMPLATES)) or path == STANDARD_INPUT


def is_terraform(path: str) -> bool:
    return path.lower().endswith(_TERRAFORM_SUFFIXES)


def _terraform(scope: Scope, module_of: Callable[[str], str | None]) -> Iterator[Plan | Finding]:
    from connguard.units.find.terraform import UNIT_FILES, find_roots

    units = [folder for folder, names in scope.folders.items() if any(name in UNIT_FILES for name in names)]
    yield from (Plan(Tool.TERRAGRUNT, folder) for folder in units)
    deployed = {*units, *filter(None, map(module_of, units))}
    yield from find_roots(scope, deployed)
