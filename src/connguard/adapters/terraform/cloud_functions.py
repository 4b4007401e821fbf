"""Cloud Functions of both generations."""

from collections.abc import Iterator
from dataclasses import replace

from connguard.adapters.platforms import cloud_run, minimum
from connguard.adapters.platforms.env_entries import listed, mapped
from connguard.adapters.terraform.code import code_behind
from connguard.adapters.terraform.secrets import secret_at
from connguard.adapters.terraform.workloads import workload
from connguard.model.containers import Container
from connguard.model.facts import Fact, Workload
from connguard.model.ranges import Range
from connguard.model.values import Value
from connguard.terraform.interface import Resource, Root


def first_generation(resource: Resource, root: Root) -> Iterator[Fact]:
    body = resource.body
    instances = cloud_run.maximum(
        body.child("max_instances"), "max_instances", resource.source, "cloud-functions-gen1-instances"
    )
    yield _function(resource, root, instances, body, body.child("source_archive_object"))


def second_generation(resource: Resource, root: Root) -> Iterator[Fact]:
    service = resource.body.child("service_config")
    instances = cloud_run.maximum(service.get("max_instance_count"), "max_instance_count", resource.source)
    archive = resource.body.get("build_config", "source", "storage_source", "object")
    yield _function(resource, root, instances, service, archive)


def _function(resource: Resource, root: Root, instances: Range, settings: Value, archive: Value) -> Workload:
    secrets = listed(
        settings.get("secret_environment_variables"),
        lambda entry: secret_at(entry.child("secret"), root),
        lambda entry: entry.child("key"),
    )
    variables = (*mapped(settings.get("environment_variables")), *secrets)
    requests = settings.get("max_instance_request_concurrency")
    return replace(
        workload(resource, cloud_run.FUNCTION, resource.body.child("name"), instances),
        surge=cloud_run.SURGE,
        containers=(Container(resource.name, resource.source, env=variables),),
        code=code_behind(archive, root),
        fewest=minimum(settings.get("min_instance_count").otherwise(settings.get("min_instances")), "min_instances"),
        is_function=not requests.present or requests.integer() == 1,
    )
