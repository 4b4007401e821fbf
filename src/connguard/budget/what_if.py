"""A fleet with figures that the caller supposes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from connguard.budget.rewriting import rewritten_client
from connguard.model import ranges
from connguard.model.errors import UsageError
from connguard.model.fleet import Client, Fleet, Outlet, Proxy, Server
from connguard.model.names import Named, matches, names_of
from connguard.model.ranges import Range

WORKLOAD_KEYS = ("instances", "peak_instances", "pool", "processes")
DATABASE_KEYS = ("max_connections", "reserved", "admin", "headroom")
POOLER_KEYS = ("instances", "server_connections", "client_connections")


class Supposition(NamedTuple):
    name: str  # or an id, or a glob
    key: str
    value: int

    def figure(self, unit: str = "") -> Range:
        return replace(ranges.written(self.value, self.key, None), unit=unit)

    def is_about(self, thing: Named, keys: Sequence[str]) -> bool:
        return self.key in keys and matches([self.name], names_of(thing))


def supposing(suppositions: Sequence[Supposition], fleets: list[Fleet]) -> list[Fleet]:
    for supposed in suppositions:
        changed = [_fleet(fleet, supposed) for fleet in fleets]
        if all(map(_is_same, fleets, changed)):
            cause = f"--set {supposed.name}.{supposed.key} matches no client, database or pooler that has that figure."
            raise UsageError(f"{cause} `connguard scan --verbose` lists the names.")
        fleets = changed
    return fleets


def _is_same(one: Fleet, other: Fleet) -> bool:
    return (one.clients, one.servers, one.proxies) == (other.clients, other.servers, other.proxies)


def _fleet(fleet: Fleet, supposed: Supposition) -> Fleet:
    clients = tuple(
        _client(c, supposed) if c.connections and supposed.is_about(c, WORKLOAD_KEYS) else c for c in fleet.clients
    )
    servers = {
        id: _server(s, supposed) if supposed.is_about(s, DATABASE_KEYS) else s for id, s in fleet.servers.items()
    }
    hosts = {each.link.targets[0]: client for client in clients for each in client.connections}
    proxies = {id: _proxy(proxy, supposed, hosts) for id, proxy in fleet.proxies.items()}
    return replace(fleet, clients=clients, servers=servers, proxies=proxies)


def _client(client: Client, supposed: Supposition) -> Client:
    figure = supposed.figure()
    if supposed.key == "peak_instances":
        return replace(client, surge=ranges.less(figure, client.instances))
    if supposed.key == "instances":
        return replace(
            client,
            instances=figure,
            surge=client.surge.substitute(lambda each: figure if each is client.instances else each),
            shares_limit=False,
        )
    old: list[Range] = [getattr(connection, supposed.key) for connection in client.connections]
    same = {(each.label, each.source, each.ends) for each in old if not each.operands}

    def swap(each: Range) -> Range:
        return figure if each in old or (each.label, each.source, each.ends) in same else each

    return replace(rewritten_client(client, swap), instances=client.instances, surge=client.surge)


def _server(server: Server, supposed: Supposition) -> Server:
    changed = replace(server)
    setattr(changed, supposed.key, supposed.figure("%" if supposed.key == "headroom" else ""))
    return changed


def _proxy(proxy: Proxy, supposed: Supposition, hosts: Mapping[str, Client]) -> Proxy:
    if proxy.is_sidecar:
        proxy = replace(proxy, instances=hosts[proxy.id].instances, surge=hosts[proxy.id].surge)
    if not supposed.is_about(proxy, POOLER_KEYS):
        return proxy
    figure = supposed.figure()
    if supposed.key == "server_connections":
        return replace(proxy, outlets=tuple(Outlet(each.link, figure, follows=each.follows) for each in proxy.outlets))
    if supposed.key == "client_connections":
        return replace(proxy, client_limit=figure)
    return replace(
        proxy, instances=figure, surge=proxy.surge.substitute(lambda each: figure if each is proxy.instances else each)
    )
