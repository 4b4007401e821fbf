"""From a value to the resources that it was read from."""

from collections.abc import Mapping
from functools import lru_cache

from connguard.adapters.platforms.text import leaves
from connguard.model.address import RESOURCE
from connguard.model.ranges import Range
from connguard.model.values import Value
from connguard.terraform.interface import Resource, Root


def referenced(value: Value, root: Root, *types: str) -> list[Resource]:
    """The resources of these types behind a value, the one that it names directly first."""
    refs = (ref for leaf in (value, *leaves(value)) for ref in leaf.refs)
    ids = dict.fromkeys(ref.name for ref in refs if ref.kind == RESOURCE)
    indexes = [_by_id(root, type) for type in types] if ids else []
    return [index[id] for id in ids for index in indexes if id in index]


def name_behind(value: Value, root: Root, attributes: Mapping[str, str]) -> Value:
    """For an ARN or id that only AWS or Google knows, the name of its resource. `attributes` hold it, by type."""
    if value.text() is None:
        for resource in referenced(value, root, *attributes):
            return resource.body.child(attributes[resource.type]).otherwise(value)
    return value


def ignores(resource: Resource, *arguments: str) -> bool:
    """Whether Terraform lets something else change one of these arguments."""
    return any(path.rpartition(".")[2] in ("all", *arguments) for path in _ignored(resource))


def drift_of(resource: Resource, count: Range) -> str:
    """For Workload.drifts: why a count only starts at what Terraform says, if it does."""
    is_whole = "spec" in _ignored(resource)  # of a Kubernetes object
    labels = (leaf.label for leaf in count.leaves() if is_whole or ignores(resource, leaf.label))
    return next((f"{label} is under ignore_changes, and no autoscaler is in sight" for label in labels), "")


def _ignored(resource: Resource) -> list[str]:
    return [path.spelling().removesuffix(".0") for path in leaves(resource.body.get("lifecycle", "ignore_changes"))]


@lru_cache(maxsize=256)
def _by_id(root: Root, type: str) -> Mapping[str, Resource]:
    return {resource.id: resource for resource in root.resources(type)}
