"""OpenShift's DeploymentConfig and Template."""

from collections.abc import Iterator
from dataclasses import replace

from connguard.adapters.dispatch import read_manifest
from connguard.adapters.kubernetes import surge
from connguard.adapters.kubernetes.defaults import setting
from connguard.adapters.kubernetes.pods import workload
from connguard.adapters.manifest import Manifest
from connguard.formats.openshift import PARAMETER, objects_of
from connguard.model.containers import Container
from connguard.model.facts import Fact, Workload
from connguard.model.values import Value


def deployment_config(manifest: Manifest) -> Iterator[Workload]:
    spec = manifest.spec
    pods = spec.child("template")
    rollout = surge.by_strategy(spec.child("strategy"), pods, "rollingParams")
    found = workload(manifest, pods, setting(spec, "replicas"), rollout)
    yield replace(found, containers=tuple(_triggered(container, spec) for container in found.containers))


def _triggered(container: Container, spec: Value) -> Container:
    """A trigger fills in an image that is left blank."""
    for change in (trigger.get("imageChangeParams") for trigger in spec.child("triggers").elements()):
        names = [name.spelling() for name in change.get("containerNames").elements()]
        if container.name in names and not container.image.spelling().strip():
            return replace(container, image=change.get("from", "name"))
    return container


def template(manifest: Manifest) -> Iterator[Fact]:
    for document, filled in objects_of(manifest.body):
        # A pipeline passes its own names, so two templates with one default need not deploy the same thing.
        is_named = not PARAMETER.search(document.get("metadata", "name").spelling())
        for fact in read_manifest(filled, manifest.namespace):
            yield replace(fact, identity=None) if isinstance(fact, Workload) and not is_named else fact
