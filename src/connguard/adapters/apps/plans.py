"""A database that a platform provides by the name of a plan."""

from connguard.capacity.ceilings import ceiling_of, reserved_slots
from connguard.capacity.ceilings.figures import unknown_ceiling
from connguard.model.address import Address
from connguard.model.facts import Database
from connguard.model.source import Source


def address_of(path: str, name: str) -> Address:
    return Address("platform database", name, path)


def database_on(plan: str, path: str, name: str, engine: str, source: Source | None) -> Database:
    """`plan` is spelled as in catalog/ceilings.toml, and empty when the file gives none."""
    known = ceiling_of(plan, engine, source)
    ceiling = known.max_connections if known else unknown_ceiling("its plan is not given, or not known", source)
    addresses = (address_of(path, name),)
    return Database(f"{path}:{name}", name, source, ceiling, reserved_slots(engine), engine, addresses, machine=plan)
