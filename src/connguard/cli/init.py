"""connguard init"""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from connguard import config
from connguard.budget.questions import ceiling_declaration
from connguard.cli import integrations
from connguard.cli.inputs import open_inputs, scan_inputs, view_of
from connguard.cli.installation import Home, github_home, schema_url
from connguard.cli.interview import interview
from connguard.cli.live_options import live_options
from connguard.edits.starter import Starter
from connguard.edits.writing import create, editable_text, overwrite
from connguard.files.tree import Tree
from connguard.model.errors import UsageError
from connguard.model.findings import OPEN_KINDS
from connguard.model.request import Request
from connguard.model.result import Result, Status
from connguard.model.rules import Rule
from connguard.report.gaps import grouped
from connguard.report.questions import Ranking
from connguard.report.terminal import verdicts
from connguard.report.text import clean
from connguard.scan import scan

if TYPE_CHECKING:
    from connguard.live.sources import Sources

EXAMPLES = """\b
Examples:
  connguard init infra                    ask for what is missing
  connguard init infra --sql orders=ORDERS_DSN
                                          take a ceiling from the server itself
  connguard init infra --workflow --hook  and set up the pull-request check
"""
_NEXT_STEP = {
    Status.OK: "Everything fits.",
    Status.OVER: "The status is over: `connguard scan` shows why, and what would fit.",
    Status.INCOMPLETE: "The status is incomplete: fill in the commented lines, then run `connguard scan`.",
}


@click.command("init", epilog=EXAMPLES)
@scan_inputs
@live_options
@click.option("--workflow", is_flag=True, help=f"Add {integrations.WORKFLOW_FILE}.")
@click.option("--hook", is_flag=True, help=f"Add {integrations.HOOK_FILE}.")
@click.option("--ask/--no-ask", default=None, help="Ask for each gap. Default: only on a terminal.")
def command(workflow: bool, hook: bool, ask: bool | None, live: "Sources | None", **inputs: Any) -> None:
    """Writes a connguard.yaml for what cannot be read from PATHS, or adds your answers to the one that is there."""
    if "-" in inputs["paths"]:
        raise UsageError("A config cannot be written for standard input. Name the files instead.")
    tree, request = open_inputs(**inputs)
    home = github_home()
    existing = config.load(tree, request.paths, request.config).file
    ask = sys.stdin.isatty() and sys.stdout.isatty() if ask is None else ask
    if not existing:
        _write_config(tree, replace(request, with_remedies=False), home, ask, live)
    elif not (workflow or hook):
        if not ask:
            raise UsageError(f"{existing} is there already. Pass --ask, or add the lines that `connguard scan` prints.")
        _extend_config(tree, replace(request, with_remedies=False), existing)
    if workflow and _add(tree, integrations.WORKFLOW_FILE, integrations.workflow(home, request.paths)) and not home:
        click.echo(f"In it, replace {integrations.UNKNOWN_ACTION} with the repository that holds connguard.")
    if hook:
        _add(tree, integrations.HOOK_FILE, integrations.hook(home, request.paths))


def _write_config(tree: Tree, request: Request, home: Home | None, ask: bool, live: "Sources | None") -> None:
    file = config.FILE_NAMES[0]

    def rescan(text: str) -> Result:
        return scan(tree.overlaid({file: text.encode}), request)

    starter, result = Starter(schema_url(home)), scan(tree, request)
    if live:
        from connguard.live import live_scan

        _add_live_ceilings(starter, result, live_scan(tree, request, live)[0])
        result = rescan(str(starter))
    if ask:
        starter, result = interview(starter, result, rescan, view_of(tree))
        click.echo()
    for group in grouped(result, *OPEN_KINDS, findings=sorted(result.findings, key=Ranking(result).rank)):
        for position, declaration in enumerate(group.declarations):
            starter.add(declaration, group.environment, "" if position else group.message, is_answered=False)
    if _add(tree, file, str(starter)):
        click.echo(f"\n{verdicts(result, view_of(tree))}\n{_NEXT_STEP[result.status]}")


def _extend_config(tree: Tree, request: Request, file: str) -> None:
    from connguard.edits.settings import with_answers

    old = editable_text(tree, file)

    def rescan(answers: str) -> Result:
        return scan(tree.overlaid({file: with_answers(old, answers).encode}), request)

    starter, result = interview(Starter(""), scan(tree, request), rescan, view_of(tree))
    if (text := with_answers(old, str(starter))) != old:
        overwrite(tree.root, file, text)
        click.echo(f"\nAdded the answers to {clean(view_of(tree).path(file))}.")
    click.echo(f"\n{verdicts(result, view_of(tree))}", nl=False)


def _add_live_ceilings(starter: Starter, written: Result, running: Result) -> None:
    """Only those that the files do not give exactly."""
    for finding in running.findings:
        if finding.rule == Rule.LIVE_UNREAD:
            click.echo(clean(finding.message), err=True)
    read = {
        (env.name, id): each.max_connections for env in running.environments for id, each in env.fleet.servers.items()
    }
    for env in written.environments:
        for id, server in env.fleet.servers.items():
            if (ceiling := read.get((env.name, id))) and ceiling.is_exact and not server.max_connections.is_exact:
                scope = env.name if written.environments[1:] else ""
                starter.add(ceiling_declaration(server, str(ceiling.low)), scope, "Read from the running server.", True)


def _add(tree: Tree, file: str, text: str) -> bool:
    shown = clean(view_of(tree).path(file))
    is_new = create(tree.root, file, text)
    click.echo(
        f"Wrote {shown}." if is_new else f"{shown} is there already, and was left alone. Add this to it:\n\n{text}"
    )
    return is_new
