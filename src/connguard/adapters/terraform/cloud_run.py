"""Cloud Run services (v1 and v2), jobs and worker pools."""

from collections.abc import Iterator
from dataclasses import replace

from connguard.adapters.platforms import cloud_run, minimum
from connguard.adapters.platforms.choices import possible_blocks
from connguard.adapters.platforms.env_entries import listed
from connguard.adapters.terraform.code import code_behind
from connguard.adapters.terraform.secrets import secret_at
from connguard.adapters.terraform.workloads import workload
from connguard.model import ranges
from connguard.model.containers import Container, Endpoint, Mount
from connguard.model.facts import Fact, Workload, no_surge
from connguard.model.ranges import Range
from connguard.model.values import ABSENT, List, Map, Scalar, Value
from connguard.terraform.interface import Resource, Root

_MAXIMUM = "max_instance_count"
_MINIMUM = "min_instance_count"
_REQUESTS = ("max_instance_request_concurrency", "container_concurrency")
_MANUAL = "manual_instance_count"


def service_v1(resource: Resource, root: Root) -> Iterator[Fact]:
    body = resource.body
    revision = body.get("template", "metadata", "annotations")
    service = body.get("metadata", "annotations")
    instances = cloud_run.annotated_instances(service, revision, resource.source, body.child("traffic"))
    found = _workload(resource, root, cloud_run.SERVICE, instances, body.get("template", "spec"))
    found.fewest = cloud_run.fewest(revision, service)
    yield replace(found, attachments=cloud_run.attachments(revision.child("run.googleapis.com/cloudsql-instances")))


def service_v2(resource: Resource, root: Root) -> Iterator[Fact]:
    body = resource.body
    instances = cloud_run.service_instances(
        body.get("template", "scaling", _MAXIMUM),
        body.get("scaling", _MAXIMUM),
        resource.source,
        cloud_run.manual_count(body.get("scaling", "scaling_mode"), body.get("scaling", _MANUAL)),
        body.child("traffic"),
        (_MAXIMUM, _MAXIMUM, _MANUAL),
    )
    found = _workload(resource, root, cloud_run.SERVICE, instances, body.child("template"))
    found.fewest = ranges.largest(
        minimum(each.get("scaling", _MINIMUM), _MINIMUM) for each in (body, body.child("template"))
    )
    regions = body.get("multi_region_settings", "regions")
    if regions.rest():
        found.copies = ranges.unknown("regions", "the list of regions is not known", regions.source)
    elif len(regions.elements()) > 1:
        found.copies = ranges.written(len(regions.elements()), "regions", regions.source)
    yield found


def job(resource: Resource, root: Root) -> Iterator[Fact]:
    execution = resource.body.child("template")
    labels = ("task_count", "parallelism")
    instances = cloud_run.job_instances(execution.get(labels[0]), execution.get(labels[1]), labels)
    yield replace(
        _workload(resource, root, cloud_run.JOB, instances, execution.get("template")), surge=no_surge, is_job=True
    )


def worker_pool(resource: Resource, root: Root) -> Iterator[Fact]:
    scaling = resource.body.child("scaling")
    mode = scaling.get("scaling_mode")
    labels = {"MANUAL": [_MANUAL], "AUTOMATIC": [_MAXIMUM]}.get(mode.spelling() or "MANUAL", [_MANUAL, _MAXIMUM])
    instances = ranges.one_of(scaling.get(label).count(label) for label in labels)
    found = _workload(resource, root, cloud_run.WORKER_POOL, instances, resource.body.child("template"))
    yield replace(found, fewest=minimum(scaling.get(_MINIMUM), _MINIMUM) if _MAXIMUM in labels else None)


def _workload(resource: Resource, root: Root, kind: str, instances: Range, template: Value) -> Workload:
    volumes = possible_blocks(template.get("volumes"))
    definitions = possible_blocks(template.get("containers"))
    containers = tuple(_container(each, List(volumes), root) for each in definitions)
    attachments: tuple[Endpoint, ...] = ()
    for volume in volumes:
        if isinstance(volume, Map):
            attachments += cloud_run.attachments(volume.get("cloud_sql_instance", "instances"))
    requests = (cloud_run.requests_at_once(template.child(key), key) for key in _REQUESTS)
    return replace(
        workload(resource, kind, resource.body.child("name"), instances),
        surge=cloud_run.SURGE,
        containers=containers or (Container(resource.name, resource.source),),
        attachments=attachments,
        requests=next(filter(None, requests), None),
        code=code_behind(List([container.image for container in containers]), root),
    )


def _container(block: Value, volumes: Value, root: Root) -> Container:
    return Container(
        block.child("name").text() or "container",
        block.source,
        block.child("image"),
        tuple(listed(block.child("env"), lambda entry: _value(entry, root))),
        tuple(block.child("command").elements()),
        tuple(block.child("args").elements()),
        tuple(_secret_mounts(block, volumes, root)),
        cpu_limit=block.get("resources", "limits", "cpu"),
    )


def _value(entry: Value, root: Root) -> Value:
    secret = entry.get("value_source", "secret_key_ref", "secret")
    secret = secret.otherwise(entry.get("value_from", "secret_key_ref", "name"))
    return secret_at(secret, root) if secret.present else entry.child("value").otherwise(Scalar("", entry.source))


def _secret_mounts(container: Value, volumes: Value, root: Root) -> Iterator[Mount]:
    paths = {each.get("name").text(): each.get("mount_path") for each in container.child("volume_mounts").elements()}
    for volume in volumes.elements():
        secret = volume.get("secret", "secret").otherwise(volume.get("secret", "secret_name"))
        if secret.present and (path := paths.get(volume.child("name").text(), ABSENT).text()):
            yield Mount(path, secret_at(secret, root))
