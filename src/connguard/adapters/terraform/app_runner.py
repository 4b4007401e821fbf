"""aws_apprunner_service."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from connguard.adapters import rollouts
from connguard.adapters.platforms import minimum, setting
from connguard.adapters.platforms.env_entries import mapped
from connguard.adapters.terraform.references import referenced
from connguard.adapters.terraform.secrets import secret_at
from connguard.adapters.terraform.workloads import workload
from connguard.model import ranges
from connguard.model.containers import Container
from connguard.model.facts import Fact
from connguard.terraform.interface import Resource, Root


def service(resource: Resource, root: Root) -> Iterator[Fact]:
    body = resource.body
    scaling = body.child("auto_scaling_configuration_arn")
    instances = ranges.unknown("max_size", "its auto scaling configuration is not in sight", resource.source)
    fewest = ranges.ZERO
    for configuration in referenced(scaling, root, "aws_apprunner_auto_scaling_configuration_version")[:1]:
        instances = setting(configuration.body.child("max_size"), "max_size", "app-runner-size")
        fewest = minimum(configuration.body.child("min_size"), "min_size")
    image = body.get("source_configuration", "image_repository")
    code = body.get("source_configuration", "code_repository", "code_configuration", "code_configuration_values")
    settings = image.get("image_configuration").otherwise(code)
    variables = (
        *mapped(settings.get("runtime_environment_variables")),
        *mapped(settings.get("runtime_environment_secrets"), partial(secret_at, root=root)),
    )
    yield replace(
        workload(resource, "App Runner service", body.child("service_name"), instances),
        fewest=fewest,
        surge=rollouts.doubling(ranges.default(1, "second set of instances", "App Runner", resource.source)),
        containers=(Container(resource.name, resource.source, image.get("image_identifier"), variables),),
    )
