"""aws_lambda_function."""

from collections.abc import Iterator
from dataclasses import replace

from connguard.adapters.platforms import aws_lambda
from connguard.adapters.platforms.env_entries import mapped
from connguard.adapters.terraform.code import code_at, code_behind
from connguard.adapters.terraform.workloads import workload
from connguard.model import ranges
from connguard.model.containers import Container
from connguard.model.facts import Fact
from connguard.terraform.interface import Resource, Root


def function(resource: Resource, root: Root) -> Iterator[Fact]:
    body = resource.body
    instances, reserves = aws_lambda.concurrency(body.child("reserved_concurrent_executions"))
    is_managed = bool(body.child("capacity_provider_config").elements())
    if reserves.high > 0 or instances is not reserves:  # a function reserved at 0 never runs
        if is_managed:
            instances = ranges.unknown("instances", "Managed Instances do not follow concurrency", resource.source)
        elif body.child("tenancy_config").elements():
            why = "each tenant keeps its own idle environments"
            instances = ranges.unknown("instances", why, resource.source, max(1, reserves.low))
    variables = tuple(mapped(body.get("environment", "variables")))
    handler = body.child("handler")
    command = (handler,) if handler.present else tuple(body.get("image_config", "command").elements())
    found = workload(resource, aws_lambda.FUNCTION, body.child("function_name"), instances)
    yield replace(
        found,
        containers=(Container(found.name, resource.source, body.child("image_uri"), variables, (), command),),
        code=_code(resource, root),
        is_function=not is_managed,
        reserves=reserves,
        region=_region(resource),
    )


def _region(resource: Resource) -> str:
    """With `${...}` for one that is set but not known."""
    provider = resource.provider(resource.body.child("provider").text() or "aws")
    return resource.body.entries().get("region", provider.child("region")).spelling()


def _code(resource: Resource, root: Root) -> tuple[str, ...]:
    body = resource.body
    return (
        code_at(body.child("filename"), root)
        or code_behind(body.child("s3_key"), root)
        or code_behind(body.child("image_uri"), root)
    )
