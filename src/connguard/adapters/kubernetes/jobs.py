"""Workloads that run to completion."""

import re
from collections.abc import Iterator
from dataclasses import replace

from connguard.adapters.kubernetes.defaults import setting
from connguard.adapters.kubernetes.pods import workload
from connguard.adapters.manifest import Manifest
from connguard.adapters.platforms.schedules import overlapping_runs
from connguard.adapters.rollouts import doubling
from connguard.model import ranges
from connguard.model.facts import Surge, Workload, no_surge
from connguard.model.ranges import INFINITE, Range, Role
from connguard.model.source import Origin
from connguard.model.values import Value


def job(manifest: Manifest) -> Iterator[Workload]:
    yield _job(manifest, manifest.spec.child("template"), _pods(manifest.spec))


def cron_job(manifest: Manifest) -> Iterator[Workload]:
    spec = manifest.spec.get("jobTemplate", "spec")
    policy = manifest.spec.child("concurrencyPolicy")
    overlap = no_surge if policy.text() == "Forbid" else doubling(_further_runs(manifest.spec, spec))
    yield _job(manifest, spec.child("template"), _suspended(manifest.spec) or _pods(spec), overlap)


def scaled_job(manifest: Manifest) -> Iterator[Workload]:
    spec = manifest.spec
    jobs = setting(spec, "maxReplicaCount", "KEDA")
    if not spec.child("maxReplicaCount").present and spec.child("minReplicaCount").present:
        jobs += spec.child("minReplicaCount").count("minReplicaCount")
    if factor := _past_the_maximum(spec.child("scalingStrategy")):
        jobs *= factor
    pods = _pods(spec.child("jobTargetRef"))
    yield _job(manifest, spec.get("jobTargetRef", "template"), jobs if pods.ends == (1, 1) else jobs * pods)


def _job(manifest: Manifest, template: Value, pods: Range, surge: Surge = no_surge) -> Workload:
    return replace(workload(manifest, template, pods, surge), is_job=True)


def _further_runs(cron: Value, job: Value) -> Range:
    """A deadline says how long a run may last, but not that it does."""
    policy, deadline = cron.child("concurrencyPolicy"), job.child("activeDeadlineSeconds")
    second_run = ranges.assumed(1, "concurrencyPolicy", "at most two runs of a CronJob overlap", policy.source)
    if policy.text() == "Replace" or not deadline.present:
        return second_run
    runs = overlapping_runs(deadline.count("activeDeadlineSeconds"), cron.child("schedule"))
    if runs.high <= 2:
        return second_run
    why = f"its deadline lets {runs} runs overlap, which concurrencyPolicy: Forbid would prevent"
    return Range(1, runs.high - 1, Origin.UNKNOWN, "overlapping runs", deadline.source, why)


def _past_the_maximum(strategy: Value) -> Range | None:
    """KEDA's custom strategy subtracts only this fraction of the running jobs before it starts more."""
    fraction = strategy.child("customScalingRunningJobPercentage")
    if strategy.child("strategy").text() != "custom" or not fraction.present or fraction.spelling() in ("1", "1.0"):
        return None
    why = "a custom scaling strategy can pass maxReplicaCount"
    tenths = re.fullmatch(r"0?\.(\d)\d*", fraction.spelling())
    most = -(-10 // int(tenths[1])) if tenths and int(tenths[1]) else INFINITE
    return Range(1, most, Origin.UNKNOWN, "customScalingRunningJobPercentage", fraction.source, why)


def _pods(spec: Value) -> Range:
    bounds = [setting(spec, "parallelism")]
    if (completions := spec.child("completions")).present:
        bounds.insert(0, completions.count("completions"))
    return _suspended(spec) or ranges.smallest(bounds)


def _suspended(spec: Value) -> Range | None:
    suspend = spec.child("suspend")
    return ranges.written(0, "suspend", suspend.source).playing(Role.GIVEN) if suspend.flag() else None
