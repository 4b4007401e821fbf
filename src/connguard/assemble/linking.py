"""Deciding which server or pooler an endpoint is charged to."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from connguard.assemble import hosts
from connguard.assemble.databases import undiscovered
from connguard.assemble.pooler_keys import poolers_by_key
from connguard.assemble.targets import ONLY_SERVER, Targets
from connguard.assemble.trails import Listener, Trail, Trails
from connguard.containers.servers import recognise_host
from connguard.model.containers import Endpoint
from connguard.model.facts import Database, Login, Pooler, Route
from connguard.model.fleet import Link
from connguard.model.names import some_of


class Caller(NamedTuple):
    """Where a connection starts."""

    namespace: str = ""
    unit: str = ""
    beside: tuple[Listener, ...] = ()  # in the same pod


class Linker:
    def __init__(self, targets: Targets, trails: Trails) -> None:
        self.targets = targets
        self._trails = trails
        self.logins: dict[tuple[str, int], dict[Login, None]] = defaultdict(dict)  # by pooler and route
        self.trails_to: dict[str, list[tuple[Trail, Link]]] = defaultdict(list)  # by target
        self._tunnels: set[str] = set()  # being passed through right now

    def link(self, endpoint: Endpoint, caller: Caller) -> Link:
        trails = self._trails.follow(endpoint, caller.namespace, caller.unit, caller.beside)
        first, *others = links = [self._along(trail, caller) for trail in trails]
        if all(other.targets == first.targets for other in others):
            return first if all(other.outlet == first.outlet for other in others) else replace(first, outlet=None)
        targets = tuple(dict.fromkeys(target for link in links for target in link.targets))
        why = f"{endpoint.label or 'its connection'} can lead to any of {len(targets)} servers or poolers"
        return Link(targets, why, None if any(target in self.targets.poolers for target in targets) else 0)

    def _along(self, trail: Trail, caller: Caller) -> Link:
        link = self._discovered(trail, caller) or self._by_key(trail) or self._left_over(trail)
        if len(link.targets) == 1:
            self.trails_to[link.targets[0]].append((trail, link))
            self.targets.public_hosts[link.targets[0]].update(filter(hosts.is_public, trail.hosts))
        return link

    def destination(self, endpoint: Endpoint, caller: Caller) -> Listener | None:
        """Where the files or a `match` lead it, if that is certain."""
        first, *others = (
            trail.found[0]
            if len(trail.found) == 1
            else self.targets.matching(trail.hosts, trail.secrets, trail.endpoint.port)
            for trail in self._trails.follow(endpoint, caller.namespace, caller.unit, caller.beside)
        )
        return first if all(other is first for other in others) else None

    def to_names(self, names: Sequence[str], endpoint: Endpoint) -> Link:
        """To one of the databases or poolers that the config names."""
        found = [each for name in names for each in self.targets.meant_by(name)]
        if len(found) > len(names):
            return self._to(found, endpoint, f"the config's name fits {some_of(each.id for each in found)}")
        return self._to(found, endpoint, "the config says so" if len(names) == 1 else "the config names several")

    def _discovered(self, trail: Trail, caller: Caller) -> Link | None:
        label = trail.endpoint.label or "its connection"
        tunnels: list[Listener] = [each for each in caller.beside if isinstance(each, Pooler) and each.passes_through]
        found = trail.found or self._hosted(trail) or ([] if trail.hosts else tunnels[:1])
        if not found or (trail.is_circumstantial and self.targets.matching(trail.hosts, ())):
            return None
        tunnel = found[0]
        if not (isinstance(tunnel, Pooler) and tunnel.passes_through):
            return self._to(found, trail.endpoint, f"{label} leads to {' or '.join(each.name for each in found)}")
        if tunnel.id in self._tunnels or not tunnel.routes:
            return None
        self._tunnels.add(tunnel.id)
        far_ends = [
            replace(route.endpoint, label=label, database=trail.endpoint.database, user=trail.endpoint.user)
            for route in _on_its_port(tunnel, trail.endpoint)
        ]
        links = [self.link(end, Caller(tunnel.namespace, caller.unit)) for end in far_ends]
        self._tunnels.remove(tunnel.id)
        targets = tuple(dict.fromkeys(target for link in links for target in link.targets))
        return replace(
            links[0], targets=targets, limit=far_ends[0].limit if tunnel in tunnels and trail.found else None
        )

    def _hosted(self, trail: Trail) -> list[Listener]:
        """A provider's host names a server, and perhaps a pooler before it, that no file declares."""
        hosted = recognise_host(_at_last_host(trail)) if trail.hosts else ()
        if not hosted or self.targets.matching(trail.hosts, ()) in self.targets.poolers.values():
            return []
        poolers: list[Listener] = []
        for listener in hosted:
            if isinstance(listener, Pooler):
                poolers.append(listener)
                if listener.id not in self.targets.poolers:
                    self.targets.add(listener)
        return poolers

    def _by_key(self, trail: Trail) -> Link | None:
        """A secret that is not in the files may still say, by a key such as pgbouncer-host, that it leads to one."""
        poolers = [] if trail.hosts else poolers_by_key(trail, self.targets)
        if not poolers:
            return None
        link = self._to(poolers, trail.endpoint, "the key of its secret names a pooler")
        return replace(link, assumed=len(poolers) == 1)

    def _left_over(self, trail: Trail) -> Link:
        endpoint, targets = trail.endpoint, self.targets
        if declared := targets.matching(trail.hosts, trail.secrets, endpoint.port):
            return self._to([declared], endpoint, f"the config's match for {declared.name} fits")
        if declared := targets.catch_all():
            return self._to([declared], endpoint, f"{declared.name} is the one declared database")
        if trail.hosts:
            host = trail.hosts[-1]
            hosted = [each for each in recognise_host(_at_last_host(trail)) if isinstance(each, Database)]
            database = hosted[0] if hosted else undiscovered(host, host, endpoint.source, endpoint.engine)
            return self._to([targets.imply(database, (host,))], endpoint, f"{endpoint.label or 'it'} names this host")
        if candidates := targets.candidates(endpoint.engine, trail.namespace):
            if id := trail.other_server:
                database = undiscovered(id, id.rpartition(":")[2], endpoint.source, endpoint.engine)
                return self._to([targets.imply(database, ())], endpoint, f"{endpoint.label or 'it'} refers to it")
            if len(candidates) > 1:
                counts = Counter(each.name for each in candidates)
                names = sorted(each.name if counts[each.name] == 1 else each.id for each in candidates)
                return self._to(candidates, endpoint, f"it could use any of {some_of(names)}")
            return replace(
                self._to(candidates, endpoint, f"it uses {candidates[0].name}, the only database"), assumed=True
            )
        match = tuple(f"secret:{secret}" for secret in trail.secrets[:1])
        id, name = (match[0], trail.secrets[0]) if match else (ONLY_SERVER, ONLY_SERVER)
        database = targets.imply(undiscovered(id, name, endpoint.source, endpoint.engine), match)
        return self._to([database], endpoint, "it is known only by its secret" if match else "nothing names its server")

    def _to(self, listeners: Sequence[Listener], endpoint: Endpoint, why: str) -> Link:
        only = self.targets.only
        ids = tuple(dict.fromkeys(only.id if only and isinstance(each, Database) else each.id for each in listeners))
        outlet: int | None = 0
        for pooler in listeners:
            if isinstance(pooler, Pooler):
                positions = _routes_for(pooler, endpoint.database)
                outlet = positions[0] if len(positions) == 1 and len(listeners) == 1 else None
                for position in positions:
                    self.logins[pooler.id, position][_login(endpoint)] = None
        return Link(ids, why, outlet, login=(endpoint.database, endpoint.user))


def _at_last_host(trail: Trail) -> Endpoint:
    return trail.endpoint if trail.endpoint.host == trail.hosts[-1] else replace(trail.endpoint, host=trail.hosts[-1])


def _login(endpoint: Endpoint) -> Login:
    if endpoint.database and endpoint.user:
        return Login(endpoint.database, endpoint.user)
    secret = next((address.name for address in endpoint.addresses if address.is_secret), "")
    return Login(endpoint.database, endpoint.user, secret)


def _routes_for(pooler: Pooler, database: str | None) -> list[int]:
    for wanted in (database, "*") if database else ():
        if positions := [position for position, route in enumerate(pooler.routes) if wanted in route.databases]:
            return positions
    return list(range(len(pooler.routes))) or [0]


def _on_its_port(tunnel: Pooler, endpoint: Endpoint) -> Sequence[Route]:
    """A tunnel to several servers has a port for each."""
    if len(tunnel.ports) == len(tunnel.routes) and endpoint.port in tunnel.ports:
        return [tunnel.routes[tunnel.ports.index(endpoint.port)]]
    return tunnel.routes
