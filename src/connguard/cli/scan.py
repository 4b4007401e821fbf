"""connguard scan"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from connguard.cli.inputs import open_inputs, scan_inputs, view_of
from connguard.cli.outputs import finish, report_options
from connguard.cli.progress import progress_line
from connguard.cli.time_limit import in_time
from connguard.files.tree import Tree
from connguard.model.errors import UsageError
from connguard.model.request import Request
from connguard.report.content import Content
from connguard.report.text import View

EXAMPLES = """\b
Examples:
  connguard scan infra
  connguard scan k8s --max-connections 200
  connguard scan --base origin/main --format markdown
  connguard scan --set api.instances=40
  helm template shop charts/shop | connguard scan -
"""


@click.command("scan", epilog=EXAMPLES)
@scan_inputs
@click.option("--base", "ref", metavar="REF", help="Compare with this branch or commit, and fail only for the change.")
@click.option(
    "--base-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="As --base, with a second checkout in which the same build has run.",
)
@click.option("--staged", is_flag=True, help="Judge what is staged for commit, against HEAD or --base.")
@click.option("--set", "settings", multiple=True, metavar="NAME.KEY=N", help="Suppose a figure, and show its effect.")
@report_options
def command(
    ref: str | None,
    base_dir: Path | None,
    staged: bool,
    settings: tuple[str, ...],
    format_name: str,
    output: Path | None,
    fail_on: str | None,
    verbose: bool,
    **inputs: Any,
) -> None:
    """Adds up the connections that PATHS can open, and judges each database.

    A path is a folder or a file, or - for manifests on standard input. Exits 0 when everything fits, 1 when something
    is over, 3 when that cannot be told, and 2 for a wrong call or config.
    """
    ref = "HEAD" if staged and ref is None else ref
    if base_dir and (settings or ref is not None):
        raise UsageError("--base-dir is a base of its own. Leave out --base, --staged and --set.")
    if settings and ref is not None:
        raise UsageError("--set compares with today's figures. Leave out --base and --staged.")
    is_plain = format_name == "terminal" and not (output or verbose or inputs["config"])
    if staged and ref == "HEAD" and is_plain and _is_idle(inputs["paths"]):
        click.echo("Nothing that is staged can change a connection count.")
        return
    base = base_dir or ref
    shows_one_remedy = not verbose and format_name not in ("json", "markdown")
    tree, request = open_inputs(**inputs)
    view = view_of(tree, verbose)
    with progress_line() as progress:
        request = replace(request, fail_on=fail_on, progress=progress, only_worst_remedies=shows_one_remedy)
        content = in_time(lambda request: _scanned(tree, request, view, settings, base, staged), tree, request, view)
    finish(content, format_name, output)


def _is_idle(paths: Sequence[str]) -> bool:
    from connguard.cli.idle_commit import is_idle

    here = Path.cwd().resolve()
    return all(Path(path).exists() and Path(path).resolve().is_relative_to(here) for path in paths) and is_idle()


def _scanned(
    tree: Tree, request: Request, view: View, settings: Sequence[str], ref: str | Path | None, staged: bool
) -> Content:
    if settings:
        from connguard.cli.what_if import what_if

        return what_if(tree, request, view, settings)
    if ref is None:
        from connguard.scan import scan

        return Content(scan(tree, request), view)
    from connguard.baseline import built_base, find_base
    from connguard.cli.judging import judged

    base = built_base(ref, request) if isinstance(ref, Path) else find_base(tree.root, ref)
    return judged(tree, request, view, base, staged)
