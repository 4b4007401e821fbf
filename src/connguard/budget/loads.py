"""Who puts how many connections on each server and proxy."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from connguard.budget.overlaps import LARGEST_OVERLAPS
from connguard.budget.shared_limit import Way, fill_once, fill_once_across, is_rival
from connguard.budget.slots import Held
from connguard.model import ranges
from connguard.model.fleet import Client, Connection, Fleet, Link, Outlet, Proxy, Server
from connguard.model.names import title_of
from connguard.model.ranges import INFINITE, ZERO, Range
from connguard.model.result import Share


class Loads:
    def __init__(self, fleet: Fleet, ceilings: Mapping[str, Range] | None = None, idle_proxies: bool = True) -> None:
        """`ceilings` stand in for the servers' own. Without `idle_proxies`, one that has no client opens nothing."""
        self.fleet = fleet
        self._ceilings = ceilings or {}
        self._idle_proxies = idle_proxies
        self._clients: dict[str, list[tuple[Client, list[Connection]]]] = defaultdict(list)
        self._outlets: dict[str, list[tuple[Proxy, int]]] = defaultdict(list)
        self._shares: dict[tuple[str, int | None], list[Share]] = {}
        for client in fleet.clients:
            by_target = defaultdict(list)
            for connection in client.connections:
                for target in connection.link.targets:
                    by_target[target].append(connection)
            for target, connections in by_target.items():
                self._clients[target].append((client, connections))
        for proxy in fleet.proxies.values():
            for position, outlet in enumerate(proxy.outlets):
                for target in outlet.link.targets:
                    self._outlets[target].append((proxy, position))

    def shares(self, target: str, outlet: int | None = None) -> list[Share]:
        """All that connects to a server or proxy, or that leaves a proxy through one outlet."""
        if (target, outlet) not in self._shares:
            self._shares[target, outlet] = []  # ends a circle of proxies
            clients = [
                _client_share(client, leaving, outlet)
                for client, connections in self._clients[target]
                if (leaving := [connection for connection in connections if _takes(connection.link, outlet)])
            ]
            proxies = [
                self._proxy_share(proxy, position, target, outlet)
                for proxy, position in self._outlets[target]
                if _takes(proxy.outlets[position].link, outlet)
            ]
            shares = fill_once(clients) + proxies
            self._shares[target, outlet] = (
                fill_once_across(shares, list(self._ways(shares, target))) if proxies else shares
            )
        return self._shares[target, outlet]

    def around(self, target: str) -> Fleet:
        """The part of the fleet that bears on one server or pooler, for calculations that are repeated."""
        fleet, pending = self.fleet, [target]
        proxies = {target: fleet.proxies[target]} if target in fleet.proxies else {}
        for each in pending:
            fresh = {proxy.id: proxy for proxy, _ in self._outlets[each] if proxy.id not in proxies}
            proxies |= fresh
            pending += fresh
        clients = {client.id: client for each in pending for client, _ in self._clients[each]}
        hosts = (self._poolers_hosts.get(proxy.instances) for proxy in proxies.values())
        clients |= {host.id: host for host in hosts if host}
        reached = (target, *(id for proxy in proxies.values() for id in proxy.targets))
        servers = {id: fleet.servers[id] for id in reached if id in fleet.servers}
        return replace(
            fleet, clients=tuple(clients.values()), servers=servers, proxies=proxies, rollouts=self._rollouts
        )

    @cached_property
    def _poolers_hosts(self) -> dict[Range, Client]:
        return {client.instances: client for client in self.fleet.clients if not client.connections}

    @cached_property
    def _rollouts(self) -> Range | None:
        if (rollouts := self.fleet.rollouts) and rollouts.unit == "%":
            return ranges.percent_up(ranges.constant(len(self.fleet.clients), "workloads"), rollouts, "rollouts")
        return rollouts

    def held(self, shares: Sequence[Share], server: Server) -> Held:
        ceiling = self._ceilings.get(server.id, server.max_connections)
        capped = [
            (share, ranges.total(ranges.percent_down(ceiling, part) for part in parts))
            for share in shares
            if share.proxy
            and (parts := [each.share for each in share.proxy.outlets if each.share and server.id in each.link.targets])
        ]
        caps = ranges.total(cap for _, cap in capped)
        if not capped or not caps.is_exact:
            return Held()
        rolling = (ranges.smallest((self.at_peak(share.steady, share.peak), cap)) for share, cap in capped)
        return Held(ranges.total(rolling), caps)

    def sums(self, shares: Sequence[Share]) -> tuple[Range, Range]:
        """Steady, and peak with as many rollouts as can be under way at once."""
        steady = ranges.total((share.steady for share in shares), "steady")
        if (rollouts := self._rollouts) is None:
            return steady, ranges.total((share.peak for share in shares), "peak")
        pairs = (figure for share in shares for figure in (share.steady, share.peak))
        return steady, ranges.compute(LARGEST_OVERLAPS, (rollouts, *pairs), "peak")

    def at_peak(self, steady: Range, rolling: Range) -> Range:
        """For one pooler: its figure during a rollout, unless there are none."""
        return steady if self.fleet.rollouts and not self.fleet.rollouts.high else rolling

    def through(self, proxy: Proxy, position: int, target: str | None = None) -> tuple[Range, Range]:
        """Steady and peak on the far side of one outlet."""
        outlet = proxy.outlets[position]
        shares = self.shares(proxy.id, position if outlet.follows is None else outlet.follows)
        caps = self._caps(proxy, outlet, target or outlet.link.targets[0])
        if not shares:
            if not self._idle_proxies:
                return ZERO, ZERO
            unseen = ranges.unknown("server_connections", "it has no cap, and no client is in sight", proxy.source, 0)
            return caps or (unseen, unseen)
        steady, peak = self.sums(shares)
        if caps:
            steady, peak = ranges.smallest((steady, caps[0])), ranges.smallest((peak, caps[1]))
        if outlet.kept:
            steady = ranges.largest((proxy.instances * outlet.kept, steady))
            peak = ranges.largest(((proxy.instances + proxy.surge) * outlet.kept, peak))
        return steady, peak

    def _ways(self, shares: Sequence[Share], target: str) -> Iterator[Way]:
        uncapped = (ranges.constant(INFINITE),) * 2
        for share in shares:
            if is_rival(share) and share.peak is not ZERO:
                yield Way(share, share, (ZERO, ZERO), uncapped)
            elif (proxy := share.proxy) and [outlet.link.targets for outlet in proxy.outlets] == [(target,)]:
                behind = self.shares(proxy.id, 0)
                others = self.sums([each for each in behind if not is_rival(each)])
                caps = self._caps(proxy, proxy.outlets[0], target) or uncapped
                yield from (
                    Way(share, each, others, caps) for each in behind if is_rival(each) and each.peak is not ZERO
                )

    def _caps(self, proxy: Proxy, outlet: Outlet, target: str) -> tuple[Range, Range] | None:
        if outlet.share and (server := self.fleet.servers.get(target)):
            cap = ranges.percent_down(self._ceilings.get(target, server.max_connections), outlet.share, "cap")
            return cap, cap
        if outlet.cap:
            return proxy.instances * outlet.cap, (proxy.instances + proxy.surge) * outlet.cap
        return None

    def _proxy_share(self, proxy: Proxy, position: int, target: str, outlet: int | None) -> Share:
        link = proxy.outlets[position].link
        steady, peak = (_if_linked(figure, link, outlet) for figure in self.through(proxy, position, target))
        return Share(proxy.id, proxy.name, steady, peak, proxy=proxy)


def _takes(link: Link, outlet: int | None) -> bool:
    return outlet is None or link.outlet in (None, outlet)


def _if_linked(figure: Range, link: Link, outlet: int | None) -> Range:
    certain = len(link.targets) == 1 and (outlet is None or link.outlet is not None)
    return figure if certain else ranges.one_of((ZERO, figure), "it may connect elsewhere")


def _client_share(client: Client, connections: Sequence[Connection], outlet: int | None) -> Share:
    each = ranges.total(_if_linked(connection.per_instance, connection.link, outlet) for connection in connections)
    opened = ranges.total(connection.per_instance for connection in connections)
    steady = ranges.compute(ranges.PRODUCT, (client.instances, each), client.name)
    peak = (
        steady if client.surge is ZERO else ranges.compute(ranges.PRODUCT, (client.peak_instances, each), client.name)
    )
    return Share(client.id, title_of(client), steady, peak, client, connections[0], each=opened)
