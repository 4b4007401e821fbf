"""A Render blueprint: services, databases with their replicas and pooler, and groups of variables."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from connguard.adapters.apps import builds, parts
from connguard.adapters.apps.deployment import Deployment, Standing, Variables
from connguard.adapters.apps.plans import address_of, database_on
from connguard.adapters.platforms import setting
from connguard.catalog.environments import canonical
from connguard.files.tree import Tree, folder_of
from connguard.formats import shapes, yaml
from connguard.model import ranges
from connguard.model.containers import Container, Endpoint, EnvFrom, EnvVar
from connguard.model.facts import Fact, Pooler, Route, Workload
from connguard.model.ranges import Range
from connguard.model.values import Unknown, Value

SERVICE = "Render service"
_POOLED = "connectionPoolString"


class _Blueprint(NamedTuple):
    tree: Tree
    path: str
    groups: Mapping[str, Value]
    repositories: set[str]  # that its services are built from


def find(tree: Tree, path: str) -> Iterator[Deployment]:
    top = shapes.checked(tree.parsed(path, yaml.document), *parts.facts_about("render")["shapes"])
    sections: dict[str, list[Value]] = {"": [top, top.child("ungrouped")]}
    for project in top.child("projects").elements():
        for environment in project.child("environments").elements():
            sections.setdefault(canonical(environment.child("name").spelling().lower()), []).append(environment)
    everything = [section for each in sections.values() for section in each]
    groups = {group.child("name").spelling(): group for group in _listed(everything, "envVarGroups")}
    blueprint = _Blueprint(
        tree, path, groups, {one.child("repo").spelling() for one in _listed(everything, "services")}
    )
    standing = Standing.LIKELY if _listed(everything, "databases") else Standing.CERTAIN
    for name, own in sections.items():
        yield Deployment("Render", path, partial(_facts, blueprint, own), name, name, standing)


def _listed(sections: Sequence[Value], key: str) -> list[Value]:
    return [entry for section in sections for entry in section.child(key).elements()]


def _facts(blueprint: _Blueprint, sections: Sequence[Value], env: Variables) -> Iterator[Fact]:
    for database in _listed(sections, "databases"):
        yield from _database(blueprint.path, database)
    for service in _listed(sections, "services"):
        kinds = (service.child(key).spelling() for key in ("type", "runtime", "env"))
        if set(kinds).isdisjoint(parts.facts_about("render")["without_code"]):
            found = _service(blueprint, service)
            yield from parts.listening(found, [found.name])


def _database(path: str, entry: Value) -> Iterator[Fact]:
    name, plan = entry.child("name").spelling(), entry.child("plan")
    machine = database_plan(plan)
    yield (primary := database_on(machine, path, name, "postgres", plan.source))
    for replica in (each.child("name") for each in entry.child("readReplicas").elements()):
        yield replace(
            database_on(machine, path, replica.spelling(), "postgres", replica.source), primary=primary.addresses
        )
    if (pooler := entry.child("connectionPool")).text() == "pgbouncer":
        cap = ranges.unknown("server_connections", "Render sets the size of its PgBouncer", pooler.source)
        route = Route(Endpoint("its database", pooler.source, addresses=primary.addresses), cap=lambda logins: cap)
        addresses = (address_of(path, f"{name}/{_POOLED}"),)
        yield Pooler(
            f"{primary.id}-pool", f"{name}-pool", pooler.source, (route,), mode="transaction", addresses=addresses
        )


def _service(blueprint: _Blueprint, service: Value) -> Workload:
    tree, path, name, kind = blueprint.tree, blueprint.path, service.child("name"), service.child("type").spelling()
    start = service.child("startCommand").otherwise(service.child("dockerCommand"))
    injected = web_concurrency(service.child("plan"), start) if kind in ("web", "pserv") else ()
    variables = (*injected, *_variables(blueprint, service.child("envVars")))
    container = Container(name.spelling(), name.source, service.get("image", "url"), variables, parts.in_a_shell(start))
    instances = setting(service.child("numInstances"), "numInstances", "render-instances")
    found = parts.workload(path, SERVICE, name.spelling(), instances, container)
    scaling = service.child("scaling")
    ends = scaling.child("minInstances").count("minInstances"), scaling.child("maxInstances").count("maxInstances")
    size(found, kind == "cron", service.child("disk").present, ends if scaling.present else None)
    if not container.image.present and (len(blueprint.repositories) == 1 or not service.child("repo").present):
        top = tree.repository_of(path)
        homes = (*parts.folder_at(tree, top, service.child("rootDir")), folder_of(path))
        code = homes[:1] if service.child("rootDir").present else homes[-1:]
        file: str | None = ""
        if "docker" in (service.child("runtime").text(), service.child("env").text()):
            file = parts.file_at(tree, service.child("dockerfilePath"), *homes, top)
            code = parts.folder_at(tree, code[0], service.child("dockerContext"))
        builds.build(tree, found, code, file)
    return found


def _variables(blueprint: _Blueprint, entries: Value) -> Iterator[EnvVar | EnvFrom]:
    """The service's own come last, and so beat a group's."""
    for name in (entry.child("fromGroup") for entry in entries.elements() if entry.child("fromGroup").present):
        if group := blueprint.groups.get(name.spelling()):
            yield from _named(blueprint.path, group.child("envVars"))
        else:
            yield parts.set_elsewhere(name.source)
    yield from _named(blueprint.path, entries) if entries.elements() else [parts.set_elsewhere(entries.source)]


def _named(path: str, entries: Value) -> Iterator[EnvVar]:
    for entry in (entry for entry in entries.elements() if entry.child("key").text()):
        name, database, service = entry.child("key").spelling(), entry.child("fromDatabase"), entry.child("fromService")
        if database.present:
            suffix = f"/{_POOLED}" if database.child("property").text() == _POOLED else ""
            address = address_of(path, database.child("name").spelling() + suffix)
            yield EnvVar(name, Unknown(name, "is set by Render", entry.source, (address,)))
        elif service.child("property").text() in ("host", "hostport"):
            yield EnvVar(name, service.child("name"))
        else:
            yield (
                EnvVar(name, entry.child("value")) if entry.child("value").present else parts.secret(name, entry.source)
            )


def size(found: Workload, is_cron_job: bool, has_disk: bool, scaling: tuple[Range, Range] | None) -> None:
    """Of a workload that has its fixed count. `scaling` is its autoscaler's minimum and maximum."""
    if is_cron_job or has_disk:
        whose = "a cron job" if is_cron_job else "a service with a disk"
        found.instances = ranges.default(1, "instances", whose, found.source).playing(ranges.Role.GIVEN)
        found.is_job = is_cron_job
        return
    # How many new instances start before an old one stops is not documented.
    found.surge = lambda count: ranges.one_of((ranges.smallest((ranges.ONE, count)), count), "rollout")
    if scaling:
        found.fewest, found.instances = scaling


def database_plan(plan: Value) -> str:
    """As catalog/ceilings.toml spells it."""
    return f"render-{re.sub('[ _]', '-', plan.spelling()) or parts.facts_about('render')['default_plan']}"


def web_concurrency(plan: Value, start: Value) -> Iterator[EnvVar]:
    """An older service is given none, and Puma's own file may then start any number of workers."""
    for entry in parts.web_concurrency("Render", plan):
        if re.search("puma|rails", start.spelling()):
            yield EnvVar(entry.name, Unknown(entry.name, "is set by Render on newer services only", plan.source))
        elif re.search(parts.facts_about("procfile")["reads_web_concurrency"], start.spelling()):
            yield entry
