"""Workloads that run to completion."""

from collections.abc import Iterator

from connguard.adapters.kubernetes.defaults import setting
from connguard.adapters.kubernetes.pods import workload
from connguard.adapters.manifest import Manifest
from connguard.adapters.rollouts import doubling
from connguard.model import ranges
from connguard.model.facts import Workload, no_surge
from connguard.model.ranges import Range, Role
from connguard.model.values import Value


def job(manifest: Manifest) -> Iterator[Workload]:
    yield workload(manifest, manifest.spec.child("template"), _pods(manifest.spec))


def cron_job(manifest: Manifest) -> Iterator[Workload]:
    spec = manifest.spec.get("jobTemplate", "spec")
    policy = manifest.spec.child("concurrencyPolicy")
    second_run = ranges.assumed(1, "concurrencyPolicy", "at most two runs of a CronJob overlap", policy.source)
    overlap = no_surge if policy.text() == "Forbid" else doubling(second_run)
    yield workload(manifest, spec.child("template"), _suspended(manifest.spec) or _pods(spec), overlap)


def scaled_job(manifest: Manifest) -> Iterator[Workload]:
    spec = manifest.spec
    jobs = setting(spec, "maxReplicaCount", "KEDA")
    if not spec.child("maxReplicaCount").present and spec.child("minReplicaCount").present:
        jobs += spec.child("minReplicaCount").count("minReplicaCount")
    pods = _pods(spec.child("jobTargetRef"))
    yield workload(manifest, spec.get("jobTargetRef", "template"), jobs if pods.ends == (1, 1) else jobs * pods)


def _pods(spec: Value) -> Range:
    bounds = [setting(spec, "parallelism")]
    if (completions := spec.child("completions")).present:
        bounds.insert(0, completions.count("completions"))
    return _suspended(spec) or ranges.smallest(bounds)


def _suspended(spec: Value) -> Range | None:
    suspend = spec.child("suspend")
    return ranges.written(0, "suspend", suspend.source).playing(Role.GIVEN) if suspend.flag() else None
