"""Hands each Kubernetes object and each Terraform resource to its adapter."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from connguard.adapters import databases, kubernetes, load, qualified, terraform
from connguard.adapters.manifest import Manifest
from connguard.adapters.terraform.state import root_outputs
from connguard.model.containers import Endpoint
from connguard.model.facts import Callers, Fact, Scaler, Unread, Workload
from connguard.model.ranges import ONE
from connguard.model.values import Value
from connguard.terraform.interface import Resource, Root

# By "group/Kind", or by "Kind" for any group. An adapter takes a Manifest.
KINDS = qualified(kubernetes.__name__, kubernetes.KINDS) | qualified(databases.__name__, databases.KINDS)
# By Resource.type. An adapter takes a Resource and its Root.
TYPES = qualified(terraform.__name__, terraform.TYPES) | qualified(databases.__name__, databases.TYPES)


def read_manifest(document: Value, namespace: str = "") -> Iterator[Fact]:
    """`namespace` is that of objects that name none."""
    kind = document.child("kind").spelling()
    if kind.endswith("List"):
        for item in document.child("items").elements():
            yield from read_manifest(item, namespace)
        return
    group = document.child("apiVersion").spelling().rpartition("/")[0]
    if adapter := KINDS.get(f"{group}/{kind}") or KINDS.get(kind) or _by_shape(document.child("spec"), group):
        metadata = document.child("metadata")
        name = metadata.child("name").otherwise(metadata.child("generateName")).spelling()
        yield from load(adapter)(Manifest(document, kind, name, metadata.child("namespace").spelling() or namespace))


def _by_shape(spec: Value, group: str) -> str | None:
    """For a kind that has no adapter of its own."""
    if spec.get("template", "spec").entries().get("containers"):
        return f"{kubernetes.__name__}.workloads:of_other_kind"
    if "." not in group or not spec.entries():
        return None
    is_scaler = "scaleTargetRef" in spec.entries() or "targetRef" in spec.entries()
    return f"{kubernetes.__name__}.{'autoscalers:of_other_kind' if is_scaler else 'platforms:with_containers'}"


def read_root(root: Root) -> Iterator[Fact]:
    from connguard.adapters.terraform import unmodelled

    for resource_type, adapter in TYPES.items():
        for resource in root.resources(resource_type):
            for fact in load(adapter)(resource, root):
                if isinstance(fact, Workload):
                    copies = fact.copies if resource.copies is ONE else fact.copies * resource.copies
                    fact = replace(fact, copies=copies, admissions=partial(_admissions, resource, root))
                yield fact
    yield from unmodelled.platforms(root)
    for call in root.remote_modules():
        yield from unmodelled.scaling_module(call, root)
        yield from unmodelled.task_module(call, root)
        yield Unread(call.id, call.name, "module", call.source, call.body, "its module is not in the repository")
    yield Callers(partial(_other_invokers, root))
    yield from root_outputs(root)
    yield from root.findings()


def _admissions(resource: Resource, root: Root) -> Sequence[Endpoint]:
    from connguard.adapters.terraform.admissions import admissions

    return admissions(resource, root)


def _other_invokers(root: Root, ends_of: Callable[[Value], Iterable[Value]]) -> Iterator[Scaler]:
    from connguard.adapters.terraform.lambda_triggers import other_invokers

    return other_invokers(root, ends_of)
