"""ECS: task definitions in the API's own JSON, deployments, and the names that join them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from connguard.adapters import rollouts
from connguard.adapters.platforms import setting
from connguard.adapters.platforms.choices import possible_blocks
from connguard.adapters.platforms.env_entries import Secrets, in_secret, listed
from connguard.adapters.platforms.text import as_unknown, fields, is_known
from connguard.catalog import table
from connguard.model import ranges
from connguard.model.address import Address
from connguard.model.containers import Container, EnvFrom, EnvVar, Stage
from connguard.model.facts import Fact, Surge, Template, Workload
from connguard.model.values import Map, Unknown, Value

SERVICE = "ECS service"
TASK = "ECS task"


def family(reference: str) -> Address:
    """From an ARN, `family:revision` or a bare family."""
    return Address("task definition", fields(fields(reference, "/")[-1], ":")[0])


def registered(family_name: str) -> Address:
    """A family's revision that a pipeline registers from a file, as opposed to the one that Terraform wrote."""
    return Address("registered task definition", family_name)


def service_named(name: str, cluster: str) -> Address:
    """`cluster` is a name or an ARN. One that is not known may be any."""
    cluster = fields(cluster, "/")[-1]
    return Address(SERVICE, name, cluster if is_known(cluster) else "")


def surge(maximum_percent: Value, strategy: Value, controller: Value) -> Surge:
    """Anything but a rolling deployment by ECS itself runs a second full set of tasks."""
    percent = setting(maximum_percent, "deployment_maximum_percent", "ecs-maximum-percent").as_percentage()
    rolling = rollouts.up_to_percent(percent)
    for label, value, usual in (("deployment controller", controller, "ECS"), ("strategy", strategy, "ROLLING")):
        word = (value.text() or "").upper()
        if word == "EXTERNAL":
            why = "an external controller may run any number of task sets"
            return rollouts.doubling(ranges.unknown(label, why, value.source))
        if word and word != usual:
            return rollouts.doubling(ranges.written(1, "blue/green", value.source))
        if value.present and value.text() is None:
            return lambda instances: ranges.one_of((rolling(instances), instances))
    return rolling


def task_definition(
    task: Workload, addresses: tuple[Address, ...], definitions: Value, secrets: Secrets = in_secret
) -> Iterator[Fact]:
    """Its containers, and `task` to count them in case nothing in sight runs it."""
    blocks = possible_blocks(definitions)
    if not any(isinstance(block, Map) for block in blocks):
        return
    found = _containers(blocks, secrets)
    yield Template(addresses, found)
    if re.search(table("platforms")["names"]["run_by_hand"], task.name):
        task.instances = run_by_hand(task)
    yield replace(task, containers=found, unless=addresses, is_job=True)


def run_by_hand(task: Workload) -> ranges.Range:
    return ranges.assumed(1, "tasks", "it is run by hand, one at a time", task.source)


def unscheduled_tasks(definition: Value) -> ranges.Range:
    return ranges.unknown("tasks", "no service or schedule in sight runs this task definition", definition.source)


def _containers(definitions: list[Value], secrets: Secrets) -> tuple[Container, ...]:
    # A container that the others wait for to finish runs before them, as an init container does.
    finish_first = {
        _field(dependency, "containerName").spelling()
        for definition in definitions
        for dependency in _field(definition, "dependsOn").elements()
        if _field(dependency, "condition").text() in ("COMPLETE", "SUCCESS")
    }
    found = [container(definition, secrets) for definition in definitions]
    early = [each for each in found if each.name in finish_first]
    if len(early) == 1:  # two could run side by side
        early[0].stage = Stage.INIT
    return tuple(found)


def container(definition: Value, secrets: Secrets = in_secret) -> Container:
    if not isinstance(definition, Map):
        unread = as_unknown(definition, "a container definition", "is not a map")
        return Container("container", definition.source, unread, (EnvFrom(unread),))
    files = (
        EnvFrom(Unknown("an environment file", "is kept in S3", file.source))
        for file in _field(definition, "environmentFiles").elements()
    )
    return Container(
        _field(definition, "name").spelling(),
        definition.source,
        _field(definition, "image"),
        (
            *files,
            *_variables(_field(definition, "environment"), "value", lambda value: value),
            *_variables(_field(definition, "secrets").otherwise(definition.child("secret")), "valueFrom", secrets),
        ),
        tuple(_field(definition, "entryPoint").elements()),
        tuple(_field(definition, "command").elements()),
    )


def _variables(entries: Value, key: str, read: Secrets) -> Iterator[EnvVar | EnvFrom]:
    return listed(entries, lambda entry: read(_field(entry, key)), lambda entry: _field(entry, "name"))


def _field(block: Value, key: str) -> Value:
    """Terraform accepts these keys in any letter case, and CloudFormation capitalises them."""
    entries = block.entries()
    if key not in entries:
        wanted = key.lower()
        key = next((name for name in entries if name.lower().replace("_", "") == wanted), key)
    return block.child(key)
