"""connguard live"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from connguard.cli.inputs import open_inputs, scan_inputs, view_of
from connguard.cli.live_options import live_options
from connguard.cli.outputs import finish, report_options
from connguard.cli.progress import progress_line
from connguard.live import live_scan
from connguard.live.sources import Sources
from connguard.model.errors import UsageError
from connguard.report import drift
from connguard.report.content import Content

EXAMPLES = """\b
Examples:
  connguard live --kubernetes --namespace shop --env prod
  connguard live infra --aws --region eu-west-1
  connguard live --sql orders=ORDERS_DSN
  connguard live --prometheus https://prometheus.example.com
"""


@click.command("live", epilog=EXAMPLES)
@scan_inputs
@live_options
@report_options
def command(
    live: Sources | None, format_name: str, output: Path | None, fail_on: str | None, verbose: bool, **inputs: Any
) -> None:
    """Judges PATHS by what is really running, and lists the differences.

    It only reads, and contacts only what a flag names. Formats and exit codes are those of scan.
    """
    if live is None:
        raise UsageError("name what to read: --kubernetes, --aws, --sql NAME=ENV_VAR or --prometheus URL.")
    tree, request = open_inputs(**inputs)
    with progress_line() as progress:
        result, censuses, marks = live_scan(tree, replace(request, fail_on=fail_on, progress=progress), live)
    finish(Content(result, view_of(tree, verbose)), format_name, output, drift.formats(censuses, marks))
