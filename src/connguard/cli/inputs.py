"""The arguments that say what to scan, which every command takes."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from connguard.cli import caching
from connguard.edits.journal import settle
from connguard.files.listing import open_tree
from connguard.files.tree import Tree
from connguard.model import limits
from connguard.model.request import STANDARD_INPUT, Request
from connguard.report.text import View

Command = TypeVar("Command", bound=Callable[..., Any])

_NARROWEST, _WIDEST = 40, 80  # columns
_OPTIONS = (
    click.argument("paths", nargs=-1, type=click.Path(allow_dash=True)),
    click.option(
        "--config",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="The config file. Default: the nearest connguard.yaml at or above the first path.",
    ),
    click.option(
        "--max-connections",
        type=click.IntRange(1, limits.LARGEST_NUMBER),
        metavar="N",
        help="One server with this ceiling, which every client uses.",
    ),
    click.option("--env", "environments", multiple=True, metavar="NAME", help="Report only this environment."),
    click.option("--allow-remote", is_flag=True, help="Let Helm and Kustomize download what is not in the repository."),
    click.option("--no-cache", is_flag=True, help="Neither read nor write the cache of parsed and rendered files."),
)


def scan_inputs(command: Command) -> Command:
    """Adds the parameters that `open_inputs` takes."""
    return with_options(command, _OPTIONS)


def with_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def open_inputs(
    paths: Sequence[str],
    config: Path | None,
    max_connections: int | None,
    environments: tuple[str, ...],
    allow_remote: bool,
    no_cache: bool = False,
) -> tuple[Tree, Request]:
    on_disk = [Path(path) for path in paths or ["."] if path != "-"]
    tree, named = open_tree(on_disk, Path.cwd())
    if outcome := settle(tree):
        click.echo(f"connguard: {outcome}", err=True)
        tree, named = open_tree(on_disk, Path.cwd())
    if "-" in paths:
        piped = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
        tree = tree.overlaid({STANDARD_INPUT: lambda: piped})
        named.append(STANDARD_INPUT)
    config_path = Path(os.path.relpath(config.resolve(), tree.root)).as_posix() if config else None
    if config and config_path and not tree.is_file(config_path):  # ignored by git, or outside the repository
        tree = tree.overlaid({config_path: config.read_bytes})
    request = Request(tuple(named), config_path, max_connections, environments, allow_remote=allow_remote)
    if not no_cache:
        caching.start(tree)
    from connguard.units.synthesized import with_named_output

    return with_named_output(tree, request), request


def view_of(tree: Tree, verbose: bool = False) -> View:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    width = max(_NARROWEST, min(_WIDEST, shutil.get_terminal_size((_WIDEST, 0)).columns))
    return View(tree.root, Path.cwd().resolve(), verbose, colour, width)
