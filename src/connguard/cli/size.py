"""connguard size"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import click

from connguard.budget.queueing import Traffic
from connguard.budget.sizing import Sizing, needs_of, pool_for
from connguard.budget.what_if import Supposition, supposing
from connguard.cli.exits import CODES
from connguard.cli.inputs import open_inputs, scan_inputs, view_of
from connguard.model.errors import UsageError
from connguard.model.fleet import Client, Fleet
from connguard.model.names import matches, names_of
from connguard.model.result import worst
from connguard.report import sizing
from connguard.scan import Assembly, assemble, judge, read

EXAMPLES = """\b
Examples:
  connguard size api --rate 40/s --hold 8ms
  connguard size worker infra --rate 3000/min --hold 1.5s --wait 50ms
"""

_SECONDS = {"us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0}
_PER_SECOND = {"/s": 1.0, "/min": 1 / 60, "/h": 1 / 3600}
_FORMATS = {"terminal": sizing.terminal, "json": sizing.as_json}
_MOST_BUSY = 100_000


@click.command("size", epilog=EXAMPLES)
@click.argument("workload")
@scan_inputs
@click.option("--rate", required=True, metavar="40/s", help="How often the whole workload borrows a connection.")
@click.option("--hold", required=True, metavar="8ms", help="How long it keeps one, on average.")
@click.option("--wait", metavar="1ms", help="The longest mean wait for one. Default: a tenth of --hold.")
@click.option("--spread", metavar="8ms", help="The standard deviation of --hold. Default: as much as --hold.")
@click.option("--format", "format_name", type=click.Choice(list(_FORMATS)), default="terminal", help="How to print it.")
def command(
    workload: str, rate: str, hold: str, wait: str | None, spread: str | None, format_name: str, **inputs: Any
) -> None:
    """Finds the smallest pool for a workload's traffic, and says whether it fits.

    WORKLOAD is a name, an id or a glob. Exit codes are those of scan, for the databases and poolers that it uses.
    """
    held = _amount("--hold", hold, _SECONDS)
    deviation = _amount("--spread", spread, _SECONDS, may_be_zero=True) if spread else held
    traffic = Traffic(_amount("--rate", rate, _PER_SECOND), held, deviation / held)
    target = _amount("--wait", wait, _SECONDS) if wait else held / 10
    if traffic.busy > _MOST_BUSY:
        raise UsageError(f"that traffic keeps more than {_MOST_BUSY:,} connections busy. Check --rate and --hold.")
    tree, request = open_inputs(**inputs)
    sizings = list(_sizings(assemble(read(tree, request)), workload, traffic, target))
    if not sizings:
        raise UsageError(f"No client of a database is called {workload}. `connguard scan --verbose` lists the names.")
    click.echo(_FORMATS[format_name](sizings, view_of(tree)), nl=False)
    click.get_current_context().exit(CODES[worst(each.status for each in sizings)])


def _amount(flag: str, text: str, units: Mapping[str, float], may_be_zero: bool = False) -> float:
    found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]{1,9})?) ?(\S+)", text.strip().lower())
    if not found or found[2] not in units or not (float(found[1]) or may_be_zero):
        raise UsageError(f"{flag} takes a number above 0 with one of the units {', '.join(units)}.")
    return float(found[1]) * units[found[2]]


def _sizings(today: Assembly, name: str, traffic: Traffic, wait: float) -> Iterator[Sizing]:
    for fleet in (each.fleet for each in judge(today, with_remedies=False).environments):
        for client in (each for each in fleet.clients if each.connections and matches([name], names_of(each))):
            needs = needs_of(client, traffic, wait)
            resized = supposing([Supposition(client.id, "pool", pool_for(needs))], [fleet])
            fleets = [resized[0] if each.name == fleet.name else each for each in today.fleets]
            result = judge(today._replace(fleets=fleets), with_remedies=False)
            own = next(each for each in result.environments if each.name == fleet.name)
            reached = _reached(client, fleet)
            yield Sizing(fleet.name, client, needs, [each for each in own.judged if each.target.id in reached])


def _reached(client: Client, fleet: Fleet) -> set[str]:
    reached, further = set[str](), client.targets
    while further:
        reached |= further
        further = {target for id in further & fleet.proxies.keys() for target in fleet.proxies[id].targets} - reached
    return reached
