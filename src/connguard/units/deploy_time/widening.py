"""Sizes that are set at deploy time widen the range of the workload that they name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property

from connguard.catalog.sizes import sort_of
from connguard.files.tree import Tree, is_within
from connguard.model.containers import Container, EnvVar
from connguard.model.facts import Fact, Scaler, Workload
from connguard.model.findings import Finding, Kind
from connguard.model.ranges import ZERO, Range
from connguard.model.rules import Rule
from connguard.model.source import Origin
from connguard.units.deploy_time.changes import ANY, COUNTS, Change, Loop
from connguard.units.deploy_time.deployers import has_a_deployer
from connguard.units.find.scope import Scope, kept_by_scope
from connguard.units.found import Found
from connguard.units.path_words import DEFAULT, environment_in
from connguard.units.plan import Tool

_LOOKUP = r'\blookup\s++"[^"]*+"\s++"(\w++)"'
_LIVE_COUNT = r'\.(?:spec|status)\.replicas\b|"(?:spec|status)"\s++"replicas"'


class Widener:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.notes: list[Finding] = []

    def widened(self, environment: str, units: Sequence[Found]) -> list[Found]:
        if not any(isinstance(fact, Workload) for unit in units for fact in unit.facts):
            return list(units)
        own = environment_in(environment) or DEFAULT
        changes, loops = self._commands
        for tool in filter(_is_a_tool, changes):
            self._note(tool, "", "sizes whatever it is told to, which is not counted")
        fitting = [change for change in changes if _reaches(change, own) and not _is_a_tool(change)]
        return [
            self._unit(unit, fitting) if fitting or loops or unit.plan.tool is Tool.HELM else unit for unit in units
        ]

    @cached_property
    def _commands(self) -> tuple[list[Change], list[Loop]]:
        return _changes_and_loops(self._scope)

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
        return replace(unit, facts=facts)

    def _workload(self, workload: Workload, unit: Found, changes: Sequence[Change]) -> Iterator[Workload]:
        if changes and isinstance(workload.instances, Range):
            wider = self._count(workload.instances, workload.name, changes)
            workload = replace(workload, instances=wider) if wider is not workload.instances else workload
        if unit.plan.tool is Tool.HELM and _keeps_live_count(self._scope.tree, workload):
            workload = replace(workload, drifts="its chart keeps the live count, and no autoscaler is in sight")
        if not workload.namespace and (copies := self._copies(unit)):
            workload = replace(workload, copies=workload.copies * copies)
        yield workload
        for change in changes:
            if env := tuple(EnvVar(*each) for each in change.settings.items() if not sort_of(each[0]) & COUNTS):
                self._note(change, workload.name, f"sets {env[0].name} of {workload.name}")
                containers = (Container("", change.source, env=env),)
                if workload.addresses:
                    yield replace(workload, containers=containers, unless=workload.addresses)

    def _count(self, own: Range, name: str, changes: Sequence[Change]) -> Range:
        for change in changes:
            for key, value in change.settings.items():
                if sort_of(key) & COUNTS and (count := value.count(key)).high > own.high:
                    source = count.source if count.source and count.is_exact else change.source
                    why = f"{change.file} sets it to {count.high if not count.is_open else 'what is not known'}"
                    own = Range(own.low, count.high, Origin.UNKNOWN, own.label, source, why)
                    self._note(change, name, f"scales {name}")
        return own

    def _copies(self, unit: Found) -> Range | None:
        for path, source, count in self._commands[1]:
            if is_within(unit.plan.path, path):
                why = f"{source.file} applies it to several namespaces or clusters"
                return Range(1, count, Origin.UNKNOWN, "namespaces", source, why)
        return None

    def _note(self, change: Change, name: str, effect: str) -> None:
        file, source = change.file, change.source
        self.notes.append(
            Finding(Kind.NOTE, Rule.SET_AT_DEPLOY_TIME, f"{file} {name}".strip(), f"{file} {effect}.", source)
        )


@kept_by_scope
def _changes_and_loops(scope: Scope) -> tuple[list[Change], list[Loop]]:
    if not has_a_deployer(scope):
        return [], []
    from connguard.units.deploy_time.applying import loops_in
    from connguard.units.deploy_time.resizing import changes_in

    return changes_in(scope), loops_in(scope)


def _reaches(change: Change, environment: str) -> bool:
    """Not if it names another one, unless this one may be any."""
    return change.environment in ("", environment) or (environment == DEFAULT and change.environment != "dev")


def _is_a_tool(change: Change) -> bool:
    """One whose caller picks both the target and the figure is a tool like kubectl itself."""
    is_open = any(value.count(key).is_open for key, value in change.settings.items())
    return is_open and change.name == ANY and not change.paths


def _fits(written: str, name: str) -> bool:
    return fnmatchcase(name, written) or (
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


def _keeps_live_count(tree: Tree, workload: Workload) -> bool:
    """Its template, or a helper beside it, takes the count from the cluster. `lookup` finds nothing in a scan."""
    if workload.source is None or "templates/" not in (file := workload.source.file):
        return False
    helpers = (path for path in tree.below(file.partition("templates/")[0] + "templates") if path.endswith(".tpl"))
    return any(workload.kind in tree.parsed_or(path, _looked_up, []) for path in (file, *helpers))


def _looked_up(text: str, path: str) -> list[str]:
    return re.findall(_LOOKUP, text) if "lookup" in text and re.search(_LIVE_COUNT, text) else []
