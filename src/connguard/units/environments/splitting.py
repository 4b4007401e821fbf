"""Telling apart the units of one environment that deploy the same thing.

Two such units part ways at some folder. Each branch there is an alternative, and takes along all that lies below it,
unless the branches complete each other.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence, Set
from itertools import product
from typing import NamedTuple

from connguard.units.path_words import is_place, stem
from connguard.units.plan import Plan, Tool

MOST_COMBINATIONS = 16
_PLAIN = "base"  # the label of api.yaml beside api-prod.yaml


class Member(NamedTuple):
    plan: Plan
    deploys: frozenset[Hashable]  # workloads and databases
    configures: frozenset[Hashable] = frozenset()  # its ConfigMaps, scalers and the like
    is_copy: bool = False  # it has no namespace, and is taken for another form of what has one

    @property
    def claims(self) -> frozenset[Hashable]:
        return self.deploys or self.configures


class Variant(NamedTuple):
    labels: tuple[str, ...]
    members: tuple[int, ...]
    exhaustive: bool = True  # false when some combinations of alternatives were not made
    site: tuple[str, ...] = ()  # variants with one site are forms of one deployment
    is_cluster: bool = False  # it surely runs at the same time as those of other sites


def split(members: Sequence[Member]) -> list[Variant]:
    return _split(members, list(range(len(members))), 0)


def claimed(members: Iterable[Member]) -> set[Hashable]:
    return {key for member in members for key in member.deploys | member.configures}


def fitting(candidates: Sequence[Member], taken: Set[Hashable]) -> list[int]:
    """The positions of the candidates that can run beside what is `taken`.

    None, if some are alternatives to each other, or if most are copies, as those of a quick start are.
    """
    deployed = [key for member in candidates for key in member.deploys]
    copies = [member.is_copy for member in candidates if member.deploys]
    if len(deployed) > len(set(deployed)) or 2 * sum(copies) > len(copies):
        return []
    return [position for position, member in enumerate(candidates) if taken.isdisjoint(member.claims)]


def _split(members: Sequence[Member], chosen: list[int], depth: int) -> list[Variant]:
    counts = Counter(key for index in chosen for key in members[index].claims)
    if max(counts.values(), default=1) == 1:
        return [Variant((), tuple(chosen))]
    branches: dict[str, list[int]] = {}
    for number, index in enumerate(chosen, 1):
        place = members[index].plan.place
        branches.setdefault(place[depth] if depth < len(place) else f"#{number}", []).append(index)
    keys = {name: _keys([members[index] for index in branch], depth) for name, branch in branches.items()}
    below = {name: _split(members, branch, depth + 1) for name, branch in branches.items()}
    forks = []
    for rivals in _rivalries(keys):
        options = _options(rivals, keys)
        sides = [[members[index] for name in option for index in branches[name]] for option in options]
        named = [option for option, side in zip(options, sides, strict=True) if _is_named(side)]
        own = named[0] if len(named) == 1 else None  # the environment itself, which the others only resemble
        fork = []
        names = _labels([option[0] for option in options])
        sites, is_cluster = _sites(names, sides, depth) if options[1:] else ([()], False)
        for label, site, option in zip(names, sites, options, strict=True):
            held = set[Hashable]().union(*(keys[name] for name in option))
            lenders = [
                branches[name] for name in rivals if name not in option and (option is own or _differ(held, keys[name]))
            ]
            labels = ("" if option is own else label or (_PLAIN if own else ""),) if options[1:] else ()
            fork += [
                Variant(
                    (*labels, *variant.labels),
                    _completed(variant, lenders, members),
                    variant.exhaustive,
                    (*site, *variant.site),
                    is_cluster or variant.is_cluster,
                )
                for variant in _combine([below[name] for name in option])
            ]
        forks.append(fork)
    return _combine(forks)


def _is_named(side: Sequence[Member]) -> bool:
    return any(member.plan.environment for member in side)


def _sites(labels: list[str], sides: list[list[Member]], depth: int) -> tuple[list[tuple[str, ...]], bool]:
    """Where each side of a fork runs, and whether those sites are known to run at once."""
    folder = "/".join(sides[0][0].plan.place[:depth][-1:])
    running = [
        is_place(label) or is_place(folder) or all(member.plan.parent for member in side)
        for label, side in zip(labels, sides, strict=True)
    ]
    main = max(range(len(sides)), key=lambda at: (_is_named(sides[at]), not labels[at], running[at]))

    def is_apart(at: int) -> bool:
        is_flavour = not labels[main] and not labels[at].isdecimal()  # prod-tls beside prod
        return running[at] or not (is_flavour or _is_form(sides[at], sides[main], depth))

    apart = [at for at in range(len(sides)) if at != main and is_apart(at)]
    sites: list[tuple[str, ...]] = [(labels[at],) if at in apart else () for at in range(len(sides))]
    return sites, any(running[at] or _is_named(sides[at]) for at in apart)


def _is_form(side: Sequence[Member], main: Sequence[Member], depth: int) -> bool:
    """It is the same deployment written another way: for another tool, as a base or a copy, or in the next file."""
    tools = {member.plan.tool for member in side}
    is_next_file = tools == {Tool.FILE} and all(len(member.plan.place) == depth + 1 for member in (*side, *main))
    is_copy = any(member.is_copy for member in (*side, *main)) or _is_named(main) != _is_named(side)
    return is_next_file or is_copy or tools.isdisjoint(member.plan.tool for member in main)


def _differ(one: set[Hashable], other: set[Hashable]) -> bool:
    """Two services that each bring a `redis` are not two forms of one system."""
    return 2 * len(one & other) <= min(len(one), len(other))


def _completed(variant: Variant, lenders: list[list[int]], members: Sequence[Member]) -> tuple[int, ...]:
    """prod/ may replace only a part of base/, and then the rest runs in production too."""
    chosen = list(variant.members)
    for branch in lenders:
        positions = fitting([members[index] for index in branch], claimed(members[index] for index in chosen))
        chosen += [branch[position] for position in positions]
    return tuple(chosen)


def _keys(branch: Sequence[Member], depth: int) -> set[Hashable]:
    # Many applications carry a ConfigMap of the same name. Only files that lie side by side are alternatives for that.
    lone_file = len(branch) == 1 and len(branch[0].plan.place) == depth + 1
    return {key for member in branch for key in member.deploys} | (branch[0].claims if lone_file else set())


def _rivalries(keys: dict[str, set[Hashable]]) -> list[list[str]]:
    """The branches, grouped by whether they share a key, directly or through others."""
    holders: dict[Hashable, list[str]] = {}
    for name, held in keys.items():
        for key in held:
            holders.setdefault(key, []).append(name)
    groups, seen = [], set()
    for first in keys:
        if first not in seen:
            seen.add(first)
            group = [first]
            for name in group:
                found = {other for key in keys[name] for other in holders.pop(key, ())} - seen
                seen |= found
                group += found
            groups.append(sorted(group, key=stem))
    return groups


def _options(rivals: list[str], keys: dict[str, set[Hashable]]) -> list[list[str]]:
    """Largest sets of branches that can run together, so that each branch is in at least one."""
    options: list[list[str]] = []
    covered: set[str] = set()
    for first in rivals:
        if first not in covered:
            option, taken = [first], set(keys[first])
            for name in rivals:
                if name != first and taken.isdisjoint(keys[name]):
                    option.append(name)
                    taken |= keys[name]
            covered.update(option)
            options.append(option)
    return options


def _labels(names: list[str]) -> list[str]:
    """The words of each name that the others lack."""
    worded = [re.split(r"[-_. ]", stem(name)) if not name.startswith("#") else [] for name in names]
    common = set.intersection(*(set(words) for words in worded))
    labels = ["-".join(word for word in words if word and word not in common) for words in worded]
    return labels if len(set(labels)) == len(labels) else [name.lstrip("#") for name in names]


def _combine(forks: Sequence[list[Variant]]) -> list[Variant]:
    fixed = [fork[0] for fork in forks if len(fork) == 1]
    combined = [Variant((), tuple(index for variant in fixed for index in variant.members))]
    for fork in forks:
        if len(fork) > 1:
            combined = _cross(combined, fork)
    return combined


def _cross(ours: list[Variant], theirs: list[Variant]) -> list[Variant]:
    """Alternatives with the same name go together: east with east. Unrelated ones are tried in every pairing."""
    shared = {label for one in ours for label in one.labels} & {label for one in theirs for label in one.labels}
    pairs = list(product(ours, theirs))
    if shared - {""}:
        pairs = [(a, b) for a, b in pairs if shared.intersection(a.labels) == shared.intersection(b.labels)]
        paired = {id(variant) for pair in pairs for variant in pair}
        pairs += [(one, theirs[0]) for one in ours if id(one) not in paired]
        pairs += [(ours[0], one) for one in theirs if id(one) not in paired]
    longest = max(len(ours), len(theirs))
    exhaustive = len(pairs) <= max(MOST_COMBINATIONS, longest)
    if not exhaustive:
        pairs = [(ours[step % len(ours)], theirs[step % len(theirs)]) for step in range(longest)]
    return [
        Variant(
            tuple(dict.fromkeys(a.labels + b.labels)),
            a.members + b.members,
            exhaustive and a.exhaustive and b.exhaustive,
            tuple(dict.fromkeys(a.site + b.site)),
            a.is_cluster or b.is_cluster,
        )
        for a, b in pairs
    ]
