"""Resources that run code in ways that are not modelled, and modules that may scale or start what is."""

import re
from collections.abc import Iterator

from connguard import catalog
from connguard.adapters.platforms import ecs
from connguard.adapters.terraform.launch_templates import launched_from
from connguard.adapters.terraform.references import referenced
from connguard.adapters.terraform.workloads import label_of
from connguard.catalog.sizes import Sort, sort_of
from connguard.formats.masked import Mask
from connguard.model import ranges
from connguard.model.facts import Fact, Scaler, Unread
from connguard.model.patterns import regex
from connguard.model.values import List, Map, Value
from connguard.terraform.interface import Resource, Root

_SCALES = regex("scal(?:e|ing)")

_ASSIGNMENT = r"""\b([A-Z][A-Z0-9_]*+)=["']?([^\s"']+)"""
_NAMES_A_SERVICE = regex(r"(?:ecs_)?service(?:_name)?")


def platforms(root: Root) -> Iterator[Unread]:
    in_groups = {found.id for group in root.resources("aws_autoscaling_group") if (found := launched_from(group, root))}
    for type, arguments in catalog.table("unmodelled")["terraform"].items():
        for resource in root.resources(type):
            if resource.id in in_groups or re.search(catalog.table("unmodelled")["gateways"], resource.address):
                continue
            inputs = List([_settings(resource.body.child(argument)) for argument in arguments])
            yield Unread(resource.id, label_of(resource), type, resource.source, inputs, "its platform is not modelled")


def _settings(argument: Value) -> Value:
    """A start-up script counts by the variables that it sets, beside what it refers to."""
    mask = Mask()
    pairs = re.findall(_ASSIGNMENT, mask.hide(argument))
    return List([argument, Map({name: mask.restore(text, argument.source) for name, text in pairs})])


def task_module(call: Resource, root: Root) -> Iterator[Fact]:
    """A module that cannot be read, and is given a task definition and how many tasks to run."""
    if root.resources("aws_ecs_service") and (started := list(_counted_definitions(call.body))):
        from connguard.adapters.terraform.ecs import on_demand

        yield from on_demand(call, List(started), root)


def _counted_definitions(inputs: Value) -> Iterator[Value]:
    entries = inputs.entries()
    if "desired_count" in entries or "task_count" in entries:
        yield from (entries[key] for key in entries if "task_def" in key)
    for inner in entries.values() if isinstance(inputs, Map) else inputs.items if isinstance(inputs, List) else ():
        yield from _counted_definitions(inner)


def scaling_module(call: Resource, root: Root) -> Iterator[Scaler]:
    """A module that cannot be read, is named for scaling, and is given an ECS service."""
    if not _SCALES.search(f"{call.type} {call.name}"):
        return
    inputs = call.body.entries()
    target = [service.at() for service in referenced(call.body, root, "aws_ecs_service")] or [
        ecs.service_named(inputs[key].spelling(), "") for key in inputs if _NAMES_A_SERVICE.fullmatch(key)
    ]
    maxima = [inputs[key].count(key) for key in inputs if sort_of(key) is Sort.MAXIMUM]
    unread = ranges.unknown("instances", f"the module {call.name} scales it and is not in the repository", call.source)
    if target:
        yield Scaler(call.id, call.source, tuple(target), ranges.largest(maxima) if maxima else unread)
