"""ECS services, task definitions and scheduled tasks."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

from connguard.adapters import rollouts
from connguard.adapters.platforms import ecs, minimum, setting
from connguard.adapters.platforms.text import leaves
from connguard.adapters.terraform.code import code_behind
from connguard.adapters.terraform.lambda_triggers import invocations, scheduled_invocations
from connguard.adapters.terraform.references import ignores, name_behind, referenced
from connguard.adapters.terraform.resource_names import referent
from connguard.adapters.terraform.secrets import secret_at
from connguard.adapters.terraform.workloads import label_of, workload
from connguard.catalog import table
from connguard.formats.shapes import spelled
from connguard.model import ranges
from connguard.model.address import Address
from connguard.model.facts import Fact, Scale, Workload
from connguard.model.values import ABSENT, List, Unknown, Value, alternatives
from connguard.terraform.decoding import decode_json
from connguard.terraform.interface import Resource, Root

_DEFINITION = "aws_ecs_task_definition"
_ANY_TASK = "*"  # a service runs a definition that is not known
_CLUSTER_NAMES = {"aws_ecs_cluster": "name", "data.aws_ecs_cluster": "cluster_name"}


def service(resource: Resource, root: Root) -> Iterator[Fact]:
    body = resource.body
    cluster = name_behind(body.child("cluster"), root, _CLUSTER_NAMES)
    scope = ecs.service_named("", cluster.spelling()).scope
    found = workload(resource, ecs.SERVICE, body.child("name"), Scale.PER_NODE, scope)
    if cluster.present and not scope:
        found.identity = None
    strategy = body.child("scheduling_strategy")
    if strategy.text() != "DAEMON":
        found.instances = setting(spelled(body, "desired_count"), "desired_count", "ecs-desired-count")
        if strategy.present and strategy.text() is None:
            daemon = ranges.unknown("tasks", "scheduling_strategy is not known and may be DAEMON", strategy.source)
            found.instances = ranges.one_of((found.instances, daemon))
        found.surge = ecs.surge(
            body.child("deployment_maximum_percent"),
            body.get("deployment_configuration", "strategy"),
            body.get("deployment_controller", "type"),
        )
    definition = body.child("task_definition").otherwise(_task_set_definition(resource, root))
    found = _running(found, definition, root)
    for first in referenced(definition, root, _DEFINITION)[:1]:
        if ignores(resource, "task_definition") or ignores(first, "container_definitions"):
            found.template = (ecs.registered(first.body.child("family").spelling()), *found.template)
    yield found


def express_service(resource: Resource, root: Root) -> Iterator[Fact]:
    body = resource.body
    instances = body.get("scaling_target", "max_task_count").count("max_task_count")
    yield replace(
        workload(resource, ecs.SERVICE, body.child("service_name"), instances),
        fewest=minimum(body.get("scaling_target", "min_task_count"), "min_task_count"),
        surge=rollouts.doubling(ranges.default(1, "canary deployment", "ECS Express", resource.source)),
        containers=tuple(
            ecs.container(each, partial(secret_at, root=root)) for each in body.child("primary_container").elements()
        ),
    )


def task_definition(resource: Resource, root: Root) -> Iterator[Fact]:
    family = resource.body.child("family")
    addresses = (resource.at(), ecs.family(family.spelling())) if family.present else (resource.at(),)
    task = Workload(
        resource.id, family.text() or label_of(resource), ecs.TASK, resource.source, ecs.unscheduled_tasks(family)
    )
    if root.resources("aws_ecs_service") and not _may_be_started(resource, root):
        task.instances = ecs.run_by_hand(task)
    yield from ecs.task_definition(task, addresses, _definitions(resource), partial(secret_at, root=root))


def _may_be_started(definition: Resource, root: Root) -> bool:
    names = _named_by_starters(root)
    return definition.id in names or definition.body.child("family").spelling() in names or _ANY_TASK in names


@lru_cache(maxsize=16)
def _named_by_starters(root: Root) -> set[str]:
    """The ids and words in whatever could start a task, or tell a program which to start."""
    values = [call.body for call in root.remote_modules()]
    for type, arguments in table("platforms")["ecs-starters"]["arguments"].items():
        values += (each.body.child(argument) for each in root.resources(type) for argument in arguments)
    found = list(leaves(List(values)))
    names = {ref.name for leaf in found for ref in leaf.refs}
    names.update(word for leaf in found for word in re.findall(r"[\w-]+", leaf.spelling()))
    services = (each.body.child("task_definition") for each in root.resources("aws_ecs_service"))
    return names | {_ANY_TASK for each in services if isinstance(each, Unknown) and not each.refs}


def event_target(resource: Resource, root: Root) -> Iterator[Fact]:
    name = resource.body.child("rule")
    rule = referent(name, root, "aws_cloudwatch_event_rule", "name")
    unseen = Unknown("its rule", "is not in sight", name.source) if name.present else ABSENT
    yield from _started(resource, resource.body, "ecs_target", rule.body if rule else unseen, root)


def schedule(resource: Resource, root: Root) -> Iterator[Fact]:
    yield from _started(resource, resource.body.child("target"), "ecs_parameters", resource.body, root)


def workflow(resource: Resource, root: Root) -> Iterator[Fact]:
    yield from invocations(resource, resource.body.child("definition"), root)
    yield from other_starter(resource, root)


def other_starter(resource: Resource, root: Root) -> Iterator[Fact]:
    """A state machine or pipe that runs a service's definition. One that no service runs counts by itself."""
    started = List([resource.body.child(argument) for argument in ("definition", "target_parameters")])
    yield from on_demand(resource, started, root)


def on_demand(resource: Resource, started: Value, root: Root) -> Iterator[Fact]:
    """Tasks in unknown number, for each definition that `started` refers to and that a service runs too."""
    shared = _run_by_services(root)
    for definition in referenced(started, root, _DEFINITION) if shared else ():
        if definition.id in shared:
            tasks = ranges.unknown("tasks", f"{resource.type} starts them on demand", resource.source)
            found = Workload(
                f"{definition.id}+{resource.address}", label_of(resource), ecs.TASK, resource.source, tasks
            )
            yield replace(found, template=(definition.at(),), is_job=True)


@lru_cache(maxsize=16)
def _run_by_services(root: Root) -> set[str]:
    named = List([each.body.child("task_definition") for each in root.resources("aws_ecs_service")])
    return {definition.id for definition in referenced(named, root, _DEFINITION)}


def _started(resource: Resource, target: Value, block: str, rule: Value, root: Root) -> Iterator[Fact]:
    """What an EventBridge rule or schedule starts: tasks, or a function."""
    is_off = rule.child("state").text() == "DISABLED" or rule.child("is_enabled").flag() is False
    schedule = rule.child("schedule_expression")
    if not is_off and schedule.spelling() and not rule.child("event_pattern").present:
        yield from scheduled_invocations(resource, target.get("arn"), schedule, root)
    elif not is_off:
        yield from invocations(resource, target.get("arn"), root)
    for parameters in target.get(block).elements():
        tasks = setting(parameters.child("task_count"), "task_count", "ecs-task-count")
        if is_off:
            tasks = ranges.written(0, "state", rule.child("state").otherwise(rule.child("is_enabled")).source)
        elif isinstance(rule, Unknown):
            tasks *= ranges.unknown("runs", f"{rule.reason}, and may start a run for every event", resource.source)
        elif rule.child("event_pattern").present:
            tasks *= ranges.unknown("runs", "every matching event starts another run", resource.source)
        found = Workload(resource.id, label_of(resource), "scheduled ECS task", resource.source, tasks, is_job=True)
        found.surge = rollouts.second_run(resource.source)
        yield _running(found, parameters.child("task_definition_arn"), root)


def _running(found: Workload, reference: Value, root: Root) -> Workload:
    """Points a workload at its task definition, by reference or else by family."""
    definitions = referenced(reference, root, _DEFINITION)
    if not definitions:
        reference = name_behind(reference, root, {f"data.{_DEFINITION}": "task_definition"})
        definitions = referenced(reference, root, _DEFINITION)
    if not definitions:
        return replace(found, template=(ecs.family(reference.spelling()),))
    if len(alternatives(reference)) > 1:  # the others are left to count by themselves
        definitions = definitions[:1]
    template: tuple[Address, ...] = tuple(definition.at() for definition in definitions)
    return replace(found, template=template, code=code_behind(definitions[0].body.child("container_definitions"), root))


def _definitions(resource: Resource) -> Value:
    return decode_json(resource.body.child("container_definitions"))


def _task_set_definition(service: Resource, root: Root) -> Value:
    """Under an external controller, a task set names the definition."""
    if not service.body.child("task_definition").present:
        for task_set in root.resources("aws_ecs_task_set"):
            if any(ref.name == service.id for ref in task_set.body.child("service").refs):
                return task_set.body.child("task_definition")
    return ABSENT
