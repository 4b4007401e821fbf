"""Tidies a fleet into which a whole cluster or account was read."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from connguard.model.fleet import Fleet, Link, Server


def without_replaced_releases(fleet: Fleet, releases: Mapping[str, set[str]]) -> Fleet:
    """A release that shows a sign of SQL stays, of unknown size, until something that it deployed accounts for it."""
    counted = {client.id for client in fleet.clients if client.connections}
    accounted = counted | fleet.servers.keys() | fleet.proxies.keys()
    replaced = {id for id, parts in releases.items() if parts & accounted or (parts and id not in counted)}
    return replace(fleet, clients=tuple(client for client in fleet.clients if client.id not in replaced))


def with_known_names(fleet: Fleet, before: Fleet, confirmed: Collection[str]) -> tuple[Fleet, dict[str, str]]:
    """When a written server's clients turn out to use one running server, the two are the same.

    Also gives the id that each such running server now has.
    """
    now, new_ids = _targets(fleet), {}
    became: dict[str, set[str]] = defaultdict(set)
    for user, targets in _targets(before).items():
        if len(targets) == 1:
            became[min(targets)] |= now.get(user, set()) - before.servers.keys()
    for old, written in before.servers.items():
        if old not in confirmed:
            named = {id for id, server in fleet.servers.items() if server.name == written.name and id != old}
            found = [fleet.servers[id] for id in named or became[old] & fleet.servers.keys()]
            found = [server for server in found if server.id not in before.servers]
            found = [server for server in found if not server.primary] or found
            if len(found) == 1:
                is_doubtful = not named and any(old in targets for targets in now.values())
                fleet = _renamed(fleet, found[0].id, _combined(fleet.servers.get(old, written), found[0], is_doubtful))
                new_ids[found[0].id] = old
    return fleet, new_ids


def without_strangers(fleet: Fleet, before: Fleet) -> Fleet:
    """Leaves out servers and poolers that no client uses, unless the files or the config describe them."""
    targets = _targets(fleet)
    kept = {id for id, server in before.servers.items() if not server.match} | before.proxies.keys()
    kept.update(*(targets[client.id] for client in fleet.clients))
    size = 0
    while size < len(kept):  # until a round adds nothing
        size = len(kept)
        for id in fleet.proxies:
            if id in kept or targets[id] & kept:
                kept |= {id, *targets[id]}
    gone = (fleet.servers.keys() | fleet.proxies.keys()) - kept
    return replace(
        fleet,
        servers={id: server for id, server in fleet.servers.items() if id in kept},
        proxies={id: proxy for id, proxy in fleet.proxies.items() if id in kept},
        findings=tuple(finding for finding in fleet.findings if finding.subject not in gone),
    )


def _targets(fleet: Fleet) -> dict[str, set[str]]:
    """Where each client and pooler connects."""
    targets: dict[str, set[str]] = defaultdict(set)
    for client in fleet.clients:
        targets[client.id] |= client.targets
    for proxy in fleet.proxies.values():
        targets[proxy.id] |= proxy.targets
    return targets


def _combined(written: Server, running: Server, is_doubtful: bool) -> Server:
    """A declared ceiling narrows an estimate, and is not raised while some clients may be on another server."""
    declared, live = written.max_connections, running.max_connections
    if live.is_open or (is_doubtful and declared.high < live.low):
        return written
    narrows = live.low <= declared.low and declared.high <= live.high and not live.is_exact
    return replace(
        written,
        max_connections=declared if narrows else live,
        reserved=max(written.reserved, running.reserved, key=lambda slots: slots.low),
        engine=running.engine,
        machine=running.machine,
    )


def _renamed(fleet: Fleet, old: str, server: Server) -> Fleet:
    def moved(link: Link) -> Link:
        return replace(link, targets=tuple(dict.fromkeys(server.id if id == old else id for id in link.targets)))

    clients = (
        replace(client, connections=tuple(replace(each, link=moved(each.link)) for each in client.connections))
        for client in fleet.clients
    )
    proxies = {
        id: replace(proxy, outlets=tuple(replace(each, link=moved(each.link)) for each in proxy.outlets))
        for id, proxy in fleet.proxies.items()
    }
    servers = {
        id: replace(each, primary=server.id) if each.primary == old else each
        for id, each in fleet.servers.items()
        if id != old
    }
    return replace(fleet, clients=tuple(clients), proxies=proxies, servers=servers | {server.id: server})
