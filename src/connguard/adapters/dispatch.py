"""Hands each Kubernetes object and each Terraform resource to its adapter."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import product

from connguard.adapters import databases, kubernetes, load, qualified, terraform
from connguard.adapters.manifest import Manifest
from connguard.catalog import table
from connguard.formats.shapes import checked
from connguard.model.containers import Endpoint
from connguard.model.errors import UnreadableError
from connguard.model.facts import Callers, Fact, Scaler, Unread, Workload
from connguard.model.findings import Finding, unreadable_by
from connguard.model.ranges import ONE, Range
from connguard.model.values import Value
from connguard.terraform.interface import Resource, Root

# By "group/Kind", or by "Kind" for any group. An adapter takes a Manifest.
KINDS = qualified(kubernetes.__name__, kubernetes.KINDS) | qualified(databases.__name__, databases.KINDS)
# By Resource.type. An adapter takes a Resource and its Root.
TYPES = qualified(terraform.__name__, terraform.TYPES) | qualified(databases.__name__, databases.TYPES)
_MENTIONING = {f"{terraform.__name__}.{adapter}": pattern for adapter, pattern in terraform.MENTIONING.items()}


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
        manifest = Manifest(document, kind, name, metadata.child("namespace").spelling() or namespace)
        for fact in load(adapter)(manifest):
            yield fact
            if isinstance(fact, Workload):
                yield from _slips_in(manifest)


def _by_shape(spec: Value, group: str) -> str | None:
    """For a kind that has no adapter of its own."""
    if spec.get("template", "spec").entries().get("containers"):
        return f"{kubernetes.__name__}.workloads:of_other_kind"
    if "." not in group or not spec.entries():
        return None
    is_scaler = "scaleTargetRef" in spec.entries() or "targetRef" in spec.entries()
    return f"{kubernetes.__name__}.{'autoscalers:of_other_kind' if is_scaler else 'platforms:with_containers'}"


def read_root(root: Root) -> Iterator[Fact]:
    from connguard.adapters.terraform import state, unmodelled

    for resource_type, adapter in TYPES.items():
        for resource in root.resources(resource_type, _MENTIONING.get(adapter, "")):
            for fact in load(adapter)(resource, root):
                if isinstance(fact, Workload):
                    _complete(fact, resource, root)
                yield fact
    yield from unmodelled.platforms(root)
    for call in root.remote_modules():
        yield from unmodelled.scaling_module(call, root)
        yield from unmodelled.task_module(call, root)
        yield Unread(call.id, call.name, "module", call.source, call.body, "its module is not in the repository")
    yield Callers(partial(_other_invokers, root))
    yield from state.root_outputs(root)
    yield from root.findings()


def _complete(found: Workload, resource: Resource, root: Root) -> None:
    """With what holds for a resource of any type."""
    from connguard.adapters.terraform.references import drift_of

    found.admissions = partial(_admissions, resource, root)
    if resource.copies is not ONE:
        found.copies *= resource.copies
    if isinstance(found.instances, Range) and not found.is_job:
        found.drifts = found.drifts or drift_of(resource, found.instances)


def _admissions(resource: Resource, root: Root) -> Sequence[Endpoint]:
    from connguard.adapters.terraform.admissions import admissions

    return admissions(resource, root)


def _other_invokers(root: Root, ends_of: Callable[[Value], Iterable[Value]]) -> Iterator[Scaler]:
    from connguard.adapters.terraform.lambda_triggers import other_invokers

    return other_invokers(root, ends_of)


def _slips_in(manifest: Manifest) -> Iterator[Finding]:
    """A wrong shape or a misspelt key that may hide a client."""
    try:
        checked(manifest.body, *_paths_to_settings())
    except UnreadableError as error:
        yield unreadable_by(error, manifest.source.file if manifest.source else manifest.id)


@cache
def _paths_to_settings() -> list[str]:
    shapes = table("kubernetes")["shapes"]
    return [".".join(steps) for steps in product(shapes["pods"], shapes["containers"], shapes["settings"])]
