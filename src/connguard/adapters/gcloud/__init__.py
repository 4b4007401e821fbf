"""Cloud Run and Cloud Functions as gcloud deploys them, from scripts, Makefiles and CI pipelines."""

from collections.abc import Iterator, Mapping

from connguard.adapters.gcloud.commands import PROGRAM, deployments
from connguard.adapters.gcloud.workloads import facts_of
from connguard.adapters.platforms.overrides import overridden
from connguard.files.tree import Tree
from connguard.formats import yaml
from connguard.model.facts import Fact
from connguard.model.values import ABSENT, Value
from connguard.scripts.index import running_in
from connguard.scripts.shell.assignments import scope_of


def read(tree: Tree, path: str, env: Mapping[str, Value]) -> Iterator[Fact]:
    build = tree.parsed(path, yaml.document) if path.lower().endswith((".yaml", ".yml", ".json")) else ABSENT
    substitutions = build.child("substitutions").entries().items()
    numbers = {name: overridden(name, each, tree) for name, each in substitutions if each.integer() is not None}
    yield from facts_of(deployments(running_in(tree, path, PROGRAM, scope_of({**numbers, **env}))), tree, path)
