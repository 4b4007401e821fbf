"""Workloads that keep running."""

from collections.abc import Iterator

from connguard.adapters.kubernetes import surge
from connguard.adapters.kubernetes.defaults import setting
from connguard.adapters.kubernetes.pods import workload
from connguard.adapters.manifest import Manifest
from connguard.formats.shapes import spelled
from connguard.model import ranges
from connguard.model.facts import Scale, Workload, no_surge
from connguard.model.ranges import Role


def deployment(manifest: Manifest) -> Iterator[Workload]:
    spec = manifest.spec
    template = spec.child("template")
    rollout = surge.by_strategy(spelled(spec, "strategy"), template)
    yield workload(manifest, template, setting(spec, "replicas"), rollout)


def replica_set(manifest: Manifest) -> Iterator[Workload]:
    yield workload(manifest, manifest.spec.child("template"), setting(manifest.spec, "replicas"))


def daemon_set(manifest: Manifest) -> Iterator[Workload]:
    most = spelled(manifest.spec, "updateStrategy", "rollingUpdate", "maxSurge")
    added = surge.max_surge(most) if most.present else no_surge
    yield workload(manifest, manifest.spec.child("template"), Scale.PER_NODE, added)


def pod(manifest: Manifest) -> Iterator[Workload]:
    yield workload(manifest, manifest.body, ranges.written(1, "pod", manifest.source).playing(Role.GIVEN))


def of_other_kind(manifest: Manifest) -> Iterator[Workload]:
    """Some operator's resource with a pod template."""
    replicas, why = manifest.spec.child("replicas"), f"how a {manifest.kind} scales and rolls out is not modelled"
    instances = replicas.count("replicas", ranges.unknown("instances", why, manifest.source))
    added = ranges.unknown("rollout", why, manifest.source, at_least=0)
    yield workload(manifest, manifest.spec.child("template"), instances, lambda _: added)
