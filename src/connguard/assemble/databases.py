"""An environment's servers: the discovered ones, amended by the config, and those that only the config knows."""

from collections.abc import Sequence
from datetime import date

from connguard.assemble.declarations import Section
from connguard.capacity.ceilings import ceiling_of, reserved_slots
from connguard.config import texts
from connguard.model import ranges
from connguard.model.errors import UsageError
from connguard.model.facts import Database
from connguard.model.fleet import DEFAULT_HEADROOM, Acceptance, Client, Quota, Server
from connguard.model.names import matches, names_of
from connguard.model.ranges import Range
from connguard.model.source import Source
from connguard.model.values import Scalar, Value

_SOME_MACHINES = "db.t4g.small, db-custom-2-7680, B_Standard_B2s, supabase-small, neon-2 or heroku-standard-2"


def percentage(value: Value, label: str) -> Range:
    return Scalar(value.spelling().rstrip("%"), value.source).count(label).as_percentage()


def undiscovered(id: str, name: str, source: Source | None, engine: str | None) -> Database:
    known_by = "; this is the name of its secret" if id.startswith("secret:") else ""
    ceiling = ranges.unknown("max_connections", f"the server is not in the scanned files{known_by}", at_least=0)
    return Database(id, name, source, ceiling, reserved_slots(engine), engine)


def server_of(database: Database, entry: Value, section: Section) -> Server:
    engine = entry.child("engine").spelling().lower() or database.engine
    ceiling, reserved, machine = database.max_connections, database.reserved, database.machine
    if engine != database.engine:
        reserved = reserved_slots(engine, machine)
    if (named := entry.child("instance_class")).present:
        machine = named.spelling()
        if not (known := ceiling_of(machine, engine, named.source)):
            cause = f"{machine} is not a class, tier or plan that connguard knows, such as {_SOME_MACHINES}."
            raise UsageError(f"{cause} Correct it, or give max_connections.", named.source)
        ceiling, reserved, engine = known.max_connections.named("max_connections"), known.reserved, known.engine
    ceiling = entry.child("max_connections").count("max_connections", ceiling)
    ceiling = section.settle(database, entry, ceiling, database.max_connections)
    headroom = ranges.default(DEFAULT_HEADROOM, "headroom", "connguard").as_percentage()
    return Server(
        database.id,
        database.name,
        database.source,
        ceiling,
        entry.child("reserved").count("reserved", reserved),
        percentage(entry.child("headroom"), "headroom") if entry.child("headroom").present else headroom,
        entry.child("admin").count("admin") if entry.child("admin").present else None,
        tuple(count.count(name) for name, count in entry.child("others").entries().items()),
        accept=_acceptance(entry.child("accept")),
        engine=engine,
        machine=machine,
        expects_clients=not database.primary,
        ignored=bool(entry.child("ignore").flag()),
        shared_as=frozenset({f"shared:{database.name}"} if entry.child("shared").flag() else ()),
    )


def quotas_of(entry: Value, clients: Sequence[Client]) -> tuple[Quota, ...]:
    return tuple(_quota(name, quota, clients) for name, quota in entry.child("quotas").entries().items())


def _quota(name: str, entry: Value, clients: Sequence[Client]) -> Quota:
    patterns = texts(entry.child("workloads"))
    members = frozenset(client.id for client in clients if matches(patterns, names_of(client)))
    return Quota(name, members, entry.child("limit").count("limit"))


def _acceptance(accept: Value) -> Acceptance | None:
    if not accept.present:
        return None
    until = accept.child("until")
    try:
        last_day = date.fromisoformat(until.spelling()) if until.present else None
    except ValueError:
        raise UsageError("until is not a date. Write it as YYYY-MM-DD.", until.source) from None
    return Acceptance(accept.child("peak").count("accept.peak"), accept.child("reason").spelling(), last_day)
