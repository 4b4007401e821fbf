"""What several places that open a pool come to."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from connguard.clients.source.openings import CONNECTION, HANDED, PROGRAM, REQUEST, STRAY, USED, Opening, any_of
from connguard.code.values import VARIABLE, Turn, variables_of
from connguard.containers.endpoints import read_endpoint
from connguard.containers.variable_names import Role, classify
from connguard.model import ranges
from connguard.model.containers import Endpoint, Pool
from connguard.model.ranges import INFINITE, ZERO, Range
from connguard.model.source import Origin
from connguard.model.values import Partial, Scalar, Value

Load = tuple[Range, Range]  # size and overflow
_HOW_OFTEN = {
    REQUEST: "for each request",
    HANDED: "in a function that may be called any number of times",
    USED: "in a function that has many callers",
}
_WHAT = {CONNECTION: "a connection is opened", "": "more are started"}
_LOCAL = ("localhost", "127.0.0.1")


def pools_of(openings: Sequence[Opening], env: Mapping[str, Value]) -> tuple[Pool, ...]:
    """One pool for each variable that is connected by. Alternatives stay together."""
    endpoints = [_endpoint(opening.url, env) for opening in openings]
    keys = [endpoint.label if endpoint.label in env else endpoint.host or "" for endpoint in endpoints]
    main = next(filter(None, keys), "")
    keys = [key or main for key in keys]
    pairs = combinations(zip(openings[:50], keys, strict=False), 2)
    if any(its != theirs and _exclude(one.way, other.way) for (one, its), (other, theirs) in pairs):
        keys = [main] * len(keys)
    pools = []
    for key in dict.fromkeys(keys):
        members = [opening for opening, its in zip(openings, keys, strict=True) if its == key]
        own = [endpoint for endpoint, its in zip(endpoints, keys, strict=True) if its == key]
        endpoint = next((one for one in own if key in (one.label, one.host)), own[0])
        library = next((one.library for one in members if one.library not in ("", CONNECTION)), members[0].library)
        load = _load(members, _has_a_home(members) or not _has_a_home(openings))
        places = tuple(one.at for one in members if one.at and one.library not in ("", CONNECTION))
        pools.append(Pool(endpoint, *load, library, places))
    return tuple(pools)


def _exclude(one: Sequence[Turn], other: Sequence[Turn]) -> bool:
    return any(a.fork == b.fork and a.branch != b.branch for a, b in zip(one, other, strict=False))


def _endpoint(url: Value, env: Mapping[str, Value]) -> Endpoint:
    names = variables_of(url)
    places = [name for name in names if classify(name).role in (Role.URL, Role.HOST)] or names[:1] * (len(names) == 1)
    label = next((name for name in places if name in env), places[0] if places else "")
    if label in env and not isinstance(url, Partial | Scalar):
        url = env[label]
    endpoint = read_endpoint(label, url)
    if label not in env and (label or endpoint.host in _LOCAL):  # a developer's fallback says nothing of production
        return Endpoint(label)
    endpoint.addresses = tuple(address for address in endpoint.addresses if address.kind != VARIABLE)
    return endpoint


def figure_of(openings: Sequence[Opening]) -> Range:
    return _combined(openings, 0, True)[0]


def _has_a_home(openings: Sequence[Opening]) -> bool:
    return any(one.size.low and not (one.way and one.way[0].kind == STRAY) for one in openings)


def _load(openings: Sequence[Opening], is_a_client: bool) -> Load:
    """Plain connections come on top of a pool, as its overflow does."""
    if any(one.library != CONNECTION and one.size.low for one in openings):
        openings = [
            replace(one, size=ZERO, overflow=one.size) if one.library == CONNECTION else one for one in openings
        ]
    return _combined(openings, 0, is_a_client)


def _combined(openings: Sequence[Opening], depth: int, is_a_client: bool) -> Load:
    """Those on one way add up, and a fork's branches are alternatives. What may or may not run raises only the top.

    `is_a_client`: no pool outside these is sure, so one of these is taken to open.
    """
    sure = [(one.size, one.overflow) for one in openings if len(one.way) == depth]
    forks: dict[Turn, dict[Turn, list[Opening]]] = {}
    for one in (one for one in openings if len(one.way) > depth):
        turn = one.way[depth]
        forks.setdefault(turn._replace(branch=0), {}).setdefault(turn, []).append(one)
    is_sure = {fork: len(branches) > 1 or fork == PROGRAM for fork, branches in forks.items()}
    loads = {fork: _of_fork(branches, depth, False) for fork, branches in forks.items()}
    has_a_pool = any(size.low for size, _ in (*sure, *(loads[fork] for fork in forks if is_sure[fork])))
    if is_a_client and not has_a_pool and forks:
        floors = {fork: _of_fork(branches, depth, True) for fork, branches in forks.items()}
        chosen = _likeliest(floors, depth)
        loads[chosen], is_sure[chosen] = floors[chosen], True
    sure += [loads[fork] for fork in forks if is_sure[fork]]
    possible = [loads[fork] for fork in forks if not is_sure[fork]]
    size, overflow = (_widened([one[at] for one in sure], [one[at] for one in possible]) for at in (0, 1))
    return size, overflow


def _likeliest(floors: Mapping[Turn, Load], depth: int) -> Turn:
    """Of separate files and functions, the largest pool; of branches, the smallest.

    One place without a limit, such as a migration's, does not show that the service has none.
    """
    lows = {fork: size.low for fork, (size, _) in floors.items()}
    return min(
        lows,
        key=lambda fork: (
            not lows[fork],
            lows[fork] == INFINITE,
            fork != PROGRAM,
            fork.kind == STRAY,
            lows[fork] * (1 if depth else -1),
        ),
    )


def _of_fork(branches: Mapping[Turn, Sequence[Opening]], depth: int, is_a_client: bool) -> Load:
    loads = [_combined(members, depth + 1, is_a_client) for members in branches.values()]
    why = "it depends on a condition that is only known at run time"
    size, overflow = (any_of(figures, why, None) for figures in zip(*loads, strict=True))
    for turn, members in branches.items():
        if turn.repeats:
            what = _WHAT.get(members[0].library, "a pool is opened")
            why, at = f"{what} {_HOW_OFTEN.get(turn.kind, 'in a loop')}", members[0].at
            if size.high and not size.is_open and not size.is_unlimited:
                size = ranges.unknown(size.label, why, at or size.source, size.low)
            elif overflow.high and not size.high:
                overflow = ranges.unknown(overflow.label, why, at or overflow.source, overflow.low)
    return size, overflow


def _widened(sure: Sequence[Range], possible: Sequence[Range]) -> Range:
    least, possible = _sum(sure), [figure for figure in possible if figure.high]
    if not possible or least.is_unlimited:
        return least
    first = least if least.high else possible[0]
    doubt = next((figure for figure in (least, *possible) if figure.is_open), None)
    why = "more may be opened, in code that may or may not run in this process"
    high = least.high + sum(figure.high for figure in possible)
    return Range(least.low, high, Origin.UNKNOWN, first.label, (doubt or first).source, doubt.note if doubt else why)


def _sum(sizes: Sequence[Range]) -> Range:
    sizes = [size for size in sizes if size is not ZERO]
    whole = ranges.total(sizes)
    return (
        replace(whole, label=sizes[0].label, source=sizes[0].source) if whole.operands and not whole.source else whole
    )
