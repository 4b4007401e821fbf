"""From a unit's Flux and Argo CD objects to the units that they deploy."""

from collections.abc import Callable, Sequence

from connguard.files.tree import Tree
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.findings import unreadable
from connguard.model.values import Value
from connguard.units.plan import Plan
from connguard.units.read.gitops import application_sets, argo, flux
from connguard.units.read.gitops.deployers import Deployer, Outcomes

_READERS = {
    "kustomize.toolkit.fluxcd.io/Kustomization": flux.read_kustomization,
    "helm.toolkit.fluxcd.io/HelmRelease": flux.read_release,
    "argoproj.io/Application": argo.read_application,
    "argoproj.io/ApplicationSet": application_sets.read_application_set,
}


def follow(
    tree: Tree, plan: Plan, documents: Sequence[Value], lookup: Callable[[str, str, str], Value], online: bool
) -> Outcomes:
    for document in documents:
        group = document.child("apiVersion").spelling().partition("/")[0]
        if reader := _READERS.get(f"{group}/{document.child('kind').spelling()}"):
            deployer = Deployer(tree, plan, document, lookup, online)
            try:
                if len(plan.lineage) > limits.MODULE_DEPTH:
                    raise UnreadableError(f"what it deploys nests past the limit of {limits.MODULE_DEPTH} levels")
                yield from reader(deployer)
            except UnreadableError as error:
                yield unreadable(deployer.source.file, error.cause, deployer.source)
