"""Whether something that is surely deployed already runs what a lesser file describes."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from connguard.adapters.apps.builds import BUILT, is_a_server
from connguard.adapters.apps.deployment import Standing
from connguard.clients.settings.sql_evidence import has_own_sign
from connguard.clients.settings.unread_inputs import endpoints_among
from connguard.containers import images
from connguard.model.containers import Container, EnvFrom, Runtime
from connguard.model.facts import Fact, Unread, Workload
from connguard.model.findings import Finding, Kind
from connguard.units.find.scope import Scope
from connguard.units.found import Found
from connguard.units.platforms.programs import program_files


class Program(NamedTuple):
    """A container that may be a client."""

    owner: str  # for people
    folder: str | None = None
    image: str = ""


class Rivals:
    def __init__(self, scope: Scope, units: Sequence[Found], declared: Sequence[Program]) -> None:
        self._scope, self._declared = scope, declared
        self._facts = [fact for unit in units for fact in unit.facts]

    def first(self) -> str:
        """The name of anything that may be a client; empty if there is none."""
        workloads = (fact for fact in self._facts if isinstance(fact, Workload))
        told = (each.name for each in workloads if any(map(has_own_sign, _applications(each))))  # no source is needed
        return next(chain(told, (rival.owner for rival in self._found())), "")

    def displacing(self, facts: Sequence[Fact], standing: Standing) -> str:
        """The name of what runs the same code as these facts, or may; empty if they count."""
        own = list(programs_of(self._scope, facts)) if self._programs else []
        folders, names = {each.folder for each in own} - {None}, {each.image for each in own} - {""}
        alike = (rival for rival in self._programs if rival.folder in folders or rival.image in names)
        unplaced = (rival for rival in self._programs if rival.folder is None and standing is Standing.POSSIBLE)
        return next((rival.owner for rival in (*alike, *unplaced)), "")

    @cached_property
    def _programs(self) -> list[Program]:
        return list(self._found())

    def _found(self) -> Iterator[Program]:
        yield from self._declared
        yield from programs_of(self._scope, self._facts)
        for fact in self._facts:
            if isinstance(fact, Unread) and endpoints_among(fact.inputs):
                yield Program(fact.name)
            elif isinstance(fact, Finding) and fact.kind is Kind.GAP:
                yield Program(fact.subject)
        yield from map(Program, program_files(self._scope))


def programs_of(scope: Scope, facts: Sequence[Fact]) -> Iterator[Program]:
    from connguard.clients.source import libraries_of
    from connguard.clients.source_folder.finder import SourceFinder

    workloads = [fact for fact in facts if isinstance(fact, Workload)]
    finder = SourceFinder(scope.tree, workloads)
    for workload in workloads:
        for container in _applications(workload):
            is_plain = workload.dockerfile == "" and workload.code and scope.tree.is_folder(workload.code[0])
            bare = Runtime(container.name, container.source, container.image)
            folder = workload.code[0] if is_plain else finder.find(bare, workload, None).folder
            uses_sql = folder is not None and bool(libraries_of(scope.tree, folder))
            is_told = (
                has_own_sign(container)
                or workload.attachments
                or (folder is None and any(isinstance(e, EnvFrom) for e in container.env))
            )
            if uses_sql or is_told:
                name = images.repository(container.image.spelling()).rpartition("/")[2]
                yield Program(workload.name, folder, "" if "$" in name or name.startswith(BUILT) else name)


def _applications(workload: Workload) -> Iterator[Container]:
    for container in workload.containers:
        if not (images.is_bystander(image := container.image.spelling()) or is_a_server(image)):
            yield container
