"""Where the live fleet departs from the written one."""

from collections.abc import Iterator, Sequence

from connguard.model.findings import Finding, Kind
from connguard.model.fleet import Client, Connection, Fleet, Proxy, Server
from connguard.model.ranges import Range
from connguard.model.rules import Rule
from connguard.model.source import Origin, Source

Figures = dict[str, Range | None]


def differences(before: Fleet, after: Fleet) -> Iterator[Finding]:
    for id, server in after.servers.items():
        if (written := before.servers.get(id)) and not server.ignored:
            yield from _changed(written, _of_server(written), _of_server(server))
    for id, proxy in after.proxies.items():
        if earlier := before.proxies.get(id):
            yield from _changed(earlier, _of_proxy(earlier), _of_proxy(proxy))
        else:
            yield _not_in_files(proxy, "pooler")
    pairs = paired_clients(before, after)
    yield from _of_shared_limit(pairs)
    for client, twin in pairs:
        if twin and (twin.connections or client.connections):
            yield from _of_clients(twin, client, before, after)
        elif client.connections:
            yield _not_in_files(client, client.kind)


def paired_clients(before: Fleet, after: Fleet) -> list[tuple[Client, Client | None]]:
    """Each live client with its written twin. One that only the config knew goes by its name."""
    written, running = {client.id: client for client in before.clients}, {client.id for client in after.clients}
    declared = {id: client for id, client in written.items() if id not in running and id == client.name}
    return [(client, written.get(client.id) or declared.get(client.name)) for client in after.clients]


def _of_shared_limit(pairs: Sequence[tuple[Client, Client | None]]) -> list[Finding]:
    """Said once, however many functions share it."""
    for client, twin in pairs:
        if twin and twin.shares_limit and client.shares_limit and client.connections:
            label = "the unreserved concurrency"
            return list(_changed(twin, {label: twin.instances}, {label: client.instances}))
    return []


def _not_in_files(thing: Client | Proxy, kind: str) -> Finding:
    message = f"{thing.name} ({kind}) is running, but is in no scanned file. It is counted."
    return Finding(Kind.ADVICE, Rule.NOT_IN_FILES, thing.id, message, thing.source)


def _of_server(server: Server) -> Figures:
    return {"max_connections": server.max_connections, "reserved": server.reserved}


def _of_proxy(proxy: Proxy) -> Figures:
    figures = {"instances": None if proxy.is_sidecar else proxy.instances, "the client limit": proxy.client_limit}
    for position, outlet in enumerate(proxy.outlets, 1):
        figures[f"cap {position}" if proxy.outlets[1:] else "the cap"] = outlet.cap or outlet.share
    return figures


def _of_clients(written: Client, running: Client, before: Fleet, after: Fleet) -> Iterator[Finding]:
    # Each figure of a list follows from those before it, so only the first difference is news.
    if not (written.shares_limit and running.shares_limit):
        yield from list(_changed(written, _counts(written), _counts(running)))[:1]
    was, now = _destinations(written.connections, before), _destinations(running.connections, after)
    if was.keys() != now.keys():
        message = f"{written.name} connects to {_listed(was)} in the files, and to {_listed(now)} live."
        yield Finding(Kind.ADVICE, Rule.DRIFT, f"{written.id}/database", message, written.source)
    pairs = [(was[name], now[name]) for name in was if name in now]
    for one, other in pairs or zip(was.values(), now.values(), strict=False):
        changed = list(_changed(written, _sizes(one), _sizes(other)))
        yield from changed[:-1] or changed


def _counts(client: Client) -> Figures:
    return {"instances": client.instances, "instances at peak": client.peak_instances}


def _sizes(connection: Connection) -> Figures:
    return {"pool": connection.pool, "processes": connection.processes, "per instance": connection.per_instance}


def _destinations(connections: Sequence[Connection], fleet: Fleet) -> dict[str, Connection]:
    def name(id: str) -> str:
        return (fleet.servers.get(id) or fleet.proxies[id]).name

    return {" or ".join(map(name, connection.link.targets)): connection for connection in connections}


def _listed(destinations: dict[str, Connection]) -> str:
    return " and ".join(sorted(destinations)) or "no database"


def _changed(thing: Client | Server | Proxy, was: Figures, now: Figures) -> Iterator[Finding]:
    for label, written in was.items():
        if written and (running := now.get(label)) and written.ends != running.ends:
            where = "the config" if written.origin is Origin.DECLARED else "the files"
            message = f"{thing.name}: {label} is {written} in {where}, and {running} live."
            yield Finding(
                Kind.ADVICE, Rule.DRIFT, f"{thing.id}/{label}", message, _line(written, running) or thing.source
            )


def _line(written: Range, running: Range) -> Source | None:
    """The line to edit: that of a figure which the live one no longer has."""
    kept = {(leaf.label, leaf.ends) for leaf in running.leaves()}
    leaves = sorted(written.leaves(), key=lambda leaf: (leaf.label, leaf.ends) in kept)
    return written.source or next((leaf.source for leaf in leaves if leaf.source), None)
