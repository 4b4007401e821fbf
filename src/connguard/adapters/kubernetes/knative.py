"""Knative Services, and Cloud Run's YAML, which has the same kind and other defaults."""

from collections.abc import Iterator
from dataclasses import replace

from connguard.adapters.kubernetes.defaults import default
from connguard.adapters.kubernetes.pods import workload
from connguard.adapters.manifest import Manifest
from connguard.adapters.platforms import cloud_run
from connguard.formats.secret_names import secret_named
from connguard.model import ranges
from connguard.model.address import KUBERNETES_SECRET
from connguard.model.containers import Container, EnvVar
from connguard.model.facts import Workload
from connguard.model.ranges import INFINITE, Range, Role
from connguard.model.values import Value


def service(manifest: Manifest) -> Iterator[Workload]:
    template = manifest.spec.child("template")
    own, revision = manifest.body.get("metadata", "annotations"), template.get("metadata", "annotations")
    if is_cloud_run := _is_cloud_run(manifest, template):
        instances = cloud_run.annotated_instances(own, revision, manifest.source, manifest.spec.child("traffic"))
    else:
        each, revisions = _max_scale(cloud_run.max_scale(revision)), _revisions(manifest)
        instances = each * revisions if revisions.low > 1 else each
    pods = workload(manifest, template, instances, cloud_run.SURGE)
    pods.requests = cloud_run.requests_at_once(template.get("spec", "containerConcurrency"), "containerConcurrency")
    if own.child("run.googleapis.com/scalingMode").spelling().lower() != "manual":
        pods.fewest = cloud_run.fewest(own, revision)
    yield _on_cloud_run(pods, cloud_run.SERVICE, revision) if is_cloud_run else replace(pods, kind="Knative Service")


def cloud_run_job(manifest: Manifest) -> Iterator[Workload]:
    execution = manifest.spec.child("template")
    spec = execution.child("spec")
    job = workload(
        manifest, spec.child("template"), cloud_run.job_instances(spec.child("taskCount"), spec.child("parallelism"))
    )
    yield _on_cloud_run(replace(job, is_job=True), cloud_run.JOB, execution.get("metadata", "annotations"))


def _is_cloud_run(manifest: Manifest, template: Value) -> bool:
    keys = (
        key
        for holder in (manifest.body, template)
        for field in ("annotations", "labels")
        for key in holder.get("metadata", field).entries()
    )
    return manifest.namespace.isdigit() or any(".googleapis.com/" in key for key in keys)


def _max_scale(maximum: Value) -> Range:
    if maximum.integer() == 0:
        return ranges.written(INFINITE, "max-scale", maximum.source)
    return maximum.count("max-scale", default("max-scale", maximum.source, "Knative"))


def _revisions(manifest: Manifest) -> Range:
    """The maximum applies to each revision that takes traffic."""
    traffic = manifest.spec.child("traffic")
    names = {entry.child("revisionName").spelling() for entry in traffic.elements()}
    return ranges.written(len(names), "revisions with traffic", traffic.source).playing(Role.GIVEN)


def _on_cloud_run(pods: Workload, kind: str, annotations: Value) -> Workload:
    attachments = cloud_run.attachments(annotations.child("run.googleapis.com/cloudsql-instances"))
    return replace(
        pods, kind=kind, attachments=attachments, containers=tuple(map(_from_secret_manager, pods.containers))
    )


def _from_secret_manager(container: Container) -> Container:
    """On Cloud Run, a secretKeyRef names a Secret Manager secret and its version."""
    env = list(container.env)
    for position, entry in enumerate(env):
        if isinstance(entry, EnvVar):
            refs = tuple(secret_named(ref.name) for ref in entry.value.refs if ref.kind == KUBERNETES_SECRET)
            env[position] = entry._replace(value=entry.value.with_refs(refs))
    return replace(container, env=tuple(env))
