"""From a value to the resources that it was read from."""

from collections.abc import Mapping
from functools import lru_cache

from connguard.adapters.platforms.text import leaves
from connguard.model.address import RESOURCE
from connguard.model.values import Value
from connguard.terraform.interface import Resource, Root


def referenced(value: Value, root: Root, *types: str) -> list[Resource]:
    """The resources of these types behind a value, the one that it names directly first."""
    indexes = [index for type in types if (index := _by_id(root, type))]
    if not indexes:
        return []
    refs = (ref for leaf in (value, *leaves(value)) for ref in leaf.refs)
    ids = dict.fromkeys(ref.name for ref in refs if ref.kind == RESOURCE)
    return [index[id] for id in ids for index in indexes if id in index]


def name_behind(value: Value, root: Root, attributes: Mapping[str, str]) -> Value:
    """For an ARN or id that only AWS or Google knows, the name of its resource. `attributes` hold it, by type."""
    if value.text() is None:
        for resource in referenced(value, root, *attributes):
            return resource.body.child(attributes[resource.type]).otherwise(value)
    return value


def ignores(resource: Resource, *arguments: str) -> bool:
    """Whether Terraform lets something else change one of these arguments."""
    ignored = resource.body.get("lifecycle", "ignore_changes")
    return any(each.spelling().rpartition(".")[2] in ("all", *arguments) for each in leaves(ignored))


@lru_cache(maxsize=256)
def _by_id(root: Root, type: str) -> Mapping[str, Resource]:
    return {resource.id: resource for resource in root.resources(type)}
