"""The var or values files of one root or chart, as the units that they make."""

import re
from collections.abc import Callable, Sequence, Set
from functools import cache

from connguard.catalog.environments import listed
from connguard.files.tree import folder_of, is_within
from connguard.units.path_words import environment_in, stem, words
from connguard.units.plan import Plan, Tool


def variants(tool: Tool, folder: str, files: Sequence[str], keys_of: Callable[[str], Set[str]]) -> list[Plan]:
    """One unit for each file. Common and secret files apply to the others, as do the parts of one environment."""
    keys = cache(keys_of)
    common = [file for file in files if set(listed("layers")).intersection(words(stem(file)))]
    # One that another file overrides in full is no layer, but an alternative with such a name.
    layers = [
        file for file in common if not any(keys(other) >= keys(file) > set() for other in files if other not in common)
    ]
    mains = [file for file in files if file not in layers]
    covered = {"", *map(environment_in, mains)}
    mains += [file for file in layers if environment_in(file) not in covered]
    stacks = _stacks(mains, keys)
    if not stacks:
        return [Plan(tool, folder, tuple(layers))]
    has_named = not environment_in(folder) and any(map(environment_in, mains))
    plans = []
    for stack in stacks:
        environment = environment_in(stack[-1])
        under = [file for file in layers if file not in stack and environment_in(file) in ("", environment)]
        if tool is Tool.HELM and environment:
            wider = (file for file in mains if file not in stack and _is_narrowed_by(file, stack[-1]))
            under += sorted(wider, key=len)
        alone = _name(stack[-1]) if has_named and not environment and tool is Tool.TERRAFORM else ""
        plans.append(Plan(tool, folder, (*under, *stack), alone))
    return plans


def _stacks(files: Sequence[str], keys: Callable[[str], Set[str]]) -> list[tuple[str, ...]]:
    """An environment's files go together if no two of them set the same key. Else each stands alone."""
    peers: dict[str, list[str]] = {}
    for file in files:
        peers.setdefault(environment_in(file), []).append(file)
    together = {name: tuple(own) for name, own in peers.items() if name and _disjoint(list(map(keys, own)))}
    return list(dict.fromkeys(together.get(environment_in(file), (file,)) for file in files))


def _is_narrowed_by(file: str, other: str) -> bool:
    """values-prod.yaml by values-prod-eu.yaml, and prod/values.yaml by prod/eu/values.yaml."""
    if environment_in(file) != environment_in(other):
        return False
    if folder_of(file) == folder_of(other):
        return stem(other).startswith(tuple(stem(file) + mark for mark in "-_."))
    return stem(file) in ("values", stem(other)) and is_within(other, folder_of(file))


def _disjoint(sets: Sequence[Set[str]]) -> bool:
    return sum(map(len, sets)) == len(set[str]().union(*sets))


def _name(file: str) -> str:
    return re.sub(r"^terraform[-_.]", "", stem(file)) if stem(file) != "terraform" else file.split("/")[-2]
