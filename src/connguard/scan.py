"""A file tree and a request to a Result: the one way in for every command."""

from dataclasses import replace

from connguard import config
from connguard.assemble import assemble
from connguard.budget import judge, status_of
from connguard.cache import scout
from connguard.config.closing import for_config
from connguard.files.tree import Tree
from connguard.model.errors import UsageError
from connguard.model.request import Request
from connguard.model.result import Result, Status
from connguard.units import read_environments


def scan(tree: Tree, request: Request) -> Result:
    settings = config.load(tree, request.paths, request.config)
    environments, findings = read_environments(tree, settings, request)
    scout.recall()
    fleets, findings = assemble(request.revise_facts(environments), findings, settings, request)
    fleets = [replace(fleet, findings=for_config(fleet.findings, settings)) for fleet in fleets]
    result = judge(request.revise_fleets(fleets), for_config(findings, settings), request.today)
    if request.with_remedies and result.status is Status.OVER:
        from connguard.budget.remedies import with_remedies
        from connguard.capacity.ceilings.larger_machines import larger_machine

        result = with_remedies(result, request.today, larger_machine)
    fail_on = request.fail_on or settings.top.child("fail_on").text() or result.fail_on
    fail_on_in = {
        env.name: own
        for env in environments
        if not request.fail_on and (own := settings.settings(env.configured_as, env.name).child("fail_on").text())
    }
    result = replace(result, files_read=len(tree.opened), fail_on=fail_on, fail_on_in=fail_on_in)
    return only(request.environments, result)


def only(names: tuple[str, ...], result: Result) -> Result:
    """Picked after judging, because the other environments may load the same servers."""
    if not names:
        return result
    for name in names:
        if not any(_is_called(name, env.name) for env in result.environments):
            known = ", ".join(env.name for env in result.environments) or "none"
            raise UsageError(f"There is no environment {name}. The environments are: {known}.")
    kept = tuple(env for env in result.environments if any(_is_called(name, env.name) for name in names))
    return replace(result, environments=kept, status=status_of(kept, result.scan_findings))


def _is_called(name: str, environment: str) -> bool:
    """A name also stands for the environments that it was split into."""
    return environment == name or environment.startswith(f"{name}/")
