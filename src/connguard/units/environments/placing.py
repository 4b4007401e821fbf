"""Which environments a unit is in. The first rule that applies decides, and the unit remembers which."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import replace

from connguard.catalog.environments import PRODUCTION, canonical
from connguard.model.facts import Database, Fact, Workload
from connguard.units.environments.by_path import environments_by_path
from connguard.units.environments.siblings import sibling_environments
from connguard.units.environments.splitting import claimed, fitting
from connguard.units.environments.things import likenesses, members_of, plain_paths
from connguard.units.found import Found
from connguard.units.path_words import DEFAULT, by_importance, environment_in, is_thrown_away

Place = tuple[str, ...]

NAMED = "its path, or the name of what it deploys, says so"
SIBLING = "it stands among the files or folders of environments, and deploys what production does"
COUNTERPART = "it names no environment, and a lesser one has a form of its own of it"
OTHER_FORM = "it names no environment, and deploys what production does"
NEAREST = "it names no environment, so it joins the nearest ones in the tree"
ALONE = "it names no environment, and nothing near it names a lasting one"


def place(units: Sequence[Found], unnamed_production: str = PRODUCTION) -> dict[str, list[Found]]:
    """`unnamed_production` is what to call production if no path names it."""
    names = list(environments_by_path(units))
    if not any(names):
        return {DEFAULT: [replace(unit, why=ALONE) for unit in units]} if units else {}
    layout = _Layout(units, names)
    production = PRODUCTION if PRODUCTION in layout.groups else unnamed_production
    layout.place_siblings()
    layout.place_counterparts(production)
    layout.place_the_rest(production if production in layout.groups else DEFAULT)
    return {name: layout.groups[name] for name in by_importance(layout.groups)}


class _Layout:
    def __init__(self, units: Sequence[Found], names: Sequence[str]) -> None:
        self.groups: dict[str, list[Found]] = {}
        self._members = dict(zip(units, members_of(units), strict=True))
        self._deployed: dict[str, set[object]] = defaultdict(set)
        self._below: dict[Place, set[str]] = defaultdict(set)  # the environments that lie below each folder
        self._lasting: set[Place] = set()  # the folders below which one is named in earnest
        self._unplaced: list[Found] = []
        for unit, name in zip(units, names, strict=True):
            if name:
                self._settle(unit, name, NAMED)
            else:
                self._unplaced.append(unit)

    def place_siblings(self) -> None:
        names = sibling_environments(self._unplaced, self.groups)
        for unit, name in names.items():
            self._settle(unit, name, SIBLING)
        self._unplaced = [unit for unit in self._unplaced if unit not in names]

    def place_counterparts(self, production: str) -> None:
        """A lesser environment still runs what it has no form of its own for."""
        lesser = {name: _marks(group) for name, group in self.groups.items() if name != PRODUCTION}
        lesser_only = set[object]().union(*lesser.values()) - _marks(self.groups.get(PRODUCTION, ()))
        taken = {name: claimed(map(self._members.__getitem__, self.groups[name])) for name in lesser}
        moves = []
        for at, branch in self._branches():
            nearest = self._below[at]
            if (rivals := self._rivals(branch, nearest)) or lesser_only & _marks(branch):
                others = {name: self._spare(branch, taken[name], lesser[name]) for name in nearest - {PRODUCTION}}
                moves.append((branch, OTHER_FORM if PRODUCTION in rivals else COUNTERPART, others))
        for branch, why, others in moves:
            for unit in branch:
                self._settle(unit, production, why)
            for name, spare in others.items():
                self.groups[name] += (replace(unit, why=NEAREST) for unit in spare)
        moved = {unit for branch, _, _ in moves for unit in branch}
        self._unplaced = [unit for unit in self._unplaced if unit not in moved]

    def place_the_rest(self, production: str) -> None:
        """A seed.dev.yaml or a values-test.yaml does not make the system around it development's alone."""
        for at, branch in self._branches():
            nearest = self._below[at]
            joined = nearest if at in self._lasting else nearest | {production}
            for unit in branch:
                for name in joined:
                    own = replace(unit, facts=_part_for(name, unit, joined), why=NEAREST if name in nearest else ALONE)
                    self.groups.setdefault(name, []).append(own)

    def _settle(self, unit: Found, name: str, why: str) -> None:
        unit.why = why
        self.groups.setdefault(name, []).append(unit)
        self._deployed[name] |= self._members[unit].deploys
        for folder in _folders(unit.plan.place):
            self._below[folder].add(name)
            if why != NAMED or _is_lasting(unit, name):
                self._lasting.add(folder)

    def _branches(self) -> Iterator[tuple[Place, list[Found]]]:
        """The units of each file or folder that parts from what has an environment, and the folder where it does."""
        branches: dict[Place, list[Found]] = {}
        for unit in self._unplaced:
            at = next((folder for folder in _folders(unit.plan.place) if self._below.get(folder)), ())
            branches.setdefault((*unit.plan.place, "")[: len(at) + 1], []).append(unit)
        return ((start[:-1], units) for start, units in branches.items())

    def _rivals(self, units: Sequence[Found], names: Iterable[str]) -> set[str]:
        return {name for name in names if any(self._members[unit].deploys & self._deployed[name] for unit in units)}

    def _spare(self, branch: Sequence[Found], taken: Set[Hashable], present: Set[object]) -> list[Found]:
        positions = fitting([self._members[unit] for unit in branch], taken)
        return [branch[position] for position in positions if present.isdisjoint(_marks([branch[position]]))]


def _marks(units: Sequence[Found]) -> set[object]:
    """What they have in common with their counterparts in other environments."""
    return likenesses(units) | plain_paths(units)


def _folders(place: Place) -> Iterator[Place]:
    """The deepest first."""
    return (place[:depth] for depth in range(len(place), -1, -1))


def _is_lasting(unit: Found, name: str) -> bool:
    """It is production, or has a folder, var file or values file of its own and is no developer's."""
    has_own = unit.plan.inputs or unit.plan.parent or unit.plan.alone or name in map(canonical, unit.plan.place)
    return name == PRODUCTION or (bool(has_own) and not is_thrown_away(name))


def _part_for(name: str, unit: Found, joined: Set[str]) -> Sequence[Fact]:
    """A unit that names things for several of its environments gives each its own."""
    if len(joined) < 2 or len(set(map(_owner, unit.facts)) & joined) < 2:
        return unit.facts
    has_common = any(_owner(workload) not in joined for workload in unit.workloads)  # which may use any database
    return [
        fact
        for fact in unit.facts
        if _owner(fact) == name or _owner(fact) not in joined or (has_common and isinstance(fact, Database))
    ]


def _owner(fact: Fact) -> str:
    return environment_in(fact.name) if isinstance(fact, Database | Workload) else ""
