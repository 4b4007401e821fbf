"""Which commands deploy something that lasts, to which environment, and the plans that they stand for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from connguard import catalog
from connguard.catalog.environments import PRODUCTION, is_lower, listed
from connguard.catalog.sizes import Sort, sort_of
from connguard.model.facts import Fact
from connguard.model.findings import Finding
from connguard.model.values import Value
from connguard.scripts import index
from connguard.scripts.calls import Call
from connguard.units.find.scope import Scope
from connguard.units.path_words import environment_in, words
from connguard.units.plan import Plan

COUNTS = Sort.INSTANCES | Sort.MAXIMUM
_ENVIRONMENT_VARIABLE = re.compile(r"(?:DEPLOY_|TARGET_)?(?:ENV|ENVIRONMENT|STAGE)")


@dataclass(frozen=True, slots=True)
class Scripted(Plan):
    """A unit as a command deploys it. Its `values` are Helm values, Terraform variables or placeholders."""

    workspace: str = ""
    gaps: tuple[Finding, ...] = field(default=(), compare=False)  # they stand only if it deploys a workload
    content: tuple[Fact | Value, ...] = field(default=(), compare=False)  # in place of what the path holds

    @property
    def label(self) -> str:
        plain = Plan(self.tool, self.path, self.inputs, release=self.release).label
        details = dict.fromkeys(each for each in (self.namespace, self.workspace, self.alone) if each not in plain)
        return f"{plain} in {', '.join(details)}" if details else plain


def with_gaps(plan: Plan, gaps: Sequence[Finding]) -> Plan:
    kept: dict[str, Any] = {each.name: getattr(plan, each.name) for each in fields(plan) if each.init}
    kept["gaps"] = (*kept.get("gaps", ()), *gaps)
    return Scripted(**kept) if gaps else plan


def lasting(scope: Scope, program: str, *mentioning: str, in_file: str = "") -> Iterator[Call]:
    """The calls of a program, less those of tests and of excluded files. They may lie outside the scanned paths."""
    for call in index.running(scope.tree, program, *mentioning, in_file=in_file):
        is_rehearsal = any(word.spelling().startswith("--dry-run") for word in call.command.words)
        if not is_rehearsal and is_lasting(scope, call.file, call.command.job):
            yield call


def is_lasting(scope: Scope, file: str, job: str = "") -> bool:
    named = {*words(file), *words(job), *re.findall("e2e", f"{file} {job}")}
    is_passing = not named.isdisjoint((*catalog.table("deploy_time")["passing_words"], *listed("throwaway")))
    if scope.excludes(file) or (is_passing and environment_in(file, job) != PRODUCTION):
        return False
    return environment_in(file, job) == PRODUCTION or not scope.tree.parsed_or(file, _starts_a_cluster, False)


def _starts_a_cluster(text: str, path: str) -> bool:
    """A Makefile holds many unrelated recipes."""
    return "makefile" not in path.lower() and bool(re.search(catalog.table("deploy_time")["passing_clusters"], text))


def environment_of(call: Call, *places: str) -> str:
    """By its file, its job, the variables that name one, and then what it is told. Empty if nothing says."""
    env = call.command.env
    told = (env[name].text() or "" for name in env if _ENVIRONMENT_VARIABLE.fullmatch(name))
    return environment_in(call.file, call.command.job, *told, *places)


def is_thrown_away(environment: str) -> bool:
    return environment in listed("throwaway")


def is_size(*keys: str) -> bool:
    return bool(sort_of(*keys) & ~Sort.MINIMUM)


def replacing(inferred: Iterable[Plan], scripted: Sequence[Plan]) -> list[Plan]:
    """Of one root, chart or file. A plan for no environment, beside only lesser ones, is production's."""
    named = {plan.environment for plan in scripted}
    used = {file for plan in scripted for file in plan.inputs}

    def is_replaced(plan: Plan) -> bool:
        if plan.inputs:
            return plan.inputs[-1] in used
        return plan.environment in named or (not plan.environment and PRODUCTION in named)

    kept = [plan for plan in inferred if not is_replaced(plan)]
    if named and all(map(is_lower, named)):
        kept = [plan if plan.environment else replace(plan, alone=PRODUCTION) for plan in kept]
    return [*kept, *scripted]
