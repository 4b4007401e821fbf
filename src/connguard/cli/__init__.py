"""The commands: the only code that prints, exits or reads the process environment."""

import atexit
import gc
import os
import sys
from importlib import import_module
from typing import NoReturn, cast

import click

from connguard import __version__
from connguard.cli import hooks, streams
from connguard.cli.exits import INTERNAL_ERROR, INTERRUPTED, PIPE_CLOSED, WRONG_CALL
from connguard.model.errors import UsageError
from connguard.report.text import clean

# Each is `command` in the module of its name, imported when it is used.
COMMANDS = ("scan", "explain", "fix", "accept", "size", "init", "live", "action")

EXAMPLES = """\b
Examples:
  connguard scan infra         judge every database
  connguard init infra         write the config that closes the gaps
  connguard explain api infra  show where a figure comes from
  connguard fix infra          show an edit that ends an overrun
  connguard accept infra --reason "pools fill lazily"
                               live with an overrun, and fail only on growth

\b
Shell completion (also zsh_source and fish_source):
  eval "$(_CONNGUARD_COMPLETE=bash_source connguard)"
"""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return cast(click.Command, import_module(f"{__name__}.{cmd_name}").command) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        hooks.set_aside(ctx)
        try:
            return super().invoke(ctx)
        except UsageError as error:
            click.echo(f"connguard: {clean(str(error))}", err=True)
            ctx.exit(WRONG_CALL)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


@click.group(cls=_Commands, epilog=EXAMPLES, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="connguard", message="%(prog)s %(version)s")
def connguard() -> None:
    """Checks that a fleet's worst-case database connections fit the server's ceiling."""


def main() -> None:
    streams.prepare()
    gc.disable()  # a scan makes many small objects and keeps them all
    sys.setrecursionlimit(10_000)  # Terraform's chains of references are evaluated recursively
    try:
        connguard(prog_name="connguard")
    except SystemExit as end:
        _leave(end)
    except streams.OutputError as error:
        if not error.is_closed_pipe:
            click.echo(f"connguard: {error}", err=True)
        _leave(SystemExit(PIPE_CLOSED if error.is_closed_pipe else WRONG_CALL))
    except Exception as error:
        _crash(error)


def _leave(end: SystemExit) -> NoReturn:
    """An ordinary exit, except that those objects are not freed one by one. click.echo has flushed the output."""
    atexit._run_exitfuncs()  # the Kubernetes client removes its key files in one
    os._exit(end.code if isinstance(end.code, int) else INTERNAL_ERROR)


def _crash(error: Exception) -> NoReturn:
    import traceback

    if os.environ.get("CONNGUARD_DEBUG"):
        traceback.print_exception(error)
    # The error's own text may quote a scanned file.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    click.echo(f"connguard {__version__} hit an internal error ({type(error).__name__} at {place}).", err=True)
    click.echo("Please report it, with the output of a run with CONNGUARD_DEBUG=1.", err=True)
    sys.exit(INTERNAL_ERROR)
