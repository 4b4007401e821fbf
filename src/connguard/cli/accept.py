"""connguard accept"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

import click

from connguard import config
from connguard.cli.exits import CODES
from connguard.cli.inputs import open_inputs, scan_inputs, view_of
from connguard.cli.installation import github_home, schema_url
from connguard.cli.live_options import live_options
from connguard.edits.settings import with_settings
from connguard.edits.starter import Starter
from connguard.edits.writing import create, editable_text, overwrite
from connguard.files.tree import Tree
from connguard.model.errors import UsageError
from connguard.model.names import key_of, matches, names_of, title_of
from connguard.model.request import Request
from connguard.model.result import Result, ServerResult, Status
from connguard.report.breaking import outlook
from connguard.report.page import Page
from connguard.report.text import clean
from connguard.scan import only, scan

if TYPE_CHECKING:
    from connguard.live.sources import Sources

EXAMPLES = """\b
Examples:
  connguard accept infra --reason "pools fill lazily"
  connguard accept --env prod --reason "RDS Proxy is planned" --until 2030-06-30
  connguard accept --aws    with the highest count that was seen as the reason
"""

_Overrun = tuple[str, ServerResult]  # with its environment


@click.command("accept", epilog=EXAMPLES)
@scan_inputs
@live_options
@click.option("--reason", default="", metavar="TEXT", help="Why it is safe. Reports show it.")
@click.option(
    "--until", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="The last day on which it holds."
)
@click.option("--database", "names", multiple=True, metavar="NAME", help="Only this one. Default: all that are over.")
def command(reason: str, until: datetime | None, names: tuple[str, ...], live: "Sources | None", **inputs: Any) -> None:
    """Records today's peak of each database that is over, so that only growth fails.

    It edits connguard.yaml, keeping its comments. Exits 1 if something is still over, and 0 otherwise.
    """
    if "-" in inputs["paths"]:
        raise UsageError("A peak cannot be recorded for standard input. Name the files instead.")
    if not (reason.strip() or live):
        raise UsageError("Say why the overrun is safe, with --reason TEXT.")
    tree, request = open_inputs(**inputs)
    request = replace(request, with_remedies=False)
    if until and until.date() < request.today:
        raise UsageError(f"--until {until.date()} is in the past.")
    whole = scan(tree, replace(request, environments=()))
    result = only(request.environments, whole)
    page = Page(view_of(tree))
    if overruns := _overruns(result, names):
        reason_for = _reasons(reason.strip(), tree, request, live)
        result = _record(tree, request, whole, overruns, reason_for, until.date() if until else None, page)
    elif names:
        raise UsageError(f"No database called {' or '.join(names)} has a peak above its budget that can be recorded.")
    page.paragraph(_outcome(result, bool(overruns)))
    click.echo(page, nl=False)
    raise click.exceptions.Exit(CODES[Status.OVER if result.status is Status.OVER else Status.OK])


def _overruns(result: Result, names: Sequence[str]) -> list[_Overrun]:
    return [
        (env.name, each)
        for env in result.environments
        for each in env.servers
        if each.can_be_accepted and (not names or matches(names, names_of(each.server)))
    ]


def _reasons(given: str, tree: Tree, request: Request, live: "Sources | None") -> Callable[[ServerResult], str]:
    if not live:
        return lambda _: given
    from connguard.live import live_scan
    from connguard.live.history import highest

    marks = live_scan(tree, request, live).marks

    def reason_for(result: ServerResult) -> str:
        if reason := "; ".join(map(str, filter(None, (given, highest(marks, result.server.id))))):
            return reason
        raise UsageError(f"No history of {result.server.name} was found. Give --reason TEXT.")

    return reason_for


def _record(
    tree: Tree,
    request: Request,
    whole: Result,
    overruns: Sequence[_Overrun],
    reason_for: Callable[[ServerResult], str],
    until: date | None,
    page: Page,
) -> Result:
    found = config.load(tree, request.paths, request.config)
    settings: dict[str, Any] = {}
    for environment, each in overruns:
        server, scope = each.server, settings
        if not until and server.accept and server.accept.until and server.accept.until < request.today:
            raise UsageError(f"The acceptance for {server.name} ended on {server.accept.until}. Give a new --until.")
        if whole.environments[1:] or found.top.get("environments", environment, "databases").present:
            scope = settings.setdefault("environments", {}).setdefault(environment, {})
        entry = scope.setdefault("databases", {}).setdefault(key_of(server), {})
        if request.max_connections:
            entry["max_connections"] = request.max_connections
        peak = int(each.peak.low if each.peak.is_open else each.peak.high)
        entry["accept"] = {"peak": peak, "reason": clean(reason_for(each))} | ({"until": str(until)} if until else {})
        page.paragraph(f"{environment} · {title_of(server)}: accepted a peak of {peak:,} (budget {each.budget}).")
        page.paragraph(outlook(each), "  ")
    file = found.file or config.FILE_NAMES[0]
    old = editable_text(tree, file) if found.file else f"{Starter(schema_url(github_home()))}\n"
    text = with_settings(old, settings)
    after = scan(tree.overlaid({file: text.encode}), request)
    accepted = {(environment, each.server.id) for environment, each in overruns}
    if any((environment, each.server.id) in accepted for environment, each in _overruns(after, ())):
        raise UsageError(f"Another entry of {file} overrides the new `accept`, so nothing was written. Edit that one.")
    if found.file:
        overwrite(tree.root, file, text)
    elif not create(tree.root, file, text):
        raise UsageError(f"{file} is there already, but could not be read.")
    page.gap()
    page.paragraph(f"Wrote {page.view.path(file)}.")
    return after


def _outcome(result: Result, has_written: bool) -> str:
    if result.status is Status.OVER:
        return (
            "The status is still over; `connguard scan` shows why. A peak without a limit cannot be accepted, nor one"
            " above a quota or a pooler's client limit."
        )
    if not has_written:
        return f"Nothing is over: the status is {result.status}."
    return f"The status is now {result.status}. A higher peak fails again."
