"""Following an endpoint through references, secrets, DNS records and Services to something that was discovered."""

import re
from collections.abc import Sequence
from dataclasses import field, replace
from typing import TypeVar

from connguard import catalog
from connguard.assemble import hosts
from connguard.assemble.index import Index, same_scope
from connguard.assemble.inventory import Inventory
from connguard.assemble.references import References, as_json
from connguard.clients.settings.unread_inputs import endpoints_among, makes_a_server
from connguard.containers.endpoints import read_stored
from connguard.model import limits
from connguard.model.address import HOST, LOCAL_HOSTS, RESOURCE, SERVICE, Address
from connguard.model.containers import Endpoint
from connguard.model.facts import Database, Pooler
from connguard.model.names import is_glob
from connguard.model.records import record
from connguard.model.values import Map, Value

Listener = Database | Pooler
T = TypeVar("T")
_MOST_TRAILS = 512  # from one endpoint


@record
class Trail:
    endpoint: Endpoint  # with what the steps added to it, such as a port or a user
    namespace: str
    unit: str
    beside: Sequence[Listener]
    seen: set[Address] = field(default_factory=set)
    found: list[Listener] = field(default_factory=list)  # more than one: it could be any of them
    hosts: list[str] = field(default_factory=list)
    secrets: list[str] = field(default_factory=list)
    other_server: str = ""  # the id of a resource or module that makes its server, and is not modelled
    is_circumstantial: bool = False  # found past a host that led nowhere, such as by the password's origin
    turns: tuple[int, ...] = ()  # which way it takes at each fork; after these, the first
    forks: list[int] = field(default_factory=list)  # how many ways each had

    def one_of(self, ways: Sequence[T]) -> Sequence[T]:
        if len(ways) < 2:
            return ways
        self.forks.append(len(ways))
        return [ways[self.turns[len(self.forks) - 1] if len(self.forks) <= len(self.turns) else 0]]

    def untried(self) -> list[tuple[int, ...]]:
        taken = self.turns + (0,) * len(self.forks)
        return [
            (*taken[:at], way) for at in range(len(self.turns), len(self.forks)) for way in range(1, self.forks[at])
        ]


class Trails:
    def __init__(self, inventory: Inventory, references: References) -> None:
        self._references = references
        self._server_modules = {each.id for each in inventory.unread if makes_a_server(each.inputs)}
        self._listeners: Index[Listener] = Index()
        self._ports: Index[dict[int, int]] = Index()
        listeners: list[Listener] = [*inventory.databases, *inventory.poolers]
        for listener in listeners:
            self._listeners.add(listener.addresses, listener)
        labelled = [listener for listener in listeners if listener.labels]
        for service in inventory.services:
            address = Address(SERVICE, service.name, service.namespace)
            self._ports.add((address,), dict(service.ports))
            selected = [
                each for each in labelled if service.selector and service.selector.items() <= each.labels.items()
            ]
            nearest = [each for each in selected if same_scope(each.namespace, service.namespace)]
            for listener in nearest or [each for each in selected if not (each.namespace and service.namespace)]:
                self._listeners.add((address,), listener)

    def at(self, addresses: Sequence[Address]) -> list[Listener]:
        return self._listeners.first(addresses)

    def follow(self, endpoint: Endpoint, namespace: str, unit: str, beside: Sequence[Listener]) -> list[Trail]:
        """A trail for each way that the endpoint may take. `beside` is what listens in the same pod."""
        trails = [Trail(endpoint, namespace, unit, beside)]
        unfollowed = []  # one that leads nowhere stands for the ways past the limit
        for trail in trails:
            self._step(endpoint, trail, 0)
            if len(trails) < _MOST_TRAILS:
                trails += (Trail(endpoint, namespace, unit, beside, turns=turns) for turns in trail.untried())
            elif trail.untried():
                unfollowed = [Trail(endpoint, namespace, unit, beside)]
        return trails + unfollowed

    def _step(self, step: Endpoint, trail: Trail, depth: int) -> None:
        """Each address is followed to its end before the next, which is only a weaker lead."""
        while step.choices and not step.host:
            step = _chosen(step, trail.one_of(step.choices)[0])
        trail.endpoint = _completed(trail.endpoint, step) if depth else step
        remote = step.host if step.host not in LOCAL_HOSTS else None
        if step.host in LOCAL_HOSTS:
            trail.found = _on_port(trail.beside, trail.endpoint.port)
        elif remote:
            trail.hosts.append(remote)
        own_hosts = len(trail.hosts)
        for address in (*(hosts.addresses_of(remote, trail.namespace) if remote else ()), *step.addresses):
            if address in trail.seen or trail.found or depth > limits.NESTING_DEPTH:
                continue
            trail.seen.add(address)
            if address.is_secret:
                is_named = address.name and not is_glob(address.name)  # "*" stands in for an ARN
                trail.secrets += [address.name] if is_named else []
                if remote:  # a literal host says where the connection goes, whoever made the secret that holds it
                    continue
            hosts_before = len(trail.hosts)
            self._visit(address, trail)
            values = self._references.behind(address, trail.unit)
            # Records of one name are alternatives. What several resources write to one secret is its parts.
            for value in trail.one_of(values) if address.kind == HOST else values:
                if trail.found:
                    break
                for lead in trail.one_of(_leads(address, value)):
                    self._step(lead, trail, depth + 1)
            if hosts_before > own_hosts:  # a likelier address has named the host already
                del trail.hosts[hosts_before:]
            trail.is_circumstantial |= bool(trail.found) and hosts_before > 0 and address in step.addresses

    def _visit(self, address: Address, trail: Trail) -> None:
        port = trail.endpoint.port
        for ports in self._ports.find(address):
            port = ports.get(port or 0, port)
        trail.found = _on_port(self._listeners.find(address), port)
        if address.kind == HOST and address.name not in trail.hosts:
            trail.hosts.append(address.name)
        if address.kind == RESOURCE and (address.name in self._server_modules or _is_other_server(address.name)):
            trail.other_server = trail.other_server or address.name


def _is_other_server(resource_id: str) -> bool:
    return re.search(rf"\b(?:{'|'.join(catalog.table('unmodelled')['servers'])})\.", resource_id) is not None


def _leads(address: Address, value: Value) -> Sequence[Endpoint]:
    if isinstance(value, Map):
        return endpoints_among(value) or [Endpoint(addresses=value.refs)]
    if isinstance(fields := as_json(value), Map) and len(several := endpoints_among(fields)) > 1:
        return several
    return [read_stored(address, value)] if value.present else []


def _chosen(step: Endpoint, choice: Endpoint) -> Endpoint:
    """The leads that belong to no choice, such as the password's origin, hold for each."""
    own = {address for each in step.choices for address in each.addresses}
    addresses = (*choice.addresses, *(address for address in step.addresses if address not in own))
    return replace(_completed(step, choice), host=choice.host, addresses=addresses, choices=choice.choices)


def _completed(known: Endpoint, step: Endpoint) -> Endpoint:
    return replace(
        known,
        port=known.port or step.port,
        database=known.database or step.database,
        user=known.user or step.user,
        engine=known.engine or step.engine,
    )


def _on_port(listeners: Sequence[Listener], port: int | None) -> list[Listener]:
    """Of those at one address, a pooler takes its own ports and a server takes the rest."""
    if len(listeners) < 2:
        return list(listeners)
    poolers: list[Listener] = [each for each in listeners if isinstance(each, Pooler) and port in each.ports]
    return poolers or [each for each in listeners if isinstance(each, Database)] or list(listeners)
