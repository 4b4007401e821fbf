"""The units of each environment: as connguard.yaml defines it, or else as its paths suggest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from connguard.catalog.environments import PRODUCTION, canonical
from connguard.config import Config, listed
from connguard.files.tree import Tree, is_within
from connguard.model.errors import UsageError
from connguard.model.findings import Finding, Kind
from connguard.model.names import some_of
from connguard.model.request import Request
from connguard.model.rules import Rule
from connguard.units.configured import Settings, matches, releases_of, settings_of
from connguard.units.environments.grouping import environments_of
from connguard.units.environments.placing import place
from connguard.units.find.orphan_values import find_orphans, find_unjudged_defaults
from connguard.units.find.scope import exclusion, overlap, scope_of
from connguard.units.found import Found
from connguard.units.path_words import DEFAULT, environment_in
from connguard.units.plan import Plan, Tool, judged_in
from connguard.units.platforms import declared_units, read_platforms, under
from connguard.units.read.reader import Reader
from connguard.units.read.survey import Survey
from connguard.units.synthesized import without_output_of_programs
from connguard.units.values_files import is_named_as_values

_Groups = dict[str, list[Found]]  # by environment


class Group(NamedTuple):
    name: str
    units: list[Found]
    unassigned: bool = False  # left out by the configured environments


class Layout:
    """An entry under `environments` defines one if it has `paths` or `helm`. Any other amends an inferred one."""

    def __init__(self, tree: Tree, config: Config, request: Request) -> None:
        self.tree, self.config = tree, config
        self.paths = request.paths or (".",)
        self.scope = scope_of(config, self.paths, config.top)
        self.reader = Reader(tree, request)
        self.entries = config.top.child("environments").entries()
        self.settings = {name: settings_of(config, name) for name in self.entries}
        self.defined = [name for name, entry in self.entries.items() if entry.entries().keys() & {"paths", "helm"}]
        self.amended = {canonical(name): name for name in self.entries if name not in self.defined}
        self.findings: list[Finding] = []
        self._claimed: set[str] = set()  # the paths of defined environments' units, and of what those include
        self._used = {file for settings in self.settings.values() for file in settings.var_files}

    def groups(self) -> list[Group]:
        groups = list(self._groups())
        if all(group.unassigned for group in groups):
            groups.append(Group(DEFAULT, []))
        everything = [unit for group in groups for unit in group.units]
        for at, (name, units, unassigned) in enumerate(groups):
            declared = declared_units(self.config, self.config.settings(name), everything)
            groups[at] = Group(name, [*units, *declared], unassigned)
        return groups

    def _groups(self) -> Iterator[Group]:
        yield from (defined := [Group(name, self._define(name)) for name in self.defined])
        survey = Survey(self.reader, self.scope, lambda name: self.settings.get(self.amended.get(name, ""), Settings()))
        plans = self._amend(survey.plans)
        found = survey.read(list(filter(self._is_wanted, plans)))
        others = [*found, *(unit for group in defined for unit in group.units)]
        found += self._on_platforms(survey, others, self._is_wanted)
        inferred = self._infer(survey, without_output_of_programs(self.tree, found))
        kept = {name: units for name, units in inferred.items() if not self.defined or name in self.amended.values()}
        yield from (Group(name, units) for name, units in kept.items())
        placed = self._claimed | {unit.plan.path for units in kept.values() for unit in units}
        for name, units in inferred.items():
            if name not in kept:
                yield Group(name, [unit for unit in units if unit.plan.path not in placed], unassigned=True)
        self._name_unused_files(survey, plans, found, kept)

    def _name_unused_files(self, survey: Survey, plans: Sequence[Plan], found: Sequence[Found], kept: _Groups) -> None:
        """Var and values files that no judged unit takes, and what the survey left out."""
        judged = self._used | {file for units in kept.values() for unit in units for file in unit.plan.inputs}
        unused = {file for plan in plans if plan.path in self._claimed for file in plan.inputs[-1:]} - judged
        used = (self._taken(survey) - unused) | {unit.plan.path for unit in found}
        orphans = find_orphans(self.scope, used, unused, survey.inventory.charts)
        if not (self.defined or self.reader.request.environments):
            self.findings += find_unjudged_defaults(self.scope, plans)
        if harmless := sorted(unused - {orphan.subject for orphan in orphans}):
            message = f"No configured environment uses {some_of(harmless)}."
            self.findings.append(Finding(Kind.NOTE, Rule.LEFT_OUT, "values", message))
        self.findings += [*survey.notes(), *orphans]

    def _define(self, name: str) -> list[Found]:
        entry, settings = self.entries[name], self.settings[name]
        paths = [path for written in listed(entry.child("paths")) for path in matches(self.config, written)]
        scope = scope_of(self.config, overlap(paths, self.paths), self.config.top, entry)
        survey = Survey(self.reader, scope, lambda _: settings)
        releases = list(releases_of(self.config, name))
        self._used.update(file for plan in releases for file in plan.inputs)
        releases = [plan for plan in releases if overlap([plan.path, *plan.inputs], self.paths)]
        charts = {plan.path for plan in releases}
        found = (plan for plan in survey.plans if plan.tool is not Tool.HELM or plan.path not in charts)
        plans = [*_for_environment(self._with_var_files(found, settings), name), *releases]
        units = survey.read(plans)
        hosted = self._on_platforms(survey, units, lambda plan: True)
        chosen = _for_environment((unit.plan for unit in hosted), name)
        units += (unit for unit in hosted if unit.plan in chosen)
        self._claimed |= {*(plan.path for plan in plans), *(unit.plan.path for unit in units)}
        self._claimed |= {*survey.inventory.included, *scope.files, *(scope.folders.keys() - {"."})}
        self._used |= survey.helmfile_inputs | {file for plan in (*plans, *chosen) for file in plan.inputs}
        self.findings += survey.notes()
        return units

    def _taken(self, survey: Survey) -> set[str]:
        """The var and values files that something reads."""
        return self._used | survey.used | survey.helmfile_inputs | self.reader.evaluated

    def _is_wanted(self, plan: Plan) -> bool:
        """What a defined environment has is read again only for one that the config amends."""
        may_be_amended = plan.environment in self.amended or (bool(self.amended) and not plan.environment)
        return plan.path not in self._claimed or may_be_amended

    def _on_platforms(self, survey: Survey, others: Sequence[Found], is_wanted: Callable[[Plan], bool]) -> list[Found]:
        used = self._taken(survey)
        releases = []
        spare = (path for path in survey.scope.yaml if path not in used and not survey.inventory.charts)
        if files := list(filter(is_named_as_values, spare)):
            from connguard.units.deploy_time.values_only import values_without_a_chart

            releases = survey.read(list(filter(is_wanted, values_without_a_chart(survey.scope, files))))
        units, notes = read_platforms(
            survey.scope, self.config, lambda name: survey.settings_for(name).env, [*others, *releases], is_wanted
        )
        self.findings += notes
        return [*releases, *units]

    def _with_var_files(self, plans: Iterable[Plan], settings: Settings) -> Iterator[Plan]:
        for plan in plans:
            if plan.tool is Tool.TERRAFORM and settings.var_files:
                from connguard.units.read.terraform import configured_var_files

                if files := configured_var_files(self.tree, plan.path, settings):
                    plan = Plan(plan.tool, plan.path, files)
            yield plan

    def _amend(self, plans: Sequence[Plan]) -> list[Plan]:
        """Configured var files take the place of the inferred ones."""
        given: dict[tuple[str, str], Plan] = {}
        for name, key in self.amended.items():
            roots = [plan for plan in plans if environment_in(plan.path) in ("", name)]
            for old, new in zip(roots, self._with_var_files(roots, self.settings[key]), strict=True):
                if new is not old:
                    given[new.path, name] = replace(new, alone=name)
        taken = {(plan.path, mark) for plan in given.values() for mark in ("", plan.alone, *plan.inputs)}
        kept = (
            plan
            for plan in plans
            if plan.tool is not Tool.TERRAFORM
            or taken.isdisjoint((plan.path, mark) for mark in (plan.environment, *plan.inputs[-1:]))
        )
        return [*kept, *given.values()]

    def _infer(self, survey: Survey, units: list[Found]) -> _Groups:
        groups = place(units, DEFAULT if DEFAULT in self.amended else PRODUCTION)
        nameless = [unit for unit in units if not unit.plan.environment]
        missing = [name for name in self.amended if name not in groups and not self._names_a_split(name, groups)]
        has_names = bool(groups.keys() - {DEFAULT})
        for name in missing:
            key = self.amended[name]
            if not has_names or self.settings[key] != Settings():
                groups[name] = nameless
            elif any(is_within(self.config.folder, path) for path in self.paths):
                cause = f"no environment {key} was found, only {', '.join(groups)}. Rename it, or give it paths."
                raise UsageError(cause, self.entries[key].source)
        if any(name in groups for name in missing) and DEFAULT not in self.amended:
            groups.pop(DEFAULT, None)
        return {self.amended.get(name, name): self._as_amended(survey, name, group) for name, group in groups.items()}

    def _names_a_split(self, name: str, groups: _Groups) -> bool:
        splits = (split for group, units in groups.items() for split in environments_of(group, units)[0])
        return self.settings[self.amended[name]] == Settings() and any(split.name == name for split in splits)

    def _as_amended(self, survey: Survey, name: str, units: list[Found]) -> list[Found]:
        if (key := self.amended.get(name)) is None:
            return units
        excludes = exclusion(self.config, self.entries[key])
        kept = (unit for unit in units if not any(map(excludes, (unit.plan.path, *unit.plan.inputs[-1:]))))
        settings = self.settings[key]
        return [under(unit, settings.env) if unit.plan.deployment else survey.under(unit, settings) for unit in kept]


def _for_environment(plans: Iterable[Plan], name: str) -> list[Plan]:
    by_path: dict[tuple[Tool, str], list[Plan]] = {}
    for plan in dict.fromkeys(plans):
        by_path.setdefault((plan.tool, plan.path), []).append(plan)
    names = {name, environment_in(name)} - {""}
    return [plan for variants in by_path.values() for plan in judged_in(names, variants)]
