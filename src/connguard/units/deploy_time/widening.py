"""Sizes that are set at deploy time widen the range of the workload that they name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from operator import is_

from connguard import catalog
from connguard.catalog.sizes import sort_of
from connguard.files.tree import is_within
from connguard.formats.fragments import joined
from connguard.model.containers import Container, EnvVar
from connguard.model.facts import Fact, Scaler, Workload
from connguard.model.findings import Finding, Kind
from connguard.model.ranges import INFINITE, ZERO, Count, Range
from connguard.model.rules import Rule
from connguard.model.source import Origin, Source
from connguard.scripts.shell.assignments import HOLE, is_looped, likely
from connguard.units.deploy_time.live_lookups import keeps_live_count
from connguard.units.deploy_time.resizing import Change, changes_in
from connguard.units.deploy_time.runs import COUNTS, environment_of, is_thrown_away, lasting
from connguard.units.find.scope import Scope
from connguard.units.found import Found
from connguard.units.path_words import DEFAULT, environment_in
from connguard.units.plan import Tool

_APPLIES_TO_A_VARIABLE = r"""apply.* -(?:n|-namespace|-context)[ =]\S*\$|-(?:n|-namespace|-context)[ =]\S*\$.* apply"""


class Widener:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.notes: list[Finding] = []

    def widened(self, environment: str, units: Sequence[Found]) -> list[Found]:
        """A command that names another environment than this one is left out, unless this one may be any."""
        if not any(isinstance(fact, Workload) for unit in units for fact in unit.facts):
            return list(units)
        own = environment_in(environment) or DEFAULT
        fitting = [
            change
            for change in self._changes
            if change.environment in ("", own) or (own == DEFAULT and change.environment != "dev")
        ]
        return [self._unit(unit, fitting) for unit in units]

    @cached_property
    def _changes(self) -> list[Change]:
        """One whose caller picks both the target and the figure is a tool like kubectl itself."""
        found = [change for change in changes_in(self._scope) if not is_thrown_away(change.environment)]
        for tool in (each for each in found if _is_a_tool(each)):
            self._note(tool, "", "sizes whatever it is told to, which is not counted")
        return [change for change in found if not _is_a_tool(change)]

    def _unit(self, unit: Found, changes: Sequence[Change]) -> Found:
        facts: list[Fact] = []
        for fact in unit.facts:
            if isinstance(fact, Workload) and not fact.unless:
                facts += self._workload(fact, unit, [each for each in changes if _names(each, fact, unit)])
            elif isinstance(fact, Scaler) and fact.maximum is not ZERO:
                own = [each for each in changes if _names_scaler(each, fact)]
                facts.append(replace(fact, maximum=self._count(fact.maximum, fact.id, own)) if own else fact)
            else:
                facts.append(fact)
        changed = copy(unit)
        changed.facts = facts
        return unit if len(facts) == len(unit.facts) and all(map(is_, facts, unit.facts)) else changed

    def _workload(self, workload: Workload, unit: Found, changes: Sequence[Change]) -> Iterator[Workload]:
        if changes and isinstance(workload.instances, Range):
            wider = self._count(workload.instances, workload.name, changes)
            workload = replace(workload, instances=wider) if wider is not workload.instances else workload
        if unit.plan.tool is Tool.HELM and keeps_live_count(self._scope.tree, workload):
            workload = replace(workload, drifts="its chart keeps the live count, and no autoscaler is in sight")
        if not workload.namespace and (copies := self._copies(unit)):
            workload = replace(workload, copies=workload.copies * copies)
        yield workload
        for change in changes:
            if env := tuple(EnvVar(*each) for each in change.settings.items() if not sort_of(each[0]) & COUNTS):
                self._note(change, workload.name, f"sets {env[0].name} of {workload.name}")
                containers = (Container("", change.call.source, env=env),)
                yield from [replace(workload, containers=containers, unless=workload.addresses)] * bool(
                    workload.addresses
                )

    def _count(self, own: Range, name: str, changes: Sequence[Change]) -> Range:
        for change in changes:
            for key, value in change.settings.items():
                if sort_of(key) & COUNTS and (count := value.count(key)).high > own.high:
                    source = count.source if count.source and count.is_exact else change.call.source
                    why = f"{change.call.file} sets it to {count.high if not count.is_open else 'what is not known'}"
                    own = Range(own.low, count.high, Origin.UNKNOWN, own.label, source, why)
                    self._note(change, name, f"scales {name}")
        return own

    def _copies(self, unit: Found) -> Range | None:
        for path, source, count in self._loops:
            if is_within(unit.plan.path, path):
                why = f"{source.file} applies it to several namespaces or clusters"
                return Range(1, count, Origin.UNKNOWN, "namespaces", source, why)
        return None

    @cached_property
    def _loops(self) -> list[tuple[str, Source, Count]]:
        """What one command applies to several namespaces, less those that are environments, and to how many."""
        tree, found = self._scope.tree, defaultdict[tuple[str, Source], set[str]](set)
        for call in lasting(self._scope, "kubectl|oc", r"for \w+ in |while |matrix", _APPLIES_TO_A_VARIABLE):
            arguments = call.arguments(catalog.table("deploy_time")["kubectl"]["switches"])
            places = (arguments.flag("--context"), arguments.flag("-n", "--namespace"))
            namespace, is_open = "/".join(map(likely, places)), call.command.repeats and any(map(is_looped, places))
            for written in arguments.all("-f", "--filename", "-k", "--kustomize"):
                path = call.path(tree, joined(written), lambda each: tree.is_file(each) or tree.is_folder(each))
                if path and call.source and not environment_in(namespace) and not is_thrown_away(environment_of(call)):
                    found[path, call.source].add("" if is_open else namespace)
        counts = ((*key, INFINITE if "" in names else len(names)) for key, names in found.items())
        return [each for each in counts if each[2] > 1]

    def _note(self, change: Change, name: str, effect: str) -> None:
        file, source = change.call.file, change.call.source
        self.notes.append(
            Finding(Kind.NOTE, Rule.SET_AT_DEPLOY_TIME, f"{file} {name}".strip(), f"{file} {effect}.", source)
        )


def _is_a_tool(change: Change) -> bool:
    is_open = any(value.count(key).is_open for key, value in change.settings.items())
    return is_open and change.name == HOLE and not change.paths


def _fits(written: str, name: str) -> bool:
    return fnmatchcase(name, written.replace(HOLE, "*")) or (
        "${" in name and fnmatchcase(written, re.sub(r"\$\{.*\}", "*", name)) and not name.startswith("${")
    )


def _names(change: Change, workload: Workload, unit: Found) -> bool:
    is_placed = unit.plan.tool is not Tool.HELM and change.namespace and workload.namespace
    if is_placed and not _fits(change.namespace, workload.namespace) and "${" not in workload.namespace:
        return False
    is_named = _fits(change.name, workload.name) or (
        unit.plan.tool is Tool.HELM and change.name.endswith(f"-{workload.name}")
    )
    if not (is_named and re.fullmatch(change.kind, workload.kind)):
        return False
    counted = workload.instances.source if isinstance(workload.instances, Range) else None
    files = (unit.plan.path, *unit.plan.inputs, *(source.file for source in (workload.source, counted) if source))
    return not change.paths or any(is_within(file, path) for file in files for path in change.paths)


def _names_scaler(change: Change, scaler: Scaler) -> bool:
    """A Kubernetes scaler's id ends with its kind and name."""
    kind, name = ["", *scaler.id.split("/")][-2:]
    is_in_file = scaler.source is not None and scaler.source.file in change.paths
    return is_in_file or (not change.paths and change.kind == kind and _fits(change.name, name))
