"""From what each container opens to what one instance opens over each link."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from connguard.model import ranges
from connguard.model.containers import Pool, Stage, Usage
from connguard.model.findings import Finding, Kind
from connguard.model.fleet import Client, Connection, Link
from connguard.model.hazards import SessionUse
from connguard.model.ranges import ZERO, Range, Role
from connguard.model.records import record
from connguard.model.rules import Rule

_Routed = tuple[SessionUse, Sequence[Link]]

WHICH_CONNECTION = "which of its connections it uses is not known"


@record
class Opener:
    """A client container, with each of its pools linked."""

    stage: Stage
    usage: Usage
    pools: list[tuple[Pool, Link]]


def connections_of(openers: Sequence[Opener]) -> tuple[Connection, ...]:
    by_link: dict[Link, list[tuple[Opener, list[Pool]]]] = defaultdict(list)
    for opener in openers:
        own = defaultdict(list)
        for pool, link in opener.pools:
            own[link].append(_with_login(pool, link))
        for link, pools in own.items():
            by_link[link].append((opener, pools))
    connections = [_connection(link, users) for link, users in by_link.items()]
    return tuple(sorted(connections, key=lambda connection: -connection.per_instance.low))


def refusals(client: Client) -> Iterator[Finding]:
    for connection in client.connections if client.instances.high else ():
        if connection.refused:
            wanted, limit = connection.refused
            message = (
                f"{client.name}: one instance can open {wanted} connections, but {limit.note or limit.label} "
                f"refuses all past {limit}. Lower the pool."
            )
            yield Finding(Kind.OVER, Rule.INSTANCE_LIMIT, client.id, message, connection.pool.source or client.source)


def session_uses_of(openers: Sequence[Opener]) -> Callable[[], Sequence[_Routed]]:
    """Each with the links that it may take. The source is searched only if this is called."""
    return cache(lambda: [routed for opener in openers for routed in _routed(opener)])


def _routed(opener: Opener) -> Iterator[_Routed]:
    for use in opener.usage.session_uses():
        pools = [(pool, link) for pool, link in opener.pools if not use.targets or pool.endpoint.label in use.targets]
        if not pools and not any(pool.endpoint.label for pool, _ in opener.pools):  # the config replaced them
            pools = opener.pools
        elif set(use.targets) - {pool.endpoint.label for pool, _ in pools}:
            use = replace(use, doubt=WHICH_CONNECTION)
        engines = {pool.endpoint.engine for pool, _ in pools}
        if pools and (not use.engine or engines & {None, use.engine}):
            yield use, [link for _, link in pools]


def _with_login(pool: Pool, link: Link) -> Pool:
    """A secret on the way may have named the database or the user."""
    database, user = link.login
    if not (database or user) or link.login == (pool.endpoint.database, pool.endpoint.user):
        return pool
    return replace(pool, endpoint=replace(pool.endpoint, database=database, user=user))


def pool_total(pools: Sequence[Pool]) -> Range:
    return ranges.total(figure for pool in pools for figure in (pool.size, pool.overflow.playing(Role.OVERFLOW)))


def _connection(link: Link, users: Sequence[tuple[Opener, list[Pool]]]) -> Connection:
    figures = [(opener.stage, _opened(opener.usage, pools)) for opener, pools in users]
    per_instance = _at_once(figures)
    limits = [link.limit or pool.endpoint.limit for _, pools in users for pool in pools]
    refused = None
    if all(limits) and (limit := limits[0]) and per_instance.high > limit.low:
        refused = (per_instance, limit) if per_instance.low > limit.high and not per_instance.is_unlimited else None
        per_instance = ranges.smallest((per_instance, limit))
    opener, pools = max(users, key=lambda user: (user[0].stage is Stage.MAIN, pool_total(user[1]).low))
    size = max((term for pool in pools for term in _pools_in(pool.size)), key=lambda size: size.low)
    migrates = any(each.usage.migrates for each, _ in users)
    logins = tuple((pool.endpoint.database, pool.endpoint.user) for _, pools in users for pool in pools)
    places, usage = tuple(place for _, pools in users for pool in pools for place in pool.places), opener.usage
    return Connection(link, size, usage.processes, per_instance, usage.threads, migrates, logins, refused, places)


def _pools_in(size: Range) -> Sequence[Range]:
    """Several pools that the source opens by one URL come as their sum."""
    are_apart = size.operation is ranges.SUM and size.is_exact and size.source is not None
    return [term for operand in size.operands for term in _pools_in(operand)] if are_apart else [size]


def _opened(usage: Usage, pools: Sequence[Pool]) -> Range:
    extra = usage.extra.playing(Role.GIVEN)
    return ranges.compute(ranges.PRODUCT, (usage.processes, pool_total(pools) + extra), "per instance")


def _at_once(figures: Sequence[tuple[Stage, Range]]) -> Range:
    """Init containers run one by one, each beside the sidecars that started before it."""
    if not figures[1:]:
        return figures[0][1]
    running, moments = ZERO, []
    for stage, figure in sorted(figures, key=lambda each: each[0] is Stage.MAIN):
        if stage is Stage.INIT:
            moments.append(running + figure)
        else:
            running += figure
    return ranges.largest(moments if running is ZERO else (*moments, running))
