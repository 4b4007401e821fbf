"""A file tree and a request to a Result, in three stages: read, assemble, judge."""

from dataclasses import replace
from typing import NamedTuple

from connguard import budget, config
from connguard.assemble import fleets_of
from connguard.config.closing import for_config
from connguard.files.tree import Tree
from connguard.model.errors import UsageError
from connguard.model.facts import Environment
from connguard.model.findings import Finding
from connguard.model.fleet import Fleet
from connguard.model.request import Request
from connguard.model.result import Result, Status
from connguard.model.rules import Rule
from connguard.units import read_environments
from connguard.units.production import Production


class Facts(NamedTuple):
    request: Request
    config: config.Config
    environments: list[Environment]
    findings: list[Finding]  # those that belong to no environment


class Assembly(NamedTuple):
    facts: Facts
    fleets: list[Fleet]
    findings: list[Finding]


def scan(tree: Tree, request: Request) -> Result:
    return judge(assemble(read(tree, request)))


def read(tree: Tree, request: Request) -> Facts:
    settings = config.load(tree, request.paths, request.config)
    return Facts(request, settings, *read_environments(tree, settings, request))


def assemble(facts: Facts) -> Assembly:
    fleets, findings = fleets_of(facts.environments, facts.findings, facts.config, facts.request)
    production = Production(fleets)
    fleets = [replace(each, findings=for_config(production.kept_in(each.findings), facts.config)) for each in fleets]
    if any(each.rule is Rule.NO_READER for each in findings):
        from connguard.assemble.stand_ins import with_pointers

        findings = [with_pointers(each, facts.config) if each.rule is Rule.NO_READER else each for each in findings]
    return Assembly(facts, fleets, list(for_config(production.kept_in(findings), facts.config)))


def judge(assembly: Assembly, with_remedies: bool = True) -> Result:
    request, settings, environments, _ = assembly.facts
    result = budget.judge(assembly.fleets, assembly.findings, request.today)
    result = only(request.environments, result)
    if with_remedies and request.with_remedies and result.status is Status.OVER:
        from connguard.budget import remedies
        from connguard.capacity.ceilings.providers import provider_of

        result = remedies.with_remedies(result, assembly.fleets, request, provider_of)
    fail_on = request.fail_on or settings.top.child("fail_on").text() or result.fail_on
    fail_on_in = {
        env.name: own
        for env in environments
        if not request.fail_on and (own := settings.settings(env.configured_as, env.name).child("fail_on").text())
    }
    return replace(result, files_read=len(settings.tree.opened), fail_on=fail_on, fail_on_in=fail_on_in)


def only(names: tuple[str, ...], result: Result) -> Result:
    """Picked after judging, because the other environments may load the same servers."""
    if not names:
        return result
    for name in names:
        if not any(_is_called(name, env.name) for env in result.environments):
            known = ", ".join(env.name for env in result.environments) or "none"
            raise UsageError(f"There is no environment {name}. The environments are: {known}.")
    kept = tuple(env for env in result.environments if any(_is_called(name, env.name) for name in names))
    return replace(result, environments=kept, status=budget.status_of(kept, result.scan_findings))


def _is_called(name: str, environment: str) -> bool:
    """A name also stands for the environments that it was split into."""
    return environment == name or environment.startswith(f"{name}/")
