"""What several places that open a pool come to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from connguard.clients.source.openings import Opening, any_of
from connguard.code.values import VARIABLE, Turn, variables_of
from connguard.containers.endpoints import read_endpoint
from connguard.containers.variable_names import Role, classify
from connguard.model import ranges
from connguard.model.containers import Endpoint, Pool
from connguard.model.ranges import INFINITE, ZERO, Range
from connguard.model.source import Origin
from connguard.model.values import Partial, Scalar, Value

_LOCAL = ("localhost", "127.0.0.1")


def pools_of(openings: Sequence[Opening], env: Mapping[str, Value]) -> tuple[Pool, ...]:
    """One pool for each variable that is connected by. Alternatives stay together."""
    endpoints = [_endpoint(opening.url, env) for opening in openings]
    keys = [endpoint.label if endpoint.label in env else endpoint.host or "" for endpoint in endpoints]
    main = next(filter(None, keys), "")
    keys = [key or main for key in keys]
    if any(_exclude(one.way, other.way) for one in openings[:50] for other in openings[:50]):
        keys = [main] * len(keys)
    pools = []
    for key in dict.fromkeys(keys):
        members = [opening for opening, its in zip(openings, keys, strict=True) if its == key]
        own = [endpoint for endpoint, its in zip(endpoints, keys, strict=True) if its == key]
        endpoint = next((one for one in own if key in (one.label, one.host)), own[0])
        size = _combined(members, 0, lambda opening: opening.size)
        overflow = _combined(members, 0, lambda opening: opening.overflow)
        pools.append(Pool(endpoint, size, overflow, members[0].library))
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


def _combined(openings: Sequence[Opening], depth: int, figure: Callable[[Opening], Range]) -> Range:
    """Those on one way add up, and a fork's branches are alternatives. What may or may not run is [largest, sum]."""
    certain = [figure(opening) for opening in openings if len(opening.way) == depth]
    forks: dict[object, dict[Turn, list[Opening]]] = {}
    for opening in openings:
        if len(opening.way) > depth:
            forks.setdefault(opening.way[depth].fork, {}).setdefault(opening.way[depth], []).append(opening)
    possible: list[Range] = []
    for branches in forks.values():
        sizes = [_combined(members, depth + 1, figure) for members in branches.values()]
        size = any_of(sizes, "it depends on a condition that is only known at run time", None)
        if any(turn.repeats for turn in branches) and size.high and not size.is_unlimited:
            size = ranges.unknown(size.label, "pools are opened in a loop", size.source, size.low)
        (certain if len(branches) > 1 else possible).append(size)
    parts = [part for part in (_sum(certain), *possible) if part is not ZERO]
    if len(parts) < 2:
        return parts[0] if parts else ZERO
    # One place without a limit, such as a migration's, does not show that the service has none.
    largest = max(parts, key=lambda part: (part.low != INFINITE or (bool(certain) and part is parts[0]), part.low))
    whole = ranges.total(parts)
    if largest.ends == whole.ends:
        return largest
    # Within one function, the first of two pools may be gone before the second opens.
    single = max((figure(opening).low for opening in openings), default=0) if not depth else largest.low
    why = f"pools are opened in {len(parts)} places, which may or may not all run in one process"
    return Range(min(largest.low, single), whole.high, Origin.UNKNOWN, largest.label, largest.source, why)


def _sum(sizes: Sequence[Range]) -> Range:
    whole = ranges.total(sizes)
    return (
        replace(whole, label=sizes[0].label, source=sizes[0].source) if whole.operands and not whole.source else whole
    )
