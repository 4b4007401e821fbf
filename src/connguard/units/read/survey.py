"""Every unit in a scope, read."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from connguard.files.tree import folder_of
from connguard.model import limits
from connguard.model.facts import Database, Fact, Scaler, Unread, Workload
from connguard.model.findings import Finding, Kind, unreadable
from connguard.model.names import some_of
from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.model.values import ABSENT, Value
from connguard.units.configured import Settings
from connguard.units.file_names import is_terraform, is_yaml
from connguard.units.find.scope import Scope, kept_by_scope
from connguard.units.found import Found
from connguard.units.inventory import take_inventory
from connguard.units.kinds import is_manifest
from connguard.units.path_words import DEFAULT, environment_in, shared_depth
from connguard.units.plan import Plan, Tool
from connguard.units.read.gitops.generated import generated_applications, repeated
from connguard.units.read.reader import Reader, Reading

if TYPE_CHECKING:
    from connguard.units.read.helmfile import Helmfiles

_Objects = dict[tuple[str, str], list[tuple[Plan, Value]]]  # by kind and name

_SAMPLED_FILES = 20
_HELMFILE = r"(?<!workflows/)(?<![^/])helmfile(?:\.d/[^/]+|[-_.][\w.-]+?)?\.(?:ya?ml(?:\.gotmpl)?|gotmpl)\Z"


class Survey:
    def __init__(self, reader: Reader, scope: Scope, settings_for: Callable[[str], Settings]) -> None:
        """`settings_for` takes an environment's name, or "" for a unit that names none."""
        self.reader, self.scope, self.settings_for = reader, scope, settings_for
        self.inventory = take_inventory(scope, self._module_of)
        self.plans = self.inventory.plans
        self._helmfiles: Helmfiles | None = None
        self._strays: list[str] = []
        self._objects: dict[str, _Objects] = {}  # by environment
        if helmfiles := {plan.path: plan for plan in self.plans if _is_a_helmfile(plan.path)}:
            from connguard.units.read import helmfile

            self._helmfiles = helmfile.Helmfiles(scope.tree, lambda name: settings_for(name or DEFAULT).env)
            others = (plan for plan in self.plans if plan.path not in helmfiles)
            self.plans = [*self._helmfiles.units(helmfiles.values()), *others]
        self.used = {*self.inventory.included, *(file for plan in self.plans for file in plan.inputs)}

    @property
    def helmfile_inputs(self) -> set[str]:
        return self._helmfiles.opened if self._helmfiles else set()

    def _module_of(self, folder: str) -> str | None:
        return self.reader.module_of(folder, self.settings_for(environment_in(folder)))

    def read(self, plans: Sequence[Plan]) -> list[Found]:
        """What a Flux or Argo CD object deploys is read as that object says, and not also by itself."""
        read: list[Found] = []
        for _, batch in groupby(sorted(plans, key=lambda plan: plan.tool.value), lambda plan: plan.tool):
            stands = self._standing(read)
            waiting = [plan for plan in batch if stands(plan) and not self._is_helmfiles(plan)]
            while waiting:
                self.reader.render_ahead(waiting, lambda plan: self.settings_for(plan.environment))
                waiting = [child for plan in waiting for child in self._read(plan, read)]
        stands = self._standing(read)
        found = [unit for unit in read if unit.facts and stands(unit.plan) and not self._is_consumed(unit)]
        _match_outputs_to_roots(found)
        return found

    def _standing(self, read: Sequence[Found]) -> Callable[[Plan], bool]:
        """Whether a unit still stands by itself, beside those that objects deploy."""
        if not any(unit.plan.parent for unit in read):
            return lambda plan: True
        from connguard.units.read.gitops.claims import Claims

        return Claims(self.scope.tree, [unit.plan for unit in read]).leave

    def _is_consumed(self, unit: Found) -> bool:
        """A template that Terraform fills in is a part of that root."""
        is_filled_in = unit.plan.tool is Tool.FILE and unit.plan.path in self.reader.evaluated
        return is_filled_in or self._is_helmfiles(unit.plan)

    def _is_helmfiles(self, plan: Plan) -> bool:
        """A Helmfile's values file, or a chart that it installs in no environment."""
        if self._helmfiles is None or plan.parent or plan.variant or plan.release:
            return False
        is_bare_chart = plan.path in self._helmfiles.charts and not plan.environment
        return is_bare_chart or not self._helmfiles.opened.isdisjoint((plan.path, *plan.inputs[-1:]))

    def _counted(self, plan: Plan, facts: Iterable[Fact]) -> list[Fact]:
        """A root is evaluated whole, so its excluded files are left out afterwards."""

        def is_excluded(fact: Fact) -> bool:
            if isinstance(fact, Finding):
                return fact.rule == Rule.UNREADABLE_FILE and self.scope.excludes(fact.subject)
            file = fact.source.file if isinstance(fact, Workload | Unread) and fact.source else None
            return file is not None and folder_of(file) == plan.path and self.scope.excludes(file)

        return repeated([fact for fact in facts if not is_excluded(fact)], plan)

    def _read(self, plan: Plan, read: list[Found]) -> list[Plan]:
        reading = Reading() if plan.variant else self.reader.read(plan, self.settings_for(plan.environment))
        if plan.path in self.inventory.strays and not plan.parent and reading.documents:
            if any(isinstance(fact, Workload | Database | Scaler) for fact in reading.facts) or reading.deployers:
                self._strays.append(plan.path)
            return []
        outcomes: list[Plan | Fact] = []
        if plan.variant and self._helmfiles:
            outcomes = list(self._helmfiles.follow(plan))
        elif deployers := [*reading.deployers, *generated_applications(reading.facts)]:
            from connguard.units.read.gitops.following import follow

            lookup = partial(self._lookup, plan)
            outcomes = list(follow(self.scope.tree, plan, deployers, lookup, self.reader.request.allow_remote))
        children = [child for child in outcomes if isinstance(child, Plan) and not self.scope.excludes(child.path)]
        facts = [fact for fact in outcomes if not isinstance(fact, Plan)]
        read_above = {(above.path, above.inputs) for above in plan.lineage}
        children = [child for child in children if child.remote or (child.path, child.inputs) not in read_above]
        if children and len(read) > limits.EXPANSION:
            children, facts = [], [unreadable(plan.path, f"it deploys past the limit of {limits.EXPANSION:,} units")]
        self.used.update(plan.inputs)
        read.append(Found(plan, self._counted(plan, [*reading.facts, *facts]), facts))
        return children

    def _lookup(self, plan: Plan, kind: str, name: str, namespace: str) -> Value:
        """An object in the same unit, else in one that deploys it, else in the nearest unit of the same environment."""

        def is_it(document: Value) -> bool:
            is_near = not namespace or document.get("metadata", "namespace").spelling() in ("", namespace)
            return is_near and _key_of(document) == (kind, name)

        own = (document for unit in reversed(plan.lineage) for document in self._documents(unit))
        if (found := next(filter(is_it, own), ABSENT)).present:
            return found
        others = [
            (unit, each) for unit, each in self._objects_in(plan.environment).get((kind, name), ()) if is_it(each)
        ]
        return max(others, key=lambda other: shared_depth(other[0].place, plan.place))[1] if others else ABSENT

    def _documents(self, plan: Plan) -> list[Value]:
        return self.reader.read(plan, self.settings_for(plan.environment)).documents

    def _objects_in(self, environment: str) -> _Objects:
        if environment not in self._objects:
            objects = self._objects[environment] = {}
            for plan in self.plans:
                if plan.tool in (Tool.FILE, Tool.KUSTOMIZE) and plan.environment in ("", environment):
                    for document in self._documents(plan):
                        objects.setdefault(_key_of(document), []).append((plan, document))
        return self._objects[environment]

    def under(self, unit: Found, settings: Settings) -> Found:
        """A unit that names no environment, as one that it joins would have it."""
        plan = unit.plan
        if plan.variant or settings.bearing_on(plan.tool) == self.settings_for(plan.environment).bearing_on(plan.tool):
            return unit
        facts = [*self.reader.read(unit.plan, settings).facts, *unit.deployed_elsewhere]
        return replace(unit, facts=self._counted(unit.plan, facts))

    def notes(self) -> Iterator[Finding]:
        yield from self.inventory.findings
        if self._strays:
            message = f"No kustomization includes {some_of(sorted(self._strays))}, so what is there is not counted."
            yield Finding(Kind.NOTE, Rule.LEFT_OUT, "manifests", message, Source(min(self._strays)))
        if skipped := _skipped_folders(self.scope):
            message = f"Examples, test data and vendored code are skipped: {some_of(skipped)}. Name one to scan it."
            yield Finding(Kind.NOTE, Rule.LEFT_OUT, "folders", message)


def _key_of(document: Value) -> tuple[str, str]:
    return document.child("kind").spelling(), document.get("metadata", "name").spelling()


def _is_a_helmfile(path: str) -> bool:
    return "helmfile" in path and re.search(_HELMFILE, path) is not None


@kept_by_scope
def _skipped_folders(scope: Scope) -> list[str]:
    """Those that seem to deploy something."""
    found = []
    for folder, files in scope.skipped.items():
        sample = [path for path in files if is_yaml(path) and "templates/" not in path][:_SAMPLED_FILES]
        if any(map(is_terraform, files)) or any(is_manifest(scope.tree, path) for path in sample):
            found.append(folder)
    return sorted(found)


def _match_outputs_to_roots(units: Sequence[Found]) -> None:
    """A plan or state is an alternative to the root that it was made from, even if the root's names are unknown."""
    roots = [unit for unit in units if unit.plan.tool in (Tool.TERRAFORM, Tool.TERRAGRUNT)]
    for output in (unit for unit in units if roots and unit.plan.path.lower().endswith((".json", ".tfstate"))):
        addresses = _addresses(output)
        for root in roots:
            if not addresses.isdisjoint(_addresses(root)):
                root.stands_for.add(root.plan.path)
                output.stands_for.add(root.plan.path)


def _addresses(unit: Found) -> set[str]:
    ids = (fact.id for fact in unit.facts if isinstance(fact, Workload | Database))
    return {name.removeprefix(f"{unit.plan.path}:").partition("[")[0] for name in ids}
