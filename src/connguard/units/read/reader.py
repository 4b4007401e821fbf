"""Reads each unit once, and follows Flux and Argo CD objects to the units that they deploy."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import field
from functools import cached_property, partial, reduce
from typing import TYPE_CHECKING

from connguard.adapters.dispatch import read_manifest
from connguard.files.tree import Tree
from connguard.formats import dotenv
from connguard.model.errors import UnreadableError
from connguard.model.facts import Fact, Unread, Workload
from connguard.model.findings import unreadable
from connguard.model.records import record
from connguard.model.request import Request
from connguard.model.values import ABSENT, Map, Value, merged
from connguard.units import kinds
from connguard.units.configured import Settings
from connguard.units.plan import Plan, Tool
from connguard.units.read.loose_file import read_file

if TYPE_CHECKING:
    from connguard.terraform.pipelines import Passed
    from connguard.terraform.terragrunt import Terragrunt

_RENDERED = (Tool.HELM, Tool.KUSTOMIZE)
_PARALLEL_RENDERS = 4


@record
class Reading:
    facts: list[Fact] = field(default_factory=list)
    documents: list[Value] = field(default_factory=list)

    @property
    def deployers(self) -> list[Value]:
        return [document for document in self.documents if kinds.is_deployer(document)]


class Reader:
    def __init__(self, tree: Tree, request: Request) -> None:
        self.tree, self.request = tree, request
        self._readings: dict[tuple[Plan, Settings], Reading] = {}
        self.evaluated: set[str] = set()  # the files that Terraform or Terragrunt code has read
        self._terragrunts: dict[Settings, Terragrunt] = {}

    def read(self, plan: Plan, settings: Settings) -> Reading:
        key = plan, settings.bearing_on(plan.tool)
        if key not in self._readings:
            reading = self._readings[key] = self._adapt(self._read(*key), plan)
            deploys = any(isinstance(fact, Workload | Unread) for fact in reading.facts)
            if deploys and not key[1].variables.present:
                reading.facts += plan.gaps
        return self._readings[key]

    def render_ahead(self, plans: Sequence[Plan], settings_for: Callable[[Plan], Settings]) -> None:
        """Renderers are other processes, so several can run at once."""
        if len(rendered := [plan for plan in plans if plan.tool in _RENDERED]) > 1:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(_PARALLEL_RENDERS) as pool:
                list(pool.map(self.read, rendered, map(settings_for, rendered)))

    def module_of(self, folder: str, settings: Settings) -> str | None:
        with self._evaluating():
            return self._terragrunt(settings).module_folder(folder)

    @cached_property
    def _passed(self) -> "Passed":
        from connguard.terraform.pipelines import passed_in

        return passed_in(self.tree)

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        _ = self._passed  # the scripts that it searches are no part of any root
        before, self.tree.opened = self.tree.opened, set()
        try:
            yield
        finally:
            self.evaluated |= self.tree.opened
            before |= self.tree.opened
            self.tree.opened = before

    def _terragrunt(self, settings: Settings) -> "Terragrunt":
        from connguard.units.read.terraform import open_terragrunt

        if settings not in self._terragrunts:
            self._terragrunts[settings] = open_terragrunt(self.tree, settings, self._passed)
        return self._terragrunts[settings]

    def _read(self, plan: Plan, settings: Settings) -> Iterator[Fact | Value]:
        if plan.content:
            yield from plan.content
            return
        if plan.tool is Tool.FILE:
            yield from read_file(self.tree, plan.path, self._parameters(plan, settings.env), plan.substitutions)
            return
        self.request.progress(plan.label)
        if plan.tool in _RENDERED:
            from connguard.units.read.kept_renders import rendered

            yield from rendered(self.tree, plan, settings.env, self.request.allow_remote)
            return
        from connguard.units.read import terraform

        with self._evaluating():
            if plan.tool is Tool.TERRAGRUNT:
                yield from terraform.read_terragrunt(self._terragrunt(settings), plan)
            else:
                read = partial(terraform.read_terraform, plan=plan, settings=settings, passed=self._passed)
                yield from self.tree.derived(
                    (plan, settings, self._passed), lambda tree: self._adapt(read(tree), plan).facts
                )

    def _parameters(self, plan: Plan, env: Value) -> Value:
        """As `oc process` has it, what is passed by name outranks a parameter file."""
        files = (Map(self.tree.parsed(file, dotenv.sections)[""]) for file in plan.inputs)
        return merged(reduce(merged, (*files, *plan.values), ABSENT), env)

    def _adapt(self, items: Iterable[Fact | Value], plan: Plan) -> Reading:
        reading = Reading()
        try:
            for item in items:
                if isinstance(item, Value):
                    reading.documents.append(item)
                    reading.facts += read_manifest(item, plan.namespace)
                else:
                    reading.facts.append(item)
        except UnreadableError as error:
            reading.facts.append(unreadable(plan.path, error.cause, error.source))
        return reading
