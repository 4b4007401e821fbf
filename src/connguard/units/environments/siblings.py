"""Environments with names of their own, told by the company that they keep: perf-lab/ beside prod/ and staging/."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import product
from typing import NamedTuple

from connguard.catalog.environments import PRODUCTION, listed, spellings
from connguard.units.environments.things import likenesses
from connguard.units.found import Found
from connguard.units.path_words import environment_in, is_place, stem
from connguard.units.plan import Tool

Place = tuple[str, ...]


class _Pattern(NamedTuple):
    """What stands around the environment in the name of a file or folder."""

    before: str
    after: str
    is_file: bool


def sibling_environments(unnamed: Sequence[Found], groups: Mapping[str, Sequence[Found]]) -> dict[Found, str]:
    """Such a name has to deploy what production does. It then counts wherever it is a folder."""
    beside: dict[Place, set[str]] = defaultdict(set)  # the files and folders in each folder that name an environment
    for place in {unit.plan.place for units in groups.values() for unit in units}:
        for depth, part in enumerate(place):
            beside[place[:depth]] |= {part} if environment_in(part) else set()
    patterns = {folder: _patterns(folder, names) for folder, names in beside.items()}
    candidates: dict[str, dict[Found, Place]] = defaultdict(dict)
    for unit in unnamed:
        for name, folder in _candidates(unit.plan.place, patterns):
            candidates[name][unit] = folder
    in_production = likenesses(groups.get(PRODUCTION, ()))
    names: dict[Found, str] = {}
    for name, folders in candidates.items():
        own, homes = likenesses(folders), set(folders.values())
        # A lone folder with things of its own may be what is common to all, unless it is rendered as a whole.
        is_whole = all(unit.plan.tool is not Tool.FILE for unit in folders)
        is_alike = own <= in_production or (is_whole and 2 * len(own & in_production) > len(own))
        if own & in_production and (is_alike or len(homes) > 1 or any(map(_lists_them, homes))):
            names |= dict.fromkeys(folders, name)
    known = set(names.values())
    return {unit: part for unit in unnamed for part in unit.plan.place if part in known} | names


def _patterns(folder: Place, names: Set[str]) -> set[_Pattern]:
    """None, unless production is among them, and another environment or the folder's name shows what they are."""
    environments = set(map(environment_in, names))
    if PRODUCTION not in environments or not (len(environments) > 1 or _lists_them(folder)):
        return set()
    word = re.compile(rf"(?i)(?<![a-z])(?:{'|'.join(spellings())})(?![a-z])")
    pieces = ((word.split(stem(name), maxsplit=1), stem(name) != name) for name in names)
    return {_Pattern(around[0], around[1], is_file) for around, is_file in pieces if around[1:]}


def _candidates(place: Place, patterns: Mapping[Place, Set[_Pattern]]) -> Iterator[tuple[str, Place]]:
    """The `lab` of values-lab.yaml, beside values-prod.yaml."""
    for depth, part in enumerate(place):
        text, known = stem(part), patterns.get(place[:depth], ())
        cuts = [mark.start() for mark in re.finditer("[-_.]", text)] if known else []
        for start, end in product((0, *(cut + 1 for cut in cuts)), (*cuts, len(text))):
            name = text[start:end]
            is_plain = name and not is_place(name) and name.lower() not in listed("layers")
            if is_plain and _Pattern(text[:start], text[end:], text != part) in known:
                yield name, place[:depth]


def _lists_them(folder: Place) -> bool:
    return bool(folder) and folder[-1].lower() in listed("folders")
