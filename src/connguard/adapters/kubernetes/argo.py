"""Argo Rollouts."""

from collections.abc import Iterator
from dataclasses import replace

from connguard.adapters.kubernetes import surge
from connguard.adapters.kubernetes.autoscalers import target
from connguard.adapters.kubernetes.defaults import setting
from connguard.adapters.kubernetes.pods import workload
from connguard.adapters.manifest import Manifest
from connguard.adapters.rollouts import doubling
from connguard.model import ranges
from connguard.model.facts import Effect, Fact, Scaler, Surge
from connguard.model.values import Value


def rollout(manifest: Manifest) -> Iterator[Fact]:
    spec = manifest.spec
    template, reference = spec.child("template"), spec.child("workloadRef")
    if not (template.present or reference.present):
        return  # another project's kind of the same name
    own = workload(manifest, template, setting(spec, "replicas"), _with_experiments(spec.child("strategy"), template))
    yield replace(own, template=target(manifest, reference))
    if (scale_down := reference.child("scaleDown")).text() in ("onsuccess", "progressively"):
        none = ranges.written(0, "scaleDown", scale_down.source)
        yield Scaler(manifest.id, manifest.source, target(manifest, reference), none, Effect.TRIGGERS)


def _with_experiments(strategy: Value, template: Value) -> Surge:
    """An experiment's ReplicaSets run beside the stable one and the canary."""
    own = _surge(strategy, template)
    steps = [step.get("experiment", "templates").elements() for step in strategy.get("canary", "steps").elements()]
    if not any(steps):
        return own
    added = ranges.largest(ranges.total(setting(each, "replicas") for each in step) for step in steps if step)
    return lambda instances: own(instances) + added


def _surge(strategy: Value, template: Value) -> Surge:
    canary = strategy.child("canary")
    if (blue_green := strategy.child("blueGreen")).present:
        return doubling(surge.second_set("blueGreen", blue_green))
    if not (routing := canary.child("trafficRouting")).present:
        return surge.rolling(canary.child("maxSurge"), template)
    steps = [step.get("setCanaryScale", "replicas") for step in canary.child("steps").elements()]
    scaled = [replicas.count("setCanaryScale.replicas") for replicas in steps if replicas.present]
    doubled = doubling(surge.second_set("trafficRouting", routing))
    return lambda instances: ranges.largest((*scaled, doubled(instances)))
