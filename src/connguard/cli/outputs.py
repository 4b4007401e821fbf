"""The options that say how to report, and the end of every command that takes them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

import click

from connguard.cli.exits import FAIL_ON, exit_code
from connguard.cli.inputs import Command, with_options
from connguard.model.errors import UsageError
from connguard.report.content import Content
from connguard.report.formats import FORMATS, Render

_OPTIONS = (
    click.option("--format", "format_name", type=click.Choice(list(FORMATS)), default="terminal"),
    click.option(
        "-o",
        "--output",
        type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
        help="Write the format to this file, and print the terminal report.",
    ),
    click.option(
        "--fail-on",
        type=click.Choice(FAIL_ON),
        help="The mildest result that fails: limit spares an overrun of the headroom. Default: incomplete.",
    ),
    click.option("-v", "--verbose", is_flag=True, help="Show every row, and what was not counted."),
)


def report_options(command: Command) -> Command:
    """Adds the parameters format_name, output, fail_on and verbose."""
    return with_options(command, _OPTIONS)


def finish(
    content: Content, format_name: str, output: Path | None, formats: Mapping[str, Render] = FORMATS
) -> NoReturn:
    if output and output != Path("-"):
        write_report(output, formats[format_name](replace(content, view=replace(content.view, colour=False))))
        format_name = "terminal"
    click.echo(formats[format_name](content), nl=False)
    raise click.exceptions.Exit(exit_code(content.statuses, content.result))


def write_report(path: Path, text: str, mode: str = "w") -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode, encoding="utf-8", newline="\n") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"{path} could not be written: {str(error.strerror).lower()}. Name another file.") from None
