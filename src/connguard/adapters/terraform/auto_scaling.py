"""aws_autoscaling_group, with its launch template, its schedules and its policies."""

import re
from collections.abc import Iterator

from connguard import catalog
from connguard.adapters import rollouts
from connguard.adapters.platforms import machines, minimum
from connguard.adapters.terraform.launch_templates import launched_from
from connguard.adapters.terraform.workloads import workload
from connguard.model import ranges
from connguard.model.address import Address
from connguard.model.containers import Container, EnvFrom
from connguard.model.facts import Fact, Scaler, Surge, no_surge
from connguard.model.values import Unknown, Value
from connguard.terraform.interface import Resource, Root

KIND = "Auto Scaling group"


def group(resource: Resource, root: Root) -> Iterator[Fact]:
    body, launch = resource.body, launched_from(resource, root)
    user_data = launch.body.child("user_data").otherwise(launch.body.child("user_data_base64")) if launch else Value()
    if machines.is_a_node(script := machines.start_script(user_data)):
        return
    most = body.child("max_size").count("max_size")
    found = workload(resource, KIND, body.child("name"), most)
    found.fewest, found.surge = minimum(body.child("min_size"), "min_size"), _surge(body)
    if re.search(catalog.table("unmodelled")["gateways"], resource.address):
        script = Value()
    found.containers = machines.containers_of(found.name, script, resource.source)
    if launch is None:
        unread = Unknown("its launch template", "is not in sight", resource.source, (Address("launch template", ""),))
        found.containers = (Container(found.name, resource.source, env=(EnvFrom(unread),)),)
    weights = [
        each.child("weighted_capacity")
        for each in body.get("mixed_instances_policy", "launch_template", "override").elements()
    ]
    if any(weight.present and weight.integer() != 1 for weight in weights):
        why = "its sizes count units of capacity, and a machine may be worth several"
        found.instances = ranges.undecided([ranges.ONE, most], "max_size", why, most.source)
        found.fewest = ranges.ZERO
    yield found


def _surge(body: Value) -> Surge:
    if (replaces := body.get("update_policy", "auto_scaling_replacing_update", "will_replace")).flag():
        return rollouts.doubling(ranges.written(1, "WillReplace", replaces.source))
    name = "max_healthy_percentage"
    written = body.get("instance_refresh", "preferences", name).otherwise(body.get("instance_maintenance_policy", name))
    if not written.present or written.integer() == -1:
        return no_surge
    extra = ranges.less(written.count(name).as_percentage(), ranges.constant(100))
    # How AWS rounds is not documented, and at 100 it may still launch one machine first.
    return lambda count: ranges.one_of(
        (ranges.percent_down(count, extra), ranges.largest((ranges.ONE, ranges.percent_up(count, extra))))
    )


def _target(name: Value) -> tuple[Address, ...]:
    return (*name.refs, Address(KIND, name.spelling()))


def schedule(resource: Resource, root: Root) -> Iterator[Fact]:
    if (most := resource.body.child("max_size")).present and most.integer() != -1:
        target = _target(resource.body.child("autoscaling_group_name"))
        yield Scaler(resource.id, resource.source, target, most.count("max_size"), is_additional=True)


def policy(resource: Resource, root: Root) -> Iterator[Fact]:
    breach = resource.body.get("predictive_scaling_configuration", "max_capacity_breach_behavior")
    if breach.present and breach.text() != "HonorMaxCapacity":
        unbounded = ranges.unknown("instances", "predictive scaling may pass max_size", breach.source)
        target = _target(resource.body.child("autoscaling_group_name"))
        yield Scaler(resource.id, resource.source, target, unbounded, is_additional=True)
