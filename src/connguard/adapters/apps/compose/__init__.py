"""Docker Compose and Swarm: each service of the files that are deployed together."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field
from functools import reduce

from connguard.adapters.apps import builds, parts
from connguard.adapters.apps.compose.project import Loader
from connguard.adapters.apps.compose.variables import from_template, in_env_file
from connguard.adapters.apps.deployment import Variables
from connguard.adapters.apps.mounts import mounts_of
from connguard.adapters.platforms import setting
from connguard.adapters.platforms.text import split
from connguard.files.tree import Tree, folder_of, join
from connguard.model import ranges
from connguard.model.address import SERVICE, Address
from connguard.model.containers import Container, EnvFrom, EnvVar, Mount
from connguard.model.facts import Fact, Scale, Service, Surge, Workload, no_surge
from connguard.model.ranges import Range
from connguard.model.records import record
from connguard.model.values import ABSENT, Map, Scalar, Unknown, Value

KIND = "Compose service"


@record
class Stack:
    """What one `docker compose up` or `docker stack deploy` is given."""

    files: tuple[str, ...]
    environment: str = ""
    profiles: set[str] = field(default_factory=set)
    started: set[str] = field(default_factory=set)  # services that are named, and so run whatever their profiles
    env_files: Sequence[str] | None = None  # None: .env beside the first file
    shell: Variables = field(default_factory=dict)
    scales: dict[str, list[Value]] = field(default_factory=dict)
    is_swarm: bool | None = None  # None: no command says


@record
class Project:
    top: Value
    services: Mapping[str, Value]  # those that run
    variables: Variables
    used: set[str]


def load(tree: Tree, stack: Stack, env: Variables) -> Project:
    """Raises UnreadableError."""
    files = [join(folder_of(stack.files[0]), ".env")] if stack.env_files is None else stack.env_files
    variables: dict[str, Value] = {}
    for file in files:
        if tree.is_file(file):
            variables |= in_env_file(tree, file, {**variables, **stack.shell, **env})
        else:
            variables |= from_template(tree, file, Loader(tree, {}).project(stack.files).child("services").entries())
    loader = Loader(tree, variables := {**variables, **stack.shell, **env})
    top = loader.project(stack.files)
    active = {*stack.profiles, *variables.get("COMPOSE_PROFILES", ABSENT).spelling().split(",")}
    running = {
        name: service
        for name, service in top.child("services").entries().items()
        if not (profiles := {each.spelling() for each in service.child("profiles").elements()})
        or active & {*profiles, "*"}
        or name in stack.started
    }
    return Project(top, running, variables, loader.used)


def facts_of(tree: Tree, stack: Stack, env: Variables) -> Iterator[Fact]:
    project, home = load(tree, stack, env), folder_of(stack.files[0])
    needs = [need for service in project.services.values() for need in service.child("depends_on").entries().items()]
    awaited = {name for name, need in needs if need.child("condition").text() == "service_completed_successfully"}
    for name, service in project.services.items():
        count = _count(service, stack.scales.get(name, ()))
        found = parts.workload(stack.files[-1], KIND, name, count, container_of(tree, project, name))
        found.identity, found.namespace = Address(KIND, name, home), f"{home} {stack.environment}"
        found.is_job = name in awaited or service.get("deploy", "mode").spelling().endswith("-job")
        found.surge = no_surge if stack.is_swarm is False else _surge(service.get("deploy", "update_config"))
        _build(tree, found, _build_of(project, service))
        _await_servers(found, project, service)
        yield from _listening(found, project, service)


def _build_of(project: Project, service: Value) -> Value:
    """Its own, or that of another service which builds its image."""
    image = service.child("image").spelling()
    alike = (other for other in project.services.values() if image and other.child("image").spelling() == image)
    return reduce(Value.otherwise, (each.child("build") for each in alike), service.child("build"))


def _await_servers(found: Workload, project: Project, service: Value) -> None:
    """What waits for a database uses it, by settings in its image or in an env file that is not there."""
    (container,) = found.containers
    needed = {name: project.services.get(name, ABSENT) for name in service.child("depends_on").entries()}
    servers = [name for name, one in needed.items() if builds.is_a_server(one.child("image").spelling())]
    stored = [entry.variables for entry in container.env if isinstance(entry, EnvFrom)]
    values = [
        *service.child("environment").entries().values(),
        *(v for each in stored for v in each.entries().values()),
    ]
    is_told = any(name in re.split(r"[^\w.-]+", value.spelling()) for name in servers for value in values)
    if len(servers) == 1 and not is_told and (not found.code or any(each.rest() for each in stored)):
        address = Address(SERVICE, servers[0].lower(), found.namespace)
        container.env += (EnvFrom(Unknown("its settings", "are not in the files", found.source, (address,))),)


def _listening(found: Workload, project: Project, service: Value) -> Iterator[Fact]:
    networks = service.child("networks").entries()
    aliases = [alias for network in networks.values() for alias in network.child("aliases").elements()]
    links = (split(link, ":") for other in project.services.values() for link in other.child("links").elements())
    aliases += (link[-1] for link in links if link and link[0].text() == found.name)
    names = [found.name, *filter(None, (each.text() for each in (service.child("hostname"), *aliases)))]
    yield from parts.listening(found, names)
    # Other projects reach it by the name of its container, or over a network that they share.
    is_shared = any(project.top.get("networks", each, "external").present for each in networks)
    known_as = filter(None, (service.child("container_name").text(), *(names if is_shared else ())))
    yield from (Service(each.lower(), "", found.labels) for each in known_as)


def _count(service: Value, scales: Sequence[Value]) -> Range | Scale:
    if service.get("deploy", "mode").spelling().startswith("global"):
        return Scale.PER_NODE
    if scales:
        return ranges.largest(scale.count("--scale") for scale in scales)
    if service.child("scale").present:
        return service.child("scale").count("scale")
    return setting(service.get("deploy", "replicas"), "replicas", "compose-replicas")


def _surge(update: Value) -> Surge:
    """Only Swarm can start a task before it stops the one that it replaces."""
    order = update.child("order")
    if not order.present or order.text() == "stop-first":
        return no_surge
    at_once = setting(update.child("parallelism"), "parallelism", "swarm-parallelism")

    def surge(count: Range) -> Range:
        started = count if at_once.high == 0 else ranges.smallest((count, at_once))
        return started if order.text() else ranges.one_of((ranges.ZERO, started))

    return surge


def container_of(tree: Tree, project: Project, name: str) -> Container:
    service = project.services[name]
    return Container(
        name,
        service.source,
        service.child("image"),
        tuple(_variables(tree, project, service)),
        parts.words_of(service.child("entrypoint")),
        parts.words_of(service.child("command")),
        tuple(_mounts(tree, project.top, service)),
        cpu_limit=service.get("deploy", "resources", "limits", "cpus").otherwise(service.child("cpus")),
    )


def _variables(tree: Tree, project: Project, service: Value) -> Iterator[EnvVar | EnvFrom]:
    for file in (entry.child("path") for entry in service.child("env_file").elements()):
        if tree.is_file(path := file.spelling()):
            yield EnvFrom(Map(in_env_file(tree, path, project.variables)))
        else:
            name = path or "its env_file"
            unread = Unknown(name, "is not in the repository", file.source, (Address("env file", "outside"),))
            yield EnvFrom(Map(from_template(tree, path, project.services) if path else {}, unlisted=unread))
    for name, value in service.child("environment").entries().items():
        passed_on = project.variables.get(name) or Unknown(name, "is passed on from the deploying shell", value.source)
        yield EnvVar(name, value.otherwise(passed_on))


def _mounts(tree: Tree, top: Value, service: Value) -> Iterator[Mount]:
    for volume in service.child("volumes").entries().values():
        if volume.child("bind").flag():
            yield from mounts_of(tree, volume.child("source").text(), volume.child("target"))
    for entry in service.child("configs").elements():
        name = entry.text() or entry.child("source").spelling()
        config, target = top.get("configs", name), entry.child("target").otherwise(Scalar(f"/{name}", entry.source))
        if config.child("content").present:
            yield Mount(target.spelling(), config.child("content"))
        else:
            yield from mounts_of(tree, config.child("file").text(), target)


def context_of(build: Value) -> str | None:
    return build.entries().get("context", build.child("within")).text()


def _build(tree: Tree, found: Workload, settings: Value) -> None:
    if context := context_of(settings):
        file = parts.file_at(tree, settings.child("dockerfile").otherwise(Scalar("Dockerfile")), context)
        builds.build(tree, found, (context,), file, settings.child("target"))
