"""Which of the platforms' files count, the surest first, with a note on each that was weighed."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from connguard.adapters.apps.builds import is_a_server
from connguard.adapters.apps.deployment import Deployment, Standing
from connguard.catalog.environments import PRODUCTION
from connguard.config import Config
from connguard.files.tree import folder_of
from connguard.model.facts import Workload
from connguard.model.findings import Finding, Kind
from connguard.model.names import is_glob
from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.model.values import Value
from connguard.units.configured import adds_a_workload, workload_entries
from connguard.units.find.scope import Scope
from connguard.units.found import Found, names_in, shows_a_client
from connguard.units.platforms.rivals import Program, Rivals, programs_of


class Choice:
    def __init__(self, scope: Scope, config: Config, others: Sequence[Found]) -> None:
        self._scope, self._config, self._others = scope, config, others
        self._kept: list[Found] = []
        self.notes: list[Finding] = []

    @property
    def has_a_client(self) -> bool:
        units = [*self._others, *self._kept]
        return shows_a_client(units) or bool(Rivals(self._scope, units, ()).first())

    def consider(self, units: Sequence[Found]) -> None:
        for standing in Standing:
            alike = [unit for unit in units if _of(unit).standing is standing]
            if standing is Standing.CERTAIN:
                self._kept += alike
            elif standing is Standing.NEVER:
                self.notes += (note for one in map(_of, alike) for note in _left_out(one, one.why, one.source))
            elif standing is Standing.SUPPORTING:
                self._weigh_servers(alike)
            elif alike:
                self._weigh(alike, standing)

    def units(self) -> list[Found]:
        self._part_alternatives()
        counted = {path for one in map(_of, self._kept) for path in (one.path, *one.others)}
        self.notes[:] = [note for note in self.notes if note.subject not in counted]
        for deployment in (_of(unit) for unit in self._kept if _of(unit).why):
            message = f"{deployment.path} is taken for deployed: {deployment.why}. If it is not, exclude it."
            source = deployment.source or Source(deployment.path)
            self.notes.append(Finding(Kind.NOTE, Rule.TAKEN_FOR_DEPLOYED, deployment.path, message, source))
        return [unit for unit in self._kept if unit.facts]

    def _unmatched(self) -> dict[str, Value]:
        """The `workloads` entries that name nothing so far."""
        entries = workload_entries(self._config)
        known = names_in([*self._others, *self._kept]) if entries else set()
        return {name: entry for name, entry in entries.items() if not is_glob(name) and name not in known}

    def _weigh(self, units: Sequence[Found], standing: Standing) -> None:
        """What the config speaks of by name is deployed. What it adds by itself is a rival like any other."""
        unmatched = self._unmatched().keys()
        named = [unit for unit in units if unmatched & names_in([unit])]
        self._kept += named
        added = [
            Program(name, self._config.path(entry.child("source")) if entry.child("source").present else None)
            for name, entry in self._unmatched().items()
            if adds_a_workload(entry)
        ]
        surer = [*self._others, *self._kept]
        rivals: dict[tuple[int, ...], Rivals] = {}
        for unit in (unit for unit in units if unit not in named):
            which = tuple(at for at, other in enumerate(surer) if _may_replace(other, unit))
            if which not in rivals:
                rivals[which] = Rivals(self._scope, [surer[at] for at in which], added)
            if not (rival := rivals[which].displacing(unit.facts, standing)):
                self._kept.append(unit)
            elif self._scope.tree.is_file(unit.plan.path):
                self.notes += _left_out(_of(unit), f"it is taken for another way to run what {rival} deploys")

    def _weigh_servers(self, units: Sequence[Found]) -> None:
        lacking = {folder_of(unit.plan.path) for unit in self._kept if units and _lacks_a_server(unit, _of(units[0]))}
        for unit in units:
            if folder_of(unit.plan.path) in lacking:
                self._kept.append(unit)
            else:
                self.notes += _left_out(_of(unit), "no deployed file beside it lacks a database")

    def _part_alternatives(self) -> None:
        """The same code on two platforms is two ways to host it, and each is judged on its own."""
        units = self._kept if len({_of(unit).platform for unit in self._kept}) > 1 else []
        folders = [{each.folder for each in programs_of(self._scope, unit.facts)} - {None} for unit in units]
        for pair in combinations(range(len(units)), 2):
            if _of(units[pair[0]]).platform != _of(units[pair[1]]).platform and folders[pair[0]] & folders[pair[1]]:
                for position in pair:
                    units[position].stands_for.add(pair)


def _of(unit: Found) -> Deployment:
    assert unit.plan.deployment
    return unit.plan.deployment


def _may_replace(surer: Found, unit: Found) -> bool:
    """Not from another environment. Nor if the two are Compose files side by side, each for a host of its own."""
    theirs, ours = surer.plan.environment, unit.plan.environment
    if not surer.plan.deployment:
        return not (theirs and ours) or theirs == ours
    is_beside = _of(unit).is_for_one_host and folder_of(surer.plan.path) == folder_of(unit.plan.path)
    if is_beside and _of(surer).platform == _of(unit).platform and surer.deploys.isdisjoint(unit.deploys):
        return False
    return (theirs or PRODUCTION) == (ours or PRODUCTION)


def _lacks_a_server(unit: Found, like: Deployment) -> bool:
    containers = (one for fact in unit.facts if isinstance(fact, Workload) for one in fact.containers)
    return _of(unit).platform == like.platform and not any(is_a_server(one.image.spelling()) for one in containers)


def _left_out(deployment: Deployment, why: str, source: Source | None = None) -> Iterator[Finding]:
    way = "name it under `compose`" if deployment.platform == "Compose" else "name its workload under `workloads`"
    for path in (deployment.path, *deployment.others):
        message = f"{path} adds no workload: {why}. If it is deployed, {way}."
        yield Finding(Kind.NOTE, Rule.NOT_DEPLOYED, path, message, source or Source(path))
