"""A unit before it is read."""

import posixpath
from collections.abc import Container, Sequence
from dataclasses import field
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING

from connguard.files.tree import is_within
from connguard.model.facts import Fact
from connguard.model.findings import Finding
from connguard.model.ranges import ONE, Range
from connguard.model.records import frozen_record
from connguard.model.values import ABSENT, Value
from connguard.units.path_words import environment_in, parts

if TYPE_CHECKING:
    from connguard.adapters.apps.deployment import Deployment


class Tool(Enum):
    """In the order of reading: what comes earlier may deploy what comes later."""

    FILE = auto()
    KUSTOMIZE = auto()
    HELM = auto()
    TERRAGRUNT = auto()
    TERRAFORM = auto()


@frozen_record
class Plan:
    tool: Tool
    path: str  # its folder or file
    inputs: tuple[str, ...] = ()  # var or values files, weakest first
    alone: str = ""  # its environment, when that is not the one that its path names
    release: str = ""
    namespace: str = ""
    values: tuple[Value, ...] = ()  # Helm values, Terraform variables or placeholders, over those of `inputs`
    overlay: Value = ABSENT  # Kustomize settings that are applied to its output
    substitutions: Value = ABSENT  # for placeholders in its output
    remote: tuple[str, ...] = ()  # a chart's repository, name and version, when `path` only refers to it
    parent: "Plan | None" = None  # the unit whose Flux object, Argo CD object or Helmfile release deploys it
    deployer: str = ""  # that object's name
    copies: Range = ONE  # how many times that object deploys it
    variant: str = ""  # for a Helmfile: one of its environments
    deployment: "Deployment | None" = None  # for a file of Compose or an application platform, which reads itself
    is_scripted: bool = False  # it is as a command or a deploy tool has it
    workspace: str = ""
    gaps: tuple[Finding, ...] = field(default=(), compare=False)  # they stand only if it deploys a workload
    content: tuple[Fact | Value, ...] = field(default=(), compare=False)  # in place of what the path holds
    environment: str = field(init=False, compare=False)  # empty if its path names none

    def __post_init__(self) -> None:
        above = self.parent.environment if self.parent else ""
        named = environment_in(above, self.deployer, self.path, *self.inputs) or environment_in(self.namespace)
        object.__setattr__(self, "environment", self.alone or named)

    @property
    def lineage(self) -> tuple["Plan", ...]:
        return (*self.parent.lineage, self) if self.parent else (self,)

    @property
    def place(self) -> tuple[str, ...]:
        """Where it stands in the tree."""
        own = (*parts(self.path), *parts(self._input or self.variant or "."))
        return (*self.parent.place, self.deployer, *own) if self.parent else own

    @property
    def label(self) -> str:
        details = ", ".join(filter(None, (self._input, self.variant, self.release if not self.parent else "")))
        own = f"{self.path} ({details})" if details else self.path
        if self.parent:
            return f"{own} by {self.deployer} in {self.parent.label}"
        places = (self.namespace, self.workspace, self.alone) if self.is_scripted else ()
        unsaid = dict.fromkeys(each for each in places if each not in own)
        return f"{own} in {', '.join(unsaid)}" if unsaid else own

    @property
    def _input(self) -> str:
        last = self.inputs[-1] if self.inputs else ""
        return posixpath.relpath(last, self.path) if last and is_within(last, self.path) else last


# A unit as a command or a deploy tool has it.
scripted = partial(Plan, is_scripted=True)


def judged_in(environments: Container[str], variants: Sequence[Plan]) -> Sequence[Plan]:
    """Of one root's or chart's units: those for the environment, else those for none, else all."""
    own = [plan for plan in variants if plan.environment in environments]
    return own or [plan for plan in variants if not plan.environment] or variants
