"""Which of the platforms' files count, the surest first, with a note on each that was weighed."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import combinations

from connguard.adapters.apps.builds import is_a_server
from connguard.adapters.apps.deployment import Deployment, Standing
from connguard.catalog.environments import PRODUCTION
from connguard.config import Config
from connguard.files.tree import folder_of
from connguard.model.findings import Finding, Kind
from connguard.model.names import is_glob
from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.model.values import Value
from connguard.units.configured import adds_a_workload, workload_entries
from connguard.units.find.scope import Scope
from connguard.units.found import Found, names_in, shows_a_client
from connguard.units.plan import Plan
from connguard.units.platforms.rivals import Program, Rivals, programs_of


class Choice:
    def __init__(self, scope: Scope, config: Config, others: Sequence[Found], read: Callable[[Plan], Found]) -> None:
        self._scope, self._config, self._others = scope, config, others
        self._read = cache(read)  # most files that are left out need not be read for that
        self._kept: list[Found] = []
        self.notes: list[Finding] = []

    @property
    def has_a_client(self) -> bool:
        units = [*self._others, *self._kept]
        return shows_a_client(units) or bool(Rivals(self._scope, units, ()).first())

    def consider(self, plans: Sequence[Plan]) -> None:
        for standing in Standing:
            alike = [plan for plan in plans if _of(plan).standing is standing]
            if standing is Standing.CERTAIN:
                self._kept += map(self._read, alike)
            elif standing is Standing.NEVER:
                self.notes += (note for one in map(_of, alike) for note in _left_out(one, one.why, one.source))
            elif standing is Standing.SUPPORTING:
                self._weigh_servers(alike)
            elif alike:
                self._weigh(alike)

    def units(self) -> list[Found]:
        self._part_alternatives()
        deployments = [_of(unit.plan) for unit in self._kept]
        counted = {path for one in deployments for path in (one.path, *one.others)}
        self.notes[:] = [note for note in self.notes if note.subject not in counted]
        for deployment in (one for one in deployments if one.why):
            message = f"{deployment.path} is taken for deployed: {deployment.why}. If it is not, exclude it."
            source = deployment.source or Source(deployment.path)
            self.notes.append(Finding(Kind.NOTE, Rule.TAKEN_FOR_DEPLOYED, deployment.path, message, source))
        return [unit for unit in self._kept if unit.facts]

    def _unmatched(self) -> dict[str, Value]:
        """The `workloads` entries that name nothing so far."""
        entries = workload_entries(self._config)
        known = names_in([*self._others, *self._kept]) if entries else set()
        return {name: entry for name, entry in entries.items() if not is_glob(name) and name not in known}

    def _weigh(self, plans: Sequence[Plan]) -> None:
        """What the config speaks of by name is deployed. What it adds by itself is a rival like any other."""
        unmatched = self._unmatched().keys()
        named = [plan for plan in plans if unmatched and unmatched & names_in([self._read(plan)])]
        self._kept += map(self._read, named)
        added = [
            Program(name, self._config.path(entry.child("source")) if entry.child("source").present else None)
            for name, entry in self._unmatched().items()
            if adds_a_workload(entry)
        ]
        surer = [*self._others, *self._kept]
        rivals_among = cache(lambda units: Rivals(self._scope, units, added))
        for plan in (plan for plan in plans if plan not in named):
            rivals = rivals_among(tuple(one for one in surer if self._may_replace(one, plan)))
            standing = _of(plan).standing
            is_doubtful = standing is Standing.DOUBTFUL
            if not (rival := rivals.first() if is_doubtful else rivals.displacing(self._read(plan).facts, standing)):
                self._kept.append(self._read(plan))
            elif self._scope.tree.is_file(plan.path):
                self.notes += _left_out(_of(plan), f"it is taken for another way to run what {rival} deploys")

    def _may_replace(self, surer: Found, plan: Plan) -> bool:
        """Not from another environment. Nor if the two are Compose files side by side, each for a host of its own."""
        theirs, ours = surer.plan.environment, plan.environment
        if not surer.plan.deployment:
            return not (theirs and ours) or theirs == ours
        is_beside = _of(plan).is_for_one_host and _home(surer.plan) == _home(plan)
        if is_beside and surer.deploys.isdisjoint(self._read(plan).deploys):
            return False
        return (theirs or PRODUCTION) == (ours or PRODUCTION)

    def _weigh_servers(self, plans: Sequence[Plan]) -> None:
        lacking = {_home(unit.plan) for unit in self._kept if plans and not _has_a_server(unit)}
        for plan in plans:
            if _home(plan) in lacking:
                self._kept.append(self._read(plan))
            else:
                self.notes += _left_out(_of(plan), "no deployed file beside it lacks a database")

    def _part_alternatives(self) -> None:
        """The same code on two platforms is two ways to host it, and each is judged on its own."""
        units = self._kept if len({_of(unit.plan).platform for unit in self._kept}) > 1 else []
        folders = {unit: {each.folder for each in programs_of(self._scope, unit.facts)} - {None} for unit in units}
        for one, other in combinations(units, 2):
            if _of(one.plan).platform != _of(other.plan).platform and folders[one] & folders[other]:
                one.stands_for.add(pair := (one.plan, other.plan))
                other.stands_for.add(pair)


def _of(plan: Plan) -> Deployment:
    assert plan.deployment
    return plan.deployment


def _home(plan: Plan) -> tuple[str, str]:
    return _of(plan).platform, folder_of(plan.path)


def _has_a_server(unit: Found) -> bool:
    return any(is_a_server(one.image.spelling()) for workload in unit.workloads for one in workload.containers)


def _left_out(deployment: Deployment, why: str, source: Source | None = None) -> Iterator[Finding]:
    way = "name it under `compose`" if deployment.platform == "Compose" else "name its workload under `workloads`"
    for path in (deployment.path, *deployment.others):
        message = f"{path} adds no workload: {why}. If it is deployed, {way}."
        yield Finding(Kind.NOTE, Rule.NOT_DEPLOYED, path, message, source or Source(path))
