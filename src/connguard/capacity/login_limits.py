"""A role's or a database's own connection limit, as a quota over the clients that log in that way."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from connguard.capacity.ceilings import family_of
from connguard.catalog import table
from connguard.model import ranges
from connguard.model.facts import LoginLimit
from connguard.model.fleet import Client, Connection, Fleet, Proxy, Quota, Server
from connguard.model.ranges import INFINITE
from connguard.model.values import Value, alternatives

EACH_USER = "*"  # as a role's name
_NO_LIMIT = {"postgres": -1, "mysql": 0}


def login_limit(kind: str, name: Value, limit: Value, label: str, engine: str = "postgres") -> Iterator[LoginLimit]:
    """None for a setting that sets no limit. A limit of 0 bars the login, so that one is not in use."""
    options = [each for each in alternatives(limit) if each.present and each.integer() not in (0, _NO_LIMIT[engine])]
    if options:
        figure = ranges.one_of(each.count(label) for each in options)
        figure = figure if len(options) == len(alternatives(limit)) else replace(figure, high=INFINITE)
        yield LoginLimit(kind, name.text() or "", figure, engine)


def with_login_limits(
    servers: Mapping[str, Server], limits: Iterable[LoginLimit], clients: Sequence[Client], proxies: Mapping[str, Proxy]
) -> dict[str, Server]:
    """A limit takes the place of an earlier one for the same role or database."""
    limited = dict(servers)
    for limit in (each for general in limits for each in _for_each_user(general, clients)):
        quotas = {
            id: quota
            for id, server in limited.items()
            if _may_have(server, limit) and (quota := _quota(limit, server, clients, proxies))
        }
        is_placed = bool(limit.servers) or len(quotas) == 1
        for id, quota in quotas.items():
            if not (is_placed or _declared(limited[id], limit)):
                quota = replace(quota, clients=frozenset(), doubtful=quota.clients | quota.doubtful)
            others = (each for each in limited[id].quotas if (each.kind, each.name) != (quota.kind, quota.name))
            limited[id] = replace(limited[id], quotas=(*others, quota))
    return limited


def share_login_limits(fleets: Sequence[Fleet]) -> None:
    """A server enforces its limits on every environment that uses it, whichever one's files set them."""
    enforced: dict[str, list[Quota]] = defaultdict(list)
    for server in (server for fleet in fleets for server in fleet.servers.values()):
        for name in server.shared_as - server.perhaps_as:
            enforced[name] += (quota for quota in server.quotas if quota.kind and quota.clients)
    for fleet in fleets:
        limits = [
            LoginLimit(quota.kind, quota.name, quota.limit, "", (id,))
            for id, server in fleet.servers.items()
            for name in sorted(server.shared_as)
            for quota in enforced[name]
            if all(own.key != quota.key for own in server.quotas)
        ]
        fleet.servers = with_login_limits(fleet.servers, limits, fleet.clients, fleet.proxies)


def _for_each_user(limit: LoginLimit, clients: Sequence[Client]) -> list[LoginLimit]:
    if limit.name != EACH_USER:
        return [limit]
    users = {user or "" for client in clients for each in client.connections for _, user in each.logins}
    return [replace(limit, name=user) for user in sorted(users)]


def _may_have(server: Server, limit: LoginLimit) -> bool:
    if limit.servers:
        return server.id in limit.servers or server.primary in limit.servers
    return not server.primary and (not server.engine or _family(server.engine) == limit.engine)


def _family(engine: str) -> str:
    return "postgres" if family_of(engine) == family_of("postgres") else "mysql"


def _declared(server: Server, limit: LoginLimit) -> Quota | None:
    """A quota of its name in the config says who uses it."""
    return next((each for each in server.quotas if not each.kind and each.name == _name(limit)), None)


def _name(limit: LoginLimit) -> str:
    return limit.name or "unnamed"


def _quota(limit: LoginLimit, server: Server, clients: Sequence[Client], proxies: Mapping[str, Proxy]) -> Quota | None:
    if declared := _declared(server, limit):
        return Quota(declared.name, declared.clients, limit.limit, kind=limit.kind)
    ways = {server.id, *(id for id, proxy in proxies.items() if server.id in proxy.targets)}
    uses = {
        client.id: {each for connection in own for each in _uses(connection, limit)}
        for client in clients
        if (own := [each for each in client.connections if not ways.isdisjoint(each.link.targets)])
    }
    # A pooler's cap covers all its logins, so it says little about what one of them gets.
    mixed = {target for client in clients if uses.get(client.id, {True}) != {True} for target in client.targets}
    pooled = {client.id for client in clients if client.targets & mixed & proxies.keys()}
    certain = frozenset(id for id, answers in uses.items() if answers == {True} and id not in pooled)
    doubtful = frozenset(id for id, answers in uses.items() if answers != {False}) - certain
    return Quota(_name(limit), certain, limit.limit, doubtful, limit.kind) if certain or doubtful else None


def _uses(connection: Connection, limit: LoginLimit) -> Iterator[bool | None]:
    """For each of its pools; None when a name is not known. No application logs in as a role that is for staff."""
    is_for_staff = re.search(table("servers")["staff_logins"], limit.name) is not None
    for database, user in connection.logins or ((None, None),):
        name = user if limit.kind == "role" else database
        if name and limit.name:
            yield name == limit.name
        else:
            yield False if is_for_staff else None
