"""Application Auto Scaling, where it raises an ECS service's count."""

from collections.abc import Iterator

from connguard.adapters.platforms import ecs, minimum
from connguard.adapters.platforms.text import fields, is_known
from connguard.adapters.terraform.references import ignores, referenced
from connguard.model import ranges
from connguard.model.address import Address
from connguard.model.facts import Fact, Scaler
from connguard.model.ranges import Range
from connguard.model.values import Value
from connguard.terraform.interface import Resource, Root

_SERVICE = "aws_ecs_service"


def target(resource: Resource, root: Root) -> Iterator[Fact]:
    label = "max_capacity"
    most = resource.body.child(label).count(label)
    if ignores(resource, label) and not root.resources("aws_appautoscaling_scheduled_action"):
        why = f"{label} is under ignore_changes, and no scheduled action is in sight"
        most = ranges.unknown(label, why, most.source, most.low)
    yield from _scaler(resource, root, most, minimum(resource.body.child("min_capacity"), "min_capacity"))


def scheduled_action(resource: Resource, root: Root) -> Iterator[Fact]:
    action = resource.body.child("scalable_target_action")
    limits = [action.get(label).count(label) for label in ("min_capacity", "max_capacity") if action.get(label).present]
    if limits:
        yield from _scaler(resource, root, ranges.largest(limits))


def policy(resource: Resource, root: Root) -> Iterator[Fact]:
    label = "max_capacity_breach_behavior"
    behaviour = resource.body.get("predictive_scaling_policy_configuration", label)
    if behaviour.present and behaviour.text() != "HonorMaxCapacity":
        why = "predictive scaling may raise the maximum"
        yield from _scaler(resource, root, ranges.unknown(label, why, behaviour.source))


def _scaler(resource: Resource, root: Root, maximum: Range, fewest: Range | None = None) -> Iterator[Fact]:
    # CloudFormation's policies name only their target.
    named = referenced(resource.body.child("scaling_target_id"), root, "aws_appautoscaling_target")
    body = named[0].body if named else resource.body
    namespace = body.child("service_namespace").text() or body.child("scalable_dimension").text() or "ecs"
    if namespace.startswith("ecs"):
        targets = _services(body.child("resource_id"), root)
        if len(targets) > 1:
            why = "which service it scales is not known"
            maximum, fewest = ranges.undecided((ranges.ZERO, maximum), maximum.label, why, maximum.source), None
        is_additional = resource.type != "aws_appautoscaling_target"
        for each in targets:
            yield Scaler(resource.id, resource.source, (each,), maximum, fewest=fewest, is_additional=is_additional)


def _services(resource_id: Value, root: Root) -> tuple[Address, ...]:
    """From "service/CLUSTER/SERVICE". Several are alternatives."""
    *path, name = fields(resource_id.spelling(), "/")
    services = referenced(resource_id, root, _SERVICE)
    # A known name outranks a reference, which may have given only the cluster or a prefix.
    services = [each for each in services if not is_known(name) or each.body.child("name").text() in (name, None)]
    if services:
        return tuple(each.at() for each in (services[:1] if is_known(name) else services))
    return (ecs.service_named(name or "${?}", path[-1] if len(path) > 1 else ""),)
