"""Environments that use one server add up. Where they only may, the others' load runs from nothing."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set
from dataclasses import replace

from connguard.budget.loads import Loads
from connguard.model import ranges
from connguard.model.findings import Declaration, Finding, Kind
from connguard.model.fleet import Server
from connguard.model.names import key_of, some_of, title_of
from connguard.model.result import ServerResult, Share, Status
from connguard.model.rules import Rule

Place = tuple[int, str]  # an environment's position, and a server's id there


def visiting_shares(environments: Sequence[Loads]) -> list[dict[str, list[Share]]]:
    """For each environment and each of its servers and poolers, the load that other environments put on it."""
    targets = {
        (position, id): target
        for position, loads in enumerate(environments)
        for listeners in (loads.fleet.servers, loads.fleet.proxies)
        for id, target in listeners.items()
    }
    doubts = {name for target in targets.values() if isinstance(target, Server) for name in target.perhaps_as}
    certain = _groups({place: target.shared_as - doubts for place, target in targets.items()})
    visitors: list[dict[str, list[Share]]] = [{} for _ in environments]
    for home, group in _groups({place: target.shared_as for place, target in targets.items()}).items():
        visitors[home[0]][home[1]] = list(_visitors(home, group, certain.get(home, ()), environments))
    return visitors


def unknown_sharing(servers: Sequence[ServerResult]) -> Iterator[Finding]:
    """The question, for each server whose verdict may turn on it."""
    for result in (result for result in servers if result.status is Status.INCOMPLETE):
        others = dict.fromkeys(share.environment for share in result.shares if share.is_doubtful)
        own = sum(share.peak.high for share in result.shares if not share.is_doubtful)
        if others and own <= result.budget.low < result.peak.high:
            server = result.server
            message = f"{title_of(server)} may be the server of {some_of(others)} too. Say whether it is shared."
            closing = Declaration("databases", key_of(server), (("shared", "<true or false>"),))
            yield Finding(Kind.QUESTION, Rule.UNKNOWN_SHARING, server.id, message, server.source, closing)


def _visitors(
    home: Place, group: Sequence[Place], certain: Sequence[Place], environments: Sequence[Loads]
) -> Iterator[Share]:
    position, server = home
    own = environments[position]
    counted_in = {_deployment(share, own): position for share in own.shares(server)}
    for other, twin in sorted(_running_beside(home, group, environments), key=lambda place: place not in certain):
        for share in environments[other].shares(twin):
            if counted_in.setdefault(_deployment(share, environments[other]), other) == other:
                quotas = tuple(_quotas_of(share, twin, environments[other]))
                visitor = replace(share, environment=environments[other].fleet.name, quotas=quotas)
                yield visitor if (other, twin) in certain else _in_doubt(visitor)


def _quotas_of(share: Share, target: str, loads: Loads) -> Iterator[tuple[object, bool]]:
    if not ((server := loads.fleet.servers.get(target)) and server.quotas):
        return
    clients = {each.id for each in loads.around(share.id).clients if each.connections} if share.proxy else {share.id}
    for quota in server.quotas:
        if clients & (quota.clients | quota.doubtful):
            yield quota.key, clients <= quota.clients


def _running_beside(home: Place, group: Sequence[Place], environments: Sequence[Loads]) -> list[Place]:
    """Of the forms of one deployment only the largest counts, and none counts toward another."""
    sites = [loads.fleet.site or loads.fleet.name for loads in environments]

    def size(place: Place) -> tuple[ranges.Count, ranges.Count]:
        return environments[place[0]].sums(environments[place[0]].shares(place[1]))[1].ends[::-1]

    largest: dict[str, int] = {}
    for position, _ in sorted(group, key=size, reverse=True) if len(set(sites)) < len(sites) else group:
        largest.setdefault(sites[position], position)
    return [place for place in group if sites[place[0]] != sites[home[0]] and largest[sites[place[0]]] == place[0]]


def _in_doubt(share: Share) -> Share:
    steady, peak = (
        ranges.one_of((ranges.ZERO, each), "if the server is shared") for each in (share.steady, share.peak)
    )
    return replace(share, steady=steady, peak=peak, is_doubtful=True)


def _deployment(share: Share, loads: Loads) -> Hashable:
    """A unit that joins several environments unchanged is still deployed once, and so is the pooler that it uses."""
    if share.proxy and (clients := loads.shares(share.id)) and not any(each.proxy for each in clients):
        return frozenset(_deployment(each, loads) for each in clients), share.id, share.peak.ends
    return share.client.unit if share.client and share.client.unit else id(loads), share.id, share.peak.ends


def _groups(names: Mapping[Place, Set[str]]) -> dict[Place, list[Place]]:
    """For each place, all that have a name in common with it, directly or through others. None, if it is alone."""
    by_name: dict[str, list[Place]] = defaultdict(list)
    for place in names:
        for name in names[place]:
            by_name[name].append(place)
    groups: dict[Place, list[Place]] = {}
    while by_name:
        _, pending = by_name.popitem()
        group = set()
        while pending:
            if (place := pending.pop()) not in group:
                group.add(place)
                pending += (other for name in names[place] for other in by_name.pop(name, ()))
        groups |= dict.fromkeys(group, sorted(group)) if len(group) > 1 else {}
    return groups
