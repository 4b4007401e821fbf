"""A database that a platform provides by the name of a plan."""

import re

from connguard.capacity.ceilings import ceiling_of, reserved_slots
from connguard.capacity.ceilings.figures import unknown_ceiling
from connguard.catalog import table
from connguard.model.address import Address
from connguard.model.facts import Database
from connguard.model.source import Source
from connguard.model.values import Map, Value


def address_of(path: str, name: str) -> Address:
    return Address("platform database", name, path)


def database_on(plan: str, path: str, name: str, engine: str, source: Source | None) -> Database:
    """`plan` is spelled as in catalog/ceilings.toml, and empty when the file gives none."""
    known = ceiling_of(plan, engine, source)
    ceiling = known.max_connections if known else unknown_ceiling("its plan is not given, or not known", source)
    addresses = (address_of(path, name),)
    return Database(
        f"{path}:database/{name}", name, source, ceiling, reserved_slots(engine), engine, addresses, machine=plan
    )


def database_of(addon: Value, path: str) -> tuple[str, Database] | None:
    """The database that a Heroku or Scalingo add-on is, if it is one, with the variable that it sets."""
    plan = addon.child("plan") if isinstance(addon, Map) else addon
    for row in table("apps")["procfile"]["addons"]:
        if found := re.fullmatch(row["plan"], plan.spelling().lower()):
            alias = addon.child("as").text()
            name = (alias or plan.spelling().partition(":")[0]).lower()
            machine = row["ceiling"] + found[1] if found[1] and "ceiling" in row else ""
            variable = f"{alias.upper()}_URL" if alias else row.get("variable", "DATABASE_URL")
            return variable, database_on(machine, path, name, row["engine"], plan.source)
    return None
