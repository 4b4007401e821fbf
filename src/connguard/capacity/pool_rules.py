"""The arithmetic of poolers that keep a pool on each of their servers for each database and user."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from connguard.capacity.pgbouncer.pairs import ANY, BY_PAIRS, UNNAMED, Pair, known_mode, merged
from connguard.model import ranges
from connguard.model.containers import Endpoint
from connguard.model.facts import Login, Route
from connguard.model.patterns import regex
from connguard.model.ranges import ZERO, Range

_ORDINAL = regex(r"(?<=-)\d+(?=\.[a-z][^.]*(\.[^.]+\.svc(\..*)?)?\Z)")  # in the name of a StatefulSet's pod


class Backend(NamedTuple):
    endpoint: Endpoint
    size: Range
    minimum: Range = ZERO


@dataclass(slots=True, eq=False)
class PoolRule:
    """For a database and a user. Either may be ANY, which gives each name that is asked for a pool of its own."""

    database: str
    user: str
    backends: Sequence[Backend]
    mode: str = ""
    one_database: bool = False  # whatever is asked for, so those share a pool
    one_user: bool = False
    shared: Range | None = None  # caps the sum of all the pools that have this very figure


def routes_of(rules: Sequence[PoolRule]) -> tuple[Route, ...]:
    """At worst all of a pool's clients are on its primary, or all on one replica, so each server is charged in full."""
    groups: dict[frozenset[Hashable], list[PoolRule]] = defaultdict(list)
    for rule in rules:
        if rule.backends:
            groups[frozenset(_server(backend.endpoint) for backend in rule.backends)].append(rule)
    routes = []
    for own in groups.values():
        servers: dict[Hashable, Endpoint] = {}
        for backend in own[0].backends:
            servers.setdefault(_server(backend.endpoint), backend.endpoint)
        first, *further = (
            Route(
                endpoint,
                tuple(dict.fromkeys(rule.database for rule in own)),
                partial(_opened, own, server, "size"),
                kept=partial(_opened, own, server, "minimum"),
            )
            for server, endpoint in servers.items()
        )
        routes.append(replace(first, further=tuple(further)))
    return tuple(routes)


def mode_of(rules: Iterable[PoolRule]) -> str:
    """Empty unless they all agree."""
    modes = {known_mode(rule.mode) for rule in rules}
    return modes.pop() if len(modes) == 1 else ""


def _server(endpoint: Endpoint) -> Hashable:
    """The pods of one StatefulSet are judged as one server."""
    return _ORDINAL.sub("", endpoint.host or ""), endpoint.port, endpoint.addresses


def _opened(rules: Sequence[PoolRule], server: Hashable, figure: str, logins: Sequence[Login]) -> Range:
    """Over the pools that these logins use. A minimum is kept for every pool that is named, used or not."""
    options = [_pools_of(login, rules) for login in logins]
    if not logins or figure == "minimum":
        named = [rule for rule in rules if not logins or ANY not in (rule.database, rule.user)]
        options += [[_pool(rule, Login(None, None))] for rule in named]
    bound = partial(_bound, server, figure)
    most = list(dict.fromkeys(pool for pools in options for pool in pools))
    fewest = merged([pools[0] for pools in options if len(pools) == 1])
    lows, high = [bound(fewest)] if fewest else [bound([pool]) for pool in options[0]], bound(most)
    if not logins and len(rules) == 1 and rules[0].user == ANY and (shared := rules[0].shared):
        return ranges.one_of((high, shared), BY_PAIRS) if high.high else high
    if all(low.ends == high.ends for low in lows):
        return high
    return ranges.one_of([*lows, high], BY_PAIRS)


def _pools_of(login: Login, rules: Sequence[PoolRule]) -> list[Pair[PoolRule]]:
    """Each that it may use. A name beats ANY, and a login that fits no rule may have been misread."""
    fitting = list(rules)
    for field, name in (("database", login.database), ("user", login.user)):
        for wanted in (name, ANY) if name else ():
            if narrower := [rule for rule in fitting if getattr(rule, field) == wanted]:
                fitting = narrower
                break
    return [_pool(rule, login) for rule in fitting]


def _pool(rule: PoolRule, login: Login) -> Pair[PoolRule]:
    unnamed = f"{UNNAMED}{login.via}"
    database = "" if rule.one_database or rule.database != ANY else login.database or unnamed
    return Pair(rule, database, "" if rule.one_user or rule.user != ANY else login.user or unnamed)


def _bound(server: Hashable, figure: str, pools: Sequence[Pair[PoolRule]]) -> Range:
    by_cap: dict[Range | None, list[Range]] = defaultdict(list)
    for pool in pools:
        by_host: dict[str | None, list[Range]] = defaultdict(list)
        for backend in pool.entry.backends:
            if _server(backend.endpoint) == server:
                by_host[backend.endpoint.host].append(getattr(backend, figure))
        by_cap[pool.entry.shared].append(ranges.largest(map(ranges.total, by_host.values())))
    sums = (ranges.smallest([ranges.total(sizes), *filter(None, [cap])]) for cap, sizes in by_cap.items())
    return ranges.total(sums, "cap" if figure == "size" else "kept open")
