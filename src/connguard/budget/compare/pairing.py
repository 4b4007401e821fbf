"""Which thing in the old result a thing in the new one continues, through renames, moves and splits."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence, Set
from typing import TypeVar

from connguard.model.change import Load
from connguard.model.fleet import Client
from connguard.model.result import EnvironmentResult, Share, Status

T = TypeVar("T")
Pairs = list[tuple[T | None, T | None]]


def pair(before: Sequence[T], after: Sequence[T], *keys: Callable[[T], Hashable]) -> Pairs[T]:
    """One to one by the first key, what is left by the second, and so on. The rest are paired with None."""
    old, new = dict(enumerate(before)), dict(enumerate(after))
    pairs: Pairs[T] = []
    for key in keys:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for position, item in old.items():
            waiting[key(item)].append(position)
        for position, item in list(new.items()):
            if queue := waiting.get(key(item)):
                pairs.append((old.pop(queue.popleft()), new.pop(position)))
    return [*pairs, *((None, item) for item in new.values()), *((item, None) for item in old.values())]


def pair_shares(before: Sequence[Share], after: Sequence[Share]) -> Pairs[Share]:
    return pair(
        before,
        after,
        lambda share: (share.id, share.environment, share.peak.ends),
        lambda share: (share.id, share.environment),
        lambda share: (share.name, share.peak.ends),
        lambda share: share.name,
        lambda share: likeness_of(share.client) if share.client else id(share),
    )


def likeness_of(client: Client) -> Hashable:
    """What a rename leaves as it was."""
    return client.kind, client.peak_instances.ends, tuple(each.per_instance.ends for each in client.connections)


def pair_loads(before: Sequence[Load], after: Sequence[Load]) -> Pairs[Load]:
    """By id, by name, and then by their clients: a renamed database keeps its debt."""
    pairs = pair(before, after, lambda load: (load.kind, load.id), lambda load: (load.kind, load.name))
    gone = [old for old, new in pairs if old and not new]
    come = [new for old, new in pairs if new and not old]

    def likeness(old: Load, new: Load) -> tuple[float, ...]:
        clients = _overlap({share.name for share in old.shares}, {share.name for share in new.shares})
        return (clients if old.kind == new.kind else 0,)

    renamed = _best_matches(gone, come, likeness)
    return [*((old, new) for old, new in pairs if old and new), *zip(renamed, come, strict=True)]


def ancestors_of(
    before: Sequence[EnvironmentResult], after: Sequence[EnvironmentResult]
) -> dict[str, list[EnvironmentResult]]:
    """The old environments that each new one continues, the nearest first.

    An old one has one heir, so a copy of it starts with no debt. Others descend from it only if it was split or merged.
    """
    traits = {id(env): _traits(env) for env in (*before, *after)}

    def likeness(old: EnvironmentResult, new: EnvironmentResult) -> tuple[float, ...]:
        units, figures, names = map(_overlap, traits[id(old)], traits[id(new)])
        same_name = old.name == new.name
        both_over = old.status == new.status == Status.OVER and (same_name or units + names > 0)
        return same_name and units > 0, units, same_name, figures, both_over, names

    matches = list(zip(_best_matches(before, after, likeness), after, strict=True))
    heirs = {old.name: new for old, new in matches if old}
    names = {env.name for env in after}

    def descends(old: EnvironmentResult, new: EnvironmentResult) -> bool:
        inherited = set(new.fleet.units) & set(old.fleet.units)
        kept_by_heir = set(heirs[old.name].fleet.units) if old.name in heirs else set()
        is_piece = old.name not in names and inherited == set(new.fleet.units)
        return bool(inherited) and (is_piece or not inherited <= kept_by_heir)

    return {
        new.name: [*([main] if main else []), *(old for old in before if old is not main and descends(old, new))]
        for main, new in matches
    }


def _traits(env: EnvironmentResult) -> tuple[Set[Hashable], ...]:
    shares = [share for judged in env.servers for share in judged.shares]
    names = {*(client.name for client in env.fleet.clients), *(judged.server.name for judged in env.servers)}
    return set(env.fleet.units), {(share.name, share.peak.ends) for share in shares}, names


def _overlap(one: Set[Hashable], other: Set[Hashable]) -> float:
    return len(one & other) / (len(one | other) or 1)


def _best_matches(
    before: Sequence[T], after: Sequence[T], likeness: Callable[[T, T], tuple[float, ...]]
) -> list[T | None]:
    """For each of `after`, one of `before` or None: the most alike pairs first, and none with nothing in common."""
    scores = {(i, j): likeness(old, new) for i, old in enumerate(before) for j, new in enumerate(after)}
    matches: list[T | None] = [None] * len(after)
    taken = set()
    for i, j in sorted(scores, key=scores.__getitem__, reverse=True):
        if any(scores[i, j]) and i not in taken and matches[j] is None:
            taken.add(i)
            matches[j] = before[i]
    return matches
