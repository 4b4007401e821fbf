"""An environment's facts with a snapshot laid over them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from connguard.assemble.index import Index
from connguard.config import texts
from connguard.live import matching, running_figures
from connguard.live.matching import Deployed
from connguard.live.scalers import Scalers
from connguard.live.snapshot import Snapshot
from connguard.model.address import HOST, SERVICE, Address
from connguard.model.facts import Alias, Database, Environment, Fact, Scaler, Service, Template, Unit, Unread, Workload
from connguard.model.findings import Finding, Kind
from connguard.model.fleet import Client
from connguard.model.names import matches
from connguard.model.ranges import ZERO
from connguard.model.rules import Rule
from connguard.model.values import Map, Value

UNIT = "live"


class Merge:
    def __init__(
        self, written: Environment, snapshot: Snapshot, clients: Mapping[str, Client], elsewhere: Collection[Address]
    ) -> None:
        """`clients` are those of the scan of the files; `elsewhere` has what other environments deploy."""
        self._written, self._snapshot, self._clients = written, snapshot, clients
        self._facts = facts = [fact for unit in written.units for fact in unit.facts]
        things = [thing for thing in matching.deployed(facts) if thing.id in clients or not isinstance(thing, Workload)]
        running = matching.deployed(snapshot.facts)
        self._twins = matching.pair(things, running, written.configured_as or written.name)
        paired = set(map(id, self._twins.values()))
        unpaired = [thing for thing in running if id(thing) not in paired]
        self._foreign = [each for each in unpaired if isinstance(each, Workload) and each.identity in elsewhere]
        self._left_out = paired | set(map(id, self._foreign))
        self._scalers = Scalers(facts, snapshot.facts, self._twins)
        self._stored = {name for fact in snapshot.facts for name in _stored_as(fact)}
        self._templates = Index.of(fact for fact in facts if isinstance(fact, Template))
        self.confirmed = {thing.id for thing in things if id(thing) in self._twins}
        self._missing = [thing for thing in things if id(thing) not in self._twins and self._is_covered(thing)]

    def environment(self, settings: Value) -> Environment:
        units = [
            Unit(unit.label, [new for old in unit.facts for new in self._revised(old)]) for unit in self._written.units
        ]
        added = [_as_newcomer(fact, settings) for fact in self._snapshot.facts if self._is_added(fact)]
        units.append(Unit(UNIT, [*added, *self._remarks()]))
        return replace(self._written, units=units, overrides=Map(self._overrides(settings)))

    def releases(self) -> dict[str, set[str]]:
        """For each unread release, the ids of what it really deployed."""
        namespaces = {thing.id: thing.namespace for thing in matching.deployed(self._snapshot.facts)}
        return {
            release.id: {
                id
                for id, names in self._snapshot.releases.items()
                if release.name in names and release.namespace in ("", namespaces[id])
            }
            for release in self._facts
            if isinstance(release, Unread) and release.kind != "module"
        }

    def _revised(self, fact: Fact) -> Iterator[Fact]:
        twin = self._twins.get(id(fact))
        if isinstance(fact, Workload) and isinstance(twin, Workload):
            containers = fact.containers or next((each.containers for each in self._templates.first(fact.template)), ())
            yield running_figures.grafted_workload(fact, twin, containers, self._clients[fact.id].code)
        elif twin and isinstance(fact, Deployed):
            yield running_figures.grafted_listener(fact, twin)
        elif isinstance(fact, Workload) and self._is_covered(fact):
            yield replace(fact, reserves=ZERO)  # it takes nothing from the account while it does not exist
        elif isinstance(fact, Scaler):
            yield from self._scalers.revised(fact)
        elif self._stored.isdisjoint(_stored_as(fact)):
            yield fact

    def _is_added(self, fact: Fact) -> bool:
        if isinstance(fact, Scaler):
            return self._scalers.applies(fact, self._foreign)
        return id(fact) not in self._left_out

    def _is_covered(self, thing: Deployed) -> bool:
        kinds = [thing.kind] if isinstance(thing, Workload) else [name.kind for name in matching.names_of(thing)]
        return any(self._snapshot.covers(kind, thing.namespace) for kind in kinds)

    def _remarks(self) -> Iterator[Finding]:
        is_whole = not any(isinstance(fact, Finding) and fact.kind is Kind.GAP for fact in self._snapshot.facts)
        absent = [(each.id, each.name, each.source) for each in self._missing if self._matters(each.id)]
        absent += [
            (scaler.id, scaler.id, scaler.source)
            for scaler, workload in self._scalers.absent()
            if is_whole and self._matters(workload.id)
        ]
        for subject, name, source in absent:
            message = f"{name} is in the files, but was not found running. It still counts as written."
            yield Finding(Kind.ADVICE, Rule.NOT_RUNNING, subject, message, source)
        if self._foreign:
            names = ", ".join(sorted(each.name for each in self._foreign))
            yield Finding(Kind.NOTE, Rule.OTHER_ENVIRONMENTS, UNIT, f"Left to other environments' files: {names}.")

    def _matters(self, id: str) -> bool:
        return id not in self._clients or bool(self._clients[id].connections)

    def _overrides(self, settings: Value) -> dict[str, Value]:
        """A cluster that scales itself may be below the size that the config allows for."""
        figures = dict(self._snapshot.settings)
        if "nodes" in figures and (settings.child("nodes").integer() or 0) > (figures["nodes"].integer() or 0):
            del figures["nodes"]
        return figures


def _stored_as(fact: Fact) -> list[Address]:
    """The names of a ConfigMap, a Service or a Secret that an operator makes."""
    if isinstance(fact, Service):
        return [Address(SERVICE, fact.name, fact.namespace or "default")]
    names = fact.addresses if isinstance(fact, Alias) else ()
    return [name._replace(scope=name.scope or "default") for name in names]


def _as_newcomer(fact: Fact, settings: Value) -> Fact:
    """A database in no file counts only for clients that name it, and goes by the config's name if a match fits."""
    if not isinstance(fact, Database):
        return fact
    hosts = [address.name for address in fact.addresses if address.kind == HOST]
    declared = (
        name
        for name, entry in settings.child("databases").entries().items()
        if matches([pattern.lower() for pattern in texts(entry.child("match"))], hosts)
    )
    return replace(fact, name=next(declared, fact.name), managed=False)
