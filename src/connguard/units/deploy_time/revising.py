"""Putting the plans that commands stand for in place of those that the files suggest."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from connguard.catalog.environments import PRODUCTION
from connguard.model.findings import Finding
from connguard.units.plan import Plan, Tool


def by_path(plans: Iterable[Plan], tool: Tool) -> dict[str, list[Plan]]:
    found: dict[str, list[Plan]] = {}
    for plan in plans:
        if plan.tool is tool:
            found.setdefault(plan.path, []).append(plan)
    return found


def revised(plans: Iterable[Plan], tool: Tool, others: Mapping[str, Sequence[Plan]]) -> list[Plan]:
    """With `others` in place of the tool's plans for those paths."""
    kept = (plan for plan in plans if plan.tool is not tool or plan.path not in others)
    return [*kept, *(plan for own in others.values() for plan in own)]


def replacing(inferred: Iterable[Plan], scripted: Sequence[Plan]) -> list[Plan]:
    """The plans of one root, chart or file: those of the commands, and the inferred ones that none stands for."""
    named = {plan.environment for plan in scripted}
    used = {file for plan in scripted for file in plan.inputs}

    def is_replaced(plan: Plan) -> bool:
        if plan.inputs:
            return plan.inputs[-1] in used
        return plan.environment in named or (not plan.environment and PRODUCTION in named)

    return [*(plan for plan in inferred if not is_replaced(plan)), *scripted]


def with_gaps(plan: Plan, gaps: Sequence[Finding]) -> Plan:
    return replace(plan, gaps=(*plan.gaps, *gaps), is_scripted=True) if gaps else plan
