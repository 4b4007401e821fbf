"""The figures of a result, and the lines that they rest on."""

from collections.abc import Iterable, Iterator

from connguard.model.fleet import Client, Fleet
from connguard.model.ranges import Count, Range
from connguard.model.source import Source

Line = tuple[str, int]
Cited = dict[Line, list[Range]]


def line_of(source: Source) -> Line:
    return source.file, source.line


def of_client(client: Client) -> Iterator[Range]:
    yield from (client.instances, client.surge)
    yield from (connection.per_instance for connection in client.connections)


def others(fleets: Iterable[Fleet]) -> Count:
    return sum(other.low for fleet in fleets for server in fleet.servers.values() for other in server.others)


def watched(fleet: Fleet) -> Iterator[Range]:
    """All that some verdict is computed from, and all that a declaration takes the place of."""
    yield from (each.found for each in fleet.declared)
    for client in fleet.clients:
        yield from of_client(client) if client.connections else ()
    for server in fleet.servers.values():
        yield from (server.max_connections, server.reserved, *server.others, *(each.limit for each in server.quotas))
    for proxy in fleet.proxies.values():
        caps = (figure for outlet in proxy.outlets for figure in (outlet.cap, outlet.share, outlet.kept))
        yield from filter(None, (proxy.instances, proxy.surge, proxy.client_limit, *caps))


def cited(figures: Iterable[Range]) -> Cited:
    found: Cited = {}
    for leaf in (leaf for figure in figures for leaf in figure.leaves()):
        if leaf.source:
            found.setdefault(line_of(leaf.source), []).append(leaf)
    return found


def holds(leaves: Iterable[Range], number: float | None) -> bool:
    """A line may have several numbers, and an unknown cites the line that it could not read."""
    return any(number in leaf.ends or (leaf.is_exact and (not number or number < 0)) for leaf in leaves)
