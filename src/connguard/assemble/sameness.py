"""Which servers of different environments are one, and which may be. Public hosts are settled when linking."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import field
from enum import Enum, auto
from itertools import combinations

from connguard.assemble import hosts
from connguard.assemble.steps import Linked
from connguard.containers import images
from connguard.model.address import CLOUD_SQL, HOST, RDS, SERVICE, Address
from connguard.model.facts import Database, Environment
from connguard.model.findings import Finding, Kind, distinct
from connguard.model.fleet import Fleet, Server
from connguard.model.patterns import regex
from connguard.model.records import record
from connguard.model.rules import Rule

_STAND_IN = regex(r".*[A-Z_].*|(?:my-|your-)?project(?:-id)?")  # for a project, which a pipeline replaces


class _Verdict(Enum):
    ONE = auto()
    PERHAPS = auto()
    TWO = auto()
    TAKEN_FOR_TWO = auto()


@record
class _Sighting:
    """A server as one environment sees it."""

    environment: Environment
    fleet: Fleet
    server: Server
    made_by: Database | None  # None: it is not in the scanned files
    is_own: bool  # the config says `shared: false`
    is_only: bool  # it stands for --max-connections
    unit: str = ""  # of the workload that runs it
    is_named: bool = False  # some client leads to it, and is not just assumed to
    addresses: set[Address] = field(default_factory=set)
    namespaces: set[str] = field(default_factory=set)  # of its clients
    databases: set[str] = field(default_factory=set)  # that they ask for
    hides_a_database: bool = False  # a secret may hold the name that one of them asks for
    # For each application and what it logs in to, the units that deploy it.
    applications: dict[Hashable, set[str]] = field(default_factory=lambda: defaultdict(set))


def mark_shared_servers(linked: Sequence[Linked], fleets: Sequence[Fleet]) -> None:
    by_address: dict[tuple[str, str], list[tuple[Address, _Sighting]]] = defaultdict(list)
    for each, fleet in zip(linked, fleets, strict=True):
        for sighting in _sightings(each, fleet):
            for address in (Address("server", sighting.server.id), *sighting.addresses):
                by_address[address.kind, address.name].append((address, sighting))
    taken_apart = []
    for seen in by_address.values():
        for (address, one), (twin, other) in combinations(seen, 2):
            is_elsewhere = bool(address.scope and twin.scope) and address.scope != twin.scope
            if not (one.environment is other.environment or one.is_own or other.is_own or is_elsewhere):
                verdict = _compare(address._replace(scope=address.scope and twin.scope), one, other)
                if verdict is _Verdict.TAKEN_FOR_TWO:
                    taken_apart.append((address.name, one, other))
                elif verdict is not _Verdict.TWO:
                    _mark(one, other, verdict)
    for host, one, other in taken_apart:
        if not one.server.shared_as & other.server.shared_as:
            one.fleet.findings = tuple(distinct((*one.fleet.findings, _assumption(host, one, other))))


def _assumption(host: str, one: _Sighting, other: _Sighting) -> Finding:
    message = (
        f"{host} is another server in {other.environment.name} than in {one.environment.name}, or one application "
        f"would keep both environments' data in one database. If it is the same, set `shared: true`."
    )
    return Finding(Kind.ASSUMPTION, Rule.UNKNOWN_SHARING, one.server.id, message, one.server.source)


def _mark(one: _Sighting, other: _Sighting, verdict: _Verdict) -> None:
    name = repr((verdict.name, one.environment.name, one.server.id, other.environment.name, other.server.id))
    for server in (one.server, other.server):
        server.shared_as |= {name}
        server.perhaps_as |= {name} if verdict is _Verdict.PERHAPS else set()


def _sightings(linked: Linked, fleet: Fleet) -> Iterator[_Sighting]:
    targets, trails_to = linked.linker.targets, linked.linker.trails_to
    applications = _applications(linked)
    for id, server in fleet.servers.items():
        made_by = None if id in targets.declared_only or id in targets.implied else targets.databases[id]
        is_own = targets.entries[id].child("shared").flag() is False
        sighting = _Sighting(linked.opened.environment, fleet, server, made_by, is_own, targets.only is not None)
        sighting.unit = linked.opened.inventory.unit_of.get(id, "")
        sighting.addresses.update(_in_a_cloud([made_by.identity] if made_by and made_by.identity else ()))
        ways_in = id, *(proxy.id for proxy in fleet.proxies.values() if id in proxy.targets)
        for application, unit in (found for target in ways_in for found in applications.get(target, ())):
            sighting.applications[application].add(unit)
        for trail, link in (found for target in ways_in for found in trails_to.get(target, ())):
            sighting.is_named |= not link.assumed
            sighting.addresses.update(_in_a_cloud([] if made_by else [*trail.seen]))
            sighting.addresses.update(filter(None, map(hosts.private_address, trail.hosts)))
            sighting.namespaces |= {trail.namespace} - {"", "default"}
            sighting.databases.update(filter(None, [trail.endpoint.database]))
            sighting.hides_a_database |= bool(trail.secrets) and not trail.endpoint.database
        yield sighting


def _applications(linked: Linked) -> dict[str, list[tuple[Hashable, str]]]:
    """By server or pooler: each name, image and folder that tells a client of it, with the login and the unit."""
    runs = {pod.workload.id: [each.image.spelling() for each in pod.runtimes[:1]] for pod in linked.opened.pods}
    found: dict[str, list[tuple[Hashable, str]]] = defaultdict(list)
    for client in linked.clients:
        marks = client.name, client.id, client.code, *map(images.repository, runs.get(client.id, ()))
        for link in (connection.link for connection in client.connections):
            found[link.targets[0]] += (((mark, link.login), client.unit) for mark in marks if mark)
    return found


def _in_a_cloud(addresses: Sequence[Address]) -> Iterator[Address]:
    for address in (each for each in addresses if each.kind in (CLOUD_SQL, RDS) and not each.key):
        yield address._replace(scope="") if _STAND_IN.fullmatch(address.scope) else address


def _compare(address: Address, one: _Sighting, other: _Sighting) -> _Verdict:
    """Both know a server by this address. Its scope is empty unless both give one."""
    if one.made_by and other.made_by and (one.made_by.managed or address.kind != SERVICE):
        return _same_resource(one, other)
    if address.kind == CLOUD_SQL:
        return _Verdict.ONE if address.scope else _verdict(perhaps=bool(one.made_by or other.made_by))
    if address.kind == RDS:  # two hosts tell for themselves
        return _verdict(perhaps=bool(one.made_by or other.made_by))
    if address.kind == SERVICE:
        return _same_service(one, other)
    if _are_clusters(one, other) and not (one.made_by or other.made_by):
        return _Verdict.ONE if one.is_only else _Verdict.PERHAPS
    if address.kind != HOST:
        return _Verdict.TWO
    is_divided = _differ(one.databases, other.databases) or _differ(one.namespaces, other.namespaces)
    if is_divided or one.hides_a_database or other.hides_a_database or not _run_the_same(one, other):
        return _Verdict.PERHAPS
    return _Verdict.TAKEN_FOR_TWO


def _run_the_same(one: _Sighting, other: _Sighting) -> bool:
    """Whether each has its own copy of an application, with the same login. On one server they would share its data."""
    both = one.applications.keys() & other.applications.keys()
    return any(len(one.applications[each] | other.applications[each]) > 1 for each in both)


def _same_resource(one: _Sighting, other: _Sighting) -> _Verdict:
    """A unit that is in both makes its server once, unless the name shows that it is applied for each."""
    database = one.made_by
    if database is None or database is not other.made_by or not database.managed or "${" in database.name:
        return _Verdict.TWO
    return _Verdict.ONE if one.is_named and other.is_named else _Verdict.PERHAPS


def _same_service(one: _Sighting, other: _Sighting) -> _Verdict:
    """Environments that have the same namespaces, or each their own copy of the server, are in two clusters."""
    if one.made_by and other.made_by and one.unit != other.unit:
        return _Verdict.TWO
    if one.namespaces != other.namespaces:
        return _Verdict.ONE
    return _verdict(perhaps=not one.namespaces or (_are_clusters(one, other) and not one.made_by))


def _are_clusters(one: _Sighting, other: _Sighting) -> bool:
    return one.environment.cluster_of == other.environment.cluster_of != ""


def _differ(one: set[str], other: set[str]) -> bool:
    return bool(one and other) and one != other


def _verdict(perhaps: bool) -> _Verdict:
    return _Verdict.PERHAPS if perhaps else _Verdict.TWO
