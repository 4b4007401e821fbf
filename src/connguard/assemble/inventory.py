"""One environment's facts, sorted by kind."""

from collections import Counter
from dataclasses import replace
from typing import TypeVar

from connguard.assemble.index import Index
from connguard.model.containers import Container
from connguard.model.facts import (
    Alias,
    Callers,
    Database,
    Environment,
    LoginLimit,
    Pooler,
    Scaler,
    Service,
    Template,
    Unread,
    Workload,
)
from connguard.model.findings import Finding

Named = TypeVar("Named", Workload, Unread, Database, Pooler)


class Inventory:
    def __init__(self, environment: Environment) -> None:
        self.workloads: list[Workload] = []
        self.unread: list[Unread] = []
        self.scalers: list[Scaler] = []
        self.callers: list[Callers] = []
        self.services: list[Service] = []
        self.databases: list[Database] = []
        self.poolers: list[Pooler] = []
        self.login_limits: list[LoginLimit] = []
        self.findings: list[Finding] = []
        self.aliases: Index[tuple[Alias, str]] = Index()  # each with its unit
        self.templates: Index[Template | Workload] = Index()
        self.unit_of: dict[str, str] = {}  # by a workload's id
        self._ids: Counter[tuple[type, str]] = Counter()
        facts = [(fact, unit.label) for unit in sorted(environment.units, key=lambda u: u.label) for fact in unit.facts]
        deployed: Index[Workload] = Index()
        for fact, _ in facts:
            if isinstance(fact, Workload) and not fact.unless:
                deployed.add((*fact.addresses, *fact.template), fact)
        updates: dict[int, list[Container]] = {}
        for fact, _ in facts:
            if isinstance(fact, Workload) and fact.unless:
                for other in (each for each in deployed.first(fact.unless) if each.kind == fact.kind):
                    updates.setdefault(id(other), []).extend(fact.containers)
        for fact, label in facts:
            if isinstance(fact, Workload) and id(fact) in updates:
                from connguard.assemble.updates import updated

                self.add(replace(fact, containers=updated(fact.containers, updates[id(fact)])), label)
            elif not (isinstance(fact, Workload) and deployed.first(fact.unless)):
                self.add(fact, label)

    def add(self, fact: object, unit: str = "") -> None:
        if isinstance(fact, Workload):
            self.workloads.append(fact := self._unique(fact))
            self.templates.add(fact.addresses, fact)
            self.unit_of[fact.id] = unit
        elif isinstance(fact, Unread):
            self.unread.append(fact := self._unique(fact))
            self.unit_of[fact.id] = unit
        elif isinstance(fact, Database):
            self.databases.append(self._unique(fact))
        elif isinstance(fact, Pooler):
            self.poolers.append(self._unique(fact))
        elif isinstance(fact, LoginLimit):
            self.login_limits.append(fact)
        elif isinstance(fact, Alias):
            self.aliases.add(fact.addresses, (fact, unit))
        elif isinstance(fact, Template):
            self.templates.add(fact.addresses, fact)
        elif isinstance(fact, Scaler):
            self.scalers.append(fact)
        elif isinstance(fact, Callers):
            self.callers.append(fact)
        elif isinstance(fact, Service):
            self.services.append(fact)
        elif isinstance(fact, Finding):
            self.findings.append(fact)

    def _unique(self, fact: Named) -> Named:
        """Ids key the sums, so one that comes twice must not hide the first."""
        key = (Database if isinstance(fact, Database | Pooler) else Workload, fact.id)
        self._ids[key] += 1
        return fact if self._ids[key] == 1 else replace(fact, id=f"{fact.id}#{self._ids[key]}")
