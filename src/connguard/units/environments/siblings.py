"""Environments with names of their own, told by the company that they keep: perf-lab/ beside prod/ and staging/."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from connguard.catalog.environments import PRODUCTION, listed, spellings
from connguard.units.environments.things import likenesses
from connguard.units.found import Found
from connguard.units.path_words import environment_in, is_place, stem

Place = tuple[str, ...]


def sibling_environments(unnamed: Sequence[Found], groups: Mapping[str, Sequence[Found]]) -> dict[Found, str]:
    """Such a name has to deploy what production does. It then counts wherever it is a folder."""
    beside: dict[Place, set[str]] = defaultdict(set)  # the files and folders in each folder that name an environment
    for place in {unit.plan.place for units in groups.values() for unit in units}:
        for depth, part in enumerate(place):
            beside[place[:depth]] |= {part} if environment_in(part) else set()
    candidates: dict[str, dict[Found, Place]] = defaultdict(dict)
    for unit in unnamed:
        for name, folder in _candidates(unit.plan.place, beside):
            candidates[name][unit] = folder
    in_production = likenesses(groups.get(PRODUCTION, ()))
    names: dict[Found, str] = {}
    for name, folders in candidates.items():
        own, homes = likenesses(folders), set(folders.values())
        # A lone folder with things of its own may be what is common to all.
        if own & in_production and (own <= in_production or len(homes) > 1 or any(map(_lists_them, homes))):
            names |= dict.fromkeys(folders, name)
    known = set(names.values())
    return {unit: part for unit in unnamed for part in unit.plan.place if part in known} | names


def _candidates(place: Place, beside: Mapping[Place, set[str]]) -> Iterator[tuple[str, Place]]:
    for depth, part in enumerate(place):
        folder, others = place[:depth], beside.get(place[:depth], set())
        environments = set(map(environment_in, others))
        if PRODUCTION in environments and (len(environments) > 1 or _lists_them(folder)):
            name = next(filter(None, (_in_place_of_the_word(part, other) for other in sorted(others))), "")
            if name and not is_place(name) and name.lower() not in listed("layers"):
                yield name, folder


def _in_place_of_the_word(part: str, other: str) -> str:
    """The `lab` of values-lab.yaml, beside values-prod.yaml."""
    around = re.split(rf"(?i)(?<![a-z])(?:{'|'.join(spellings())})(?![a-z])", stem(other), maxsplit=1)
    if len(around) < 2 or (stem(part) == part) != (stem(other) == other):
        return ""
    found = re.fullmatch(f"{re.escape(around[0])}(.+){re.escape(around[1])}", stem(part))
    return found[1] if found else ""


def _lists_them(folder: Place) -> bool:
    return bool(folder) and folder[-1].lower() in listed("folders")
