"""Kamal: a container for each role on each of its hosts, and accessories."""

import re
from collections.abc import Iterator, Sequence
from functools import partial, reduce

from connguard.adapters import rollouts
from connguard.adapters.apps import builds, parts
from connguard.adapters.apps.deployment import Deployment, Variables, not_deployed
from connguard.adapters.apps.mounts import mounts_of
from connguard.adapters.platforms.env_entries import mapped
from connguard.adapters.platforms.text import split
from connguard.catalog.environments import canonical
from connguard.files.tree import Tree, folder_of, join
from connguard.formats import branches, placeholders, shapes, yaml
from connguard.model import ranges
from connguard.model.containers import Container, EnvFrom, EnvVar
from connguard.model.facts import Fact, Surge
from connguard.model.patterns import regex
from connguard.model.ranges import Range
from connguard.model.values import ABSENT, List, Map, Scalar, Value, merged

_DESTINATION = regex(r"deploy\.([\w-]+)\.ya?ml", re.IGNORECASE)


def find(tree: Tree, path: str) -> Iterator[Deployment]:
    base, folder = _config(tree, [path], {}), folder_of(path)
    for found in filter(None, map(_DESTINATION.fullmatch, tree.names_in(folder))):
        file = join(folder, found[0])
        yield Deployment("Kamal", file, partial(_facts, tree, [path, file]), canonical(found[1]))
    hosts = [host for role in _roles(base).values() for host in _hosts(role)]
    if hosts and all(host.text() == parts.facts_about("kamal")["template_host"] for host in hosts):
        yield not_deployed("Kamal", path, "its host is still the one in Kamal's template", hosts[0].source)
    elif hosts and not base.child("require_destination").flag():
        yield Deployment("Kamal", path, partial(_facts, tree, [path]))


def _config(tree: Tree, paths: Sequence[str], env: Variables) -> Value:
    layers: list[Value] = []
    for path in paths:
        for found in branches.documents(tree.read(path), partial(placeholders.documents, file=path, env=Map(env))):
            if isinstance(found, yaml.Broken):
                raise found.error
            layers += [found] if found.present else []
    config = shapes.checked(reduce(merged, layers, ABSENT), *parts.facts_about("kamal")["shapes"])
    for role in _roles(config).values():
        if isinstance(role, Map):  # or else it is a list of hosts
            shapes.checked(role, "hosts", "env.*")
    return config


def _roles(config: Value) -> dict[str, Value]:
    servers = config.child("servers")
    return dict(servers.entries()) or ({"web": servers} if servers.present else {})


def _hosts(role: Value) -> Sequence[Value]:
    hosts = role.child("hosts") if isinstance(role, Map) else role
    return hosts.elements() if isinstance(hosts, List) else [hosts] if hosts.present else []


def _count(hosts: Sequence[Value], holder: Value) -> Range:
    """A template's expression may stand for several hosts, unless it is one item of the list."""
    listed = holder.child("hosts") if isinstance(holder, Map) else holder
    if hosts and not isinstance(listed, List) and listed.text() is None:
        return ranges.unknown("hosts", "its hosts are filled in when it is deployed", listed.source)
    return ranges.written(len(hosts), "hosts", listed.source).playing(ranges.Role.GIVEN)


def _facts(tree: Tree, paths: Sequence[str], env: Variables) -> Iterator[Fact]:
    config, path = _config(tree, paths, env), paths[-1]
    home, builder = folder_of(folder_of(path)), config.child("builder")
    roles = _roles(config)
    all_hosts = {_address(host) for role in roles.values() for host in _hosts(role)}
    for name, role in roles.items():
        own = role if isinstance(role, Map) else ABSENT
        tags = (
            tag for host in _hosts(role) for given in host.entries().values() for tag in given.elements() or [given]
        )
        layers = (config.child("env"), own.child("env"), *(config.get("env", "tags", tag.spelling()) for tag in tags))
        variables = tuple(entry for layer in layers for entry in _variables(layer))
        container = Container(name, role.source, config.child("image"), variables)
        container.arguments = parts.words_of(own.child("cmd"))
        found = parts.workload(path, "Kamal role", name, _count(_hosts(role), role), container)
        found.surge, found.namespace = _surge(config.get("boot", "limit"), len(all_hosts), role), path
        file = parts.file_at(tree, builder.child("dockerfile").otherwise(Scalar("Dockerfile")), home)
        builds.build(tree, found, parts.folder_at(tree, home, builder.child("context")), file, builder.child("target"))
        yield found
    for name, accessory in config.child("accessories").entries().items():
        yield from _accessory(tree, path, name, accessory, config)


def _address(host: Value) -> str:
    return next(iter(host.entries()), host.spelling())


def _variables(env: Value) -> Iterator[EnvVar | EnvFrom]:
    is_plain = env.entries().keys().isdisjoint(("clear", "secret", "tags"))
    yield from mapped(env if is_plain else env.child("clear"))
    for name in () if is_plain else env.child("secret").elements():
        yield parts.secret(name.spelling().partition(":")[0], name.source)


def _surge(limit: Value, hosts: int, role: Value) -> Surge:
    if not limit.present:
        return rollouts.doubling(ranges.default(1, "second set of containers", "Kamal", role.source))
    at_once = Scalar(limit.spelling().removesuffix("%"), limit.source).count("boot.limit")
    if limit.spelling().endswith("%"):
        at_once = ranges.largest((ranges.ONE, ranges.percent_down(ranges.constant(hosts), at_once.as_percentage())))
    return lambda count: ranges.smallest((count, at_once))


def _accessory(tree: Tree, path: str, name: str, accessory: Value, config: Value) -> Iterator[Fact]:
    named = accessory.child("roles").elements() or [accessory.child("role")]
    hosts = [host for role in named for host in _hosts(_roles(config).get(role.spelling(), ABSENT))]
    hosts = [*_hosts(accessory), *_hosts(accessory.child("host"))] or hosts
    container = Container(name, accessory.source, accessory.child("image"), tuple(_variables(accessory.child("env"))))
    container.arguments = parts.words_of(accessory.child("cmd"))
    for file in accessory.child("files").elements():
        local, remote, *_ = (*split(file, ":"), ABSENT, ABSENT)
        local, remote = file.child("local").otherwise(local), file.child("remote").otherwise(remote)
        container.mounts += tuple(mounts_of(tree, tree.resolve(folder_of(folder_of(path)), local.spelling()), remote))
    one = ranges.written(1, "host", accessory.source).playing(ranges.Role.GIVEN)
    count = one if accessory.child("host").present else _count(hosts, accessory)
    found = parts.workload(path, "Kamal accessory", name, count, container)
    found.namespace = path
    service = accessory.child("service").text() or f"{config.child('service').spelling()}-{name}"
    is_a_server = builds.is_a_server(container.image.spelling())
    yield from parts.listening(found, [service], map(_address, hosts) if is_a_server else ())
