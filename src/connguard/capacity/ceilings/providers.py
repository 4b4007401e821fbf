"""What a server's provider has to offer: machines, a pooler of its own, and limits."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any

from connguard.capacity.ceilings import ceiling_of, family_of
from connguard.capacity.ceilings.machines import machine_named
from connguard.capacity.ceilings.rds import serverless_default
from connguard.catalog import table
from connguard.model.fleet import Client, Server
from connguard.model.remedies import Machine, Provider

_SERVERLESS = "db.serverless"


def provider_of(server: Server | None, clients: Iterable[Client]) -> Provider:
    """By its machine, its address, or else where its clients run. With no sign, the first is named as an example."""
    facts = table("providers")
    rows: Mapping[str, Any] = facts["providers"]
    texts = [
        " ".join((server.machine, server.id, *server.match)) if server else "",
        *(f"{each.id} {each.kind}" for each in clients),
    ]
    signed = (name for text in texts for name, row in rows.items() if re.search(row["signs"], text))
    name = machine.provider if (machine := server and machine_named(server.machine)) else next(signed, "")
    row = rows[name or next(iter(rows))]
    is_managed = server and (machine or re.search(row["signs"], texts[0]))
    pooler = row["pooler"].get(family_of(server.engine) or "postgres", "") if server and is_managed else ""
    return Provider(
        name or next(iter(rows)),
        pooler,
        row.get("pooler_share", "") if pooler else "",
        facts["highest_ceiling"],
        table("account")["lambda"]["always_unreserved"],
        partial(_smallest, row, server),
    )


def _smallest(row: Mapping[str, Any], server: Server | None, needed: int) -> Machine | None:
    """The smallest whose default ceiling is sure to give as many usable slots as `needed` does today."""
    if server is None:
        return None
    usable = needed - server.reserved.high
    return next((each for each in _machines(row, server) if each.ceiling.low - each.reserved.high >= usable), None)


def _machines(row: Mapping[str, Any], server: Server) -> Iterator[Machine]:
    if server.machine == _SERVERLESS:
        for least, most in product((0, 1), row["capacity_units"]):  # a small minimum holds the ceiling down
            name = f"a maximum of {most} ACU{' and a minimum of at least 1' * least}"
            yield Machine(name, serverless_default(server.engine, least, most, None), server.reserved)
        return
    current = machine_named(server.machine)
    if server.machine and not current:
        return
    same_family = (re.sub(row["part"], size, server.machine, count=1) for size in row["sizes"])
    for name in (*same_family, *row["usual"]) if current else row["usual"]:
        machine, found = machine_named(name), ceiling_of(name, server.engine, None)
        if machine and found and (not current or machine.memory > current.memory):
            yield Machine(name, found.max_connections, server.reserved if current else found.reserved)
