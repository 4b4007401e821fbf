"""connguard action: the GitHub Action's one step. action.yml hands it the inputs as variables."""

import os
import secrets
import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import click

from connguard.cli.exits import FAIL_ON, WRONG_CALL, exit_code
from connguard.cli.inputs import open_inputs, view_of
from connguard.cli.judging import judged
from connguard.cli.outputs import write_report
from connguard.cli.time_limit import in_time
from connguard.files.diffs import Diff
from connguard.github.api import Api, ApiError, ForbiddenError
from connguard.github.base import base_of
from connguard.github.checkout import Checkout
from connguard.github.comment import Comment
from connguard.github.event import Event, read_event
from connguard.github.suggestions import Suggestion, post_review, suggestions
from connguard.github.workspace import paths_to_scan
from connguard.model import limits
from connguard.model.errors import UsageError
from connguard.report import annotations, markdown
from connguard.report.content import Content
from connguard.report.formats import FORMATS
from connguard.report.text import clean

_JOB_IDENTITY = (
    *("GITHUB_WORKFLOW", "GITHUB_JOB", "CONNGUARD_MATRIX"),
    *("CONNGUARD_PATHS", "CONNGUARD_CONFIG", "CONNGUARD_MAX_CONNECTIONS"),
)


class _Inputs(NamedTuple):
    paths: list[str]
    config: Path | None
    max_connections: int | None
    fail_on: str | None
    sarif_file: Path | None
    allow_remote: bool


@click.command("action", hidden=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Judges the event's change, and reports it to GitHub."""
    token = os.environ.pop("CONNGUARD_TOKEN", "").strip()  # no program that a scan starts needs it
    comment = None
    try:
        event = read_event(os.environ)
        comment = _comment(event, token)
        content, suggested = _run(event, _read_inputs(), token)
    except UsageError as error:
        click.echo(annotations.command("error", clean(str(error)), error.source))
        _append("GITHUB_OUTPUT", "status=error\nchange=error\n")
        _append("GITHUB_STEP_SUMMARY", markdown.failure(str(error)))
        if comment:
            with _optional("comment"):
                comment.publish(markdown.failure(str(error)), create=False)  # or an earlier all-clear would stand
        context.exit(WRONG_CALL)
    if comment and content.comparison:
        with _optional("comment"):
            comment.publish(markdown.comment(content, event.run_url), create=not content.comparison.is_empty)
            with _optional("review with suggestions"):
                post_review(comment.api, f"repos/{event.repository}/pulls/{event.pull_request}", event.tip, suggested)
    context.exit(exit_code(content.statuses, content.result))


def _input(name: str, kind: "click.ParamType[Any]") -> Any:
    text = os.environ.get(f"CONNGUARD_{name.upper().replace('-', '_')}", "").strip()
    try:
        return kind.convert(text, None, None) if text else None
    except click.BadParameter as error:
        raise UsageError(f"the input {name} is wrong: {error.message}") from None


def _read_inputs() -> _Inputs:
    return _Inputs(
        _input("paths", click.types.convert_type(shlex.split)) or [],
        _input("config", click.Path(exists=True, dir_okay=False, path_type=Path)),
        _input("max-connections", click.IntRange(1, limits.LARGEST_NUMBER)),
        _input("fail-on", click.Choice(FAIL_ON, case_sensitive=False)),
        _input("sarif-file", click.Path(dir_okay=False, path_type=Path)),
        bool(_input("allow-remote", click.BOOL)),
    )


def _comment(event: Event, token: str) -> Comment | None:
    if _input("comment", click.BOOL) is False or not event.pull_request or not token:
        return None
    key = "\0".join(os.environ.get(name, "") for name in _JOB_IDENTITY)
    return Comment(Api(event.api_url, token), event.repository, event.pull_request, key)


def _run(event: Event, inputs: _Inputs, token: str) -> tuple[Content, list[Suggestion]]:
    paths = paths_to_scan(Path.cwd(), inputs.paths, event.repository)
    tree, request = open_inputs(paths, inputs.config, inputs.max_connections, (), inputs.allow_remote)
    checkout = Checkout(tree.root, event.server_url, token, os.environ)
    with checkout.signed_in():
        base = base_of(event, checkout)
        request, view = replace(request, fail_on=inputs.fail_on), view_of(tree)
        content = in_time(lambda request: judged(tree, request, view, base), tree, request, view)
        # GitHub shows annotations and reviews on the branch's own commit, whose lines may differ from the test merge's.
        tip = Diff(tree.root, event.tip) if checkout.obtain(event.tip) else None
        _report(content, tip, inputs)
        if not (base and base.commit and tip):
            return content, []
        return content, suggestions(content.offers, tree, Diff(tree.root, base.commit), tip)


def _report(content: Content, tip: Diff | None, inputs: _Inputs) -> None:
    resume = secrets.token_hex(16)
    click.echo(f"::stop-commands::{resume}\n{FORMATS['terminal'](content)}::{resume}::")
    click.echo(annotations.render(content, tip.in_commit if tip else None, spare_warnings=1), nl=False)
    _append("GITHUB_STEP_SUMMARY", markdown.render(content, markdown.SUMMARY_BYTES))
    report = Path(tempfile.mkdtemp(prefix="connguard-", dir=os.environ.get("RUNNER_TEMP")), "report.json")
    write_report(report, FORMATS["json"](content))
    _append("GITHUB_OUTPUT", f"status={content.result.status}\nchange={content.status}\nreport={report}\n")
    if inputs.sarif_file:
        _write_sarif(inputs.sarif_file, content)


def _write_sarif(path: Path, content: Content) -> None:
    """The workspace is the pull request's, and a link in it could send the write anywhere."""
    workspace = Path.cwd()
    steps = (workspace / step for step in (path, *path.parents))
    if any(step.is_symlink() and workspace in step.parents for step in steps):
        raise UsageError(f"the sarif-file {path} is reached through a symbolic link. Name another file.")
    write_report(path, FORMATS["sarif"](content))


def _append(variable: str, text: str) -> None:
    if file := os.environ.get(variable):
        write_report(Path(file), text, "a")


@contextmanager
def _optional(what: str) -> Iterator[None]:
    """The verdict stands whether or not GitHub takes the write."""
    try:
        yield
    except ApiError as error:
        advice = "The job summary has the report."
        if isinstance(error, ForbiddenError):
            advice += " The job needs `pull-requests: write`, which a pull request from a fork never has."
        click.echo(annotations.command("warning", f"The {what} was not written: {error}. {advice}"))
