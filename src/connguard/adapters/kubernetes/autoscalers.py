"""Objects that change how many pods another one runs."""

from collections.abc import Iterator

from connguard.adapters.kubernetes import KINDS
from connguard.adapters.kubernetes.defaults import setting
from connguard.adapters.kubernetes.platforms import with_containers
from connguard.adapters.kubernetes.surge import second_set
from connguard.adapters.manifest import Manifest
from connguard.adapters.platforms import minimum
from connguard.catalog.sizes import Sort, sort_of
from connguard.model import ranges
from connguard.model.address import Address
from connguard.model.facts import Scaler, Surge, Unread
from connguard.model.ranges import ZERO
from connguard.model.values import Value, keyed_leaves


def target(manifest: Manifest, reference: Value) -> tuple[Address, ...]:
    kind = reference.child("kind").text() or "Deployment"
    kind = next((known for known in KINDS if known.lower() == kind), kind)  # the API server takes either
    name = reference.child("name").otherwise(reference.child("deploymentName")).spelling()
    return (Address(kind, name, manifest.namespace),) if name else ()


def horizontal_pod_autoscaler(manifest: Manifest) -> Iterator[Scaler]:
    maximum = manifest.spec.child("maxReplicas").count("maxReplicas")
    fewest = minimum(manifest.spec.child("minReplicas"), "minReplicas")
    scaled = target(manifest, manifest.spec.child("scaleTargetRef"))
    yield Scaler(manifest.id, manifest.source, scaled, maximum, fewest=fewest)


def scaled_object(manifest: Manifest) -> Iterator[Scaler]:
    spec = manifest.spec
    pinned = {
        "fallback.replicas": spec.get("fallback", "replicas"),
        "paused-replicas": manifest.body.get("metadata", "annotations", "autoscaling.keda.sh/paused-replicas"),
    }
    counts = [value.count(label) for label, value in pinned.items() if value.present]
    maximum = ranges.largest((*counts, setting(spec, "maxReplicaCount", "KEDA")))
    fewest = minimum(spec.child("minReplicaCount"), "minReplicaCount")
    yield Scaler(manifest.id, manifest.source, target(manifest, spec.child("scaleTargetRef")), maximum, fewest=fewest)


def of_other_kind(manifest: Manifest) -> Iterator[Scaler | Unread]:
    """Some operator's autoscaler. Policies have a `targetRef` too, so that counts only beside a maximum."""
    settings = ((".".join(path), value) for path, value in keyed_leaves(manifest.spec))
    maxima = [value.count(label.rpartition(".")[2]) for label, value in settings if sort_of(label) is Sort.MAXIMUM]
    reference = manifest.spec.child("scaleTargetRef")
    if maxima or reference.present:
        unread = ranges.unknown("instances", f"how a {manifest.kind} scales it is not modelled", manifest.source)
        scaled = target(manifest, reference.otherwise(manifest.spec.child("targetRef")))
        yield Scaler(manifest.id, manifest.source, scaled, ranges.largest(maxima) if maxima else unread)
    yield from with_containers(manifest)


def flagger_canary(manifest: Manifest) -> Iterator[Scaler]:
    """Flagger serves from a clone of the target, and the target itself stays up while that clone rolls."""
    reference = manifest.spec.child("targetRef")
    primary = manifest.spec.get("autoscalerRef", "primaryScalerReplicas", "maxReplicas").count("maxReplicas", ZERO)
    canary = second_set("Flagger canary", reference)

    def with_canary(own: Surge) -> Surge:
        return lambda instances: instances * canary + own(instances)

    yield Scaler(manifest.id, manifest.source, target(manifest, reference), primary, wrap_surge=with_canary)
