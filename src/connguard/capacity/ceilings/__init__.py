"""Default ceilings and reserved slots by instance class, tier, SKU or plan."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from connguard.capacity.ceilings import rds
from connguard.capacity.ceilings.figures import engine_named, estimate, family_of, row_for
from connguard.capacity.ceilings.machines import GIB, Machine, machine_named
from connguard.catalog import table
from connguard.model import ranges
from connguard.model.patterns import regex
from connguard.model.ranges import Range
from connguard.model.source import Origin, Source

__all__ = ["Ceiling", "ceiling_of", "engine_named", "family_of", "pooler_clients", "reserved_parts", "reserved_slots"]

_NEON = regex(r"neon-(?:(?P<least>\d{1,2}(?:\.\d+)?)-)?(?P<most>\d{1,2}(?:\.\d+)?)(?:cu)?")


class Ceiling(NamedTuple):
    max_connections: Range
    reserved: Range
    engine: str | None


def ceiling_of(machine: str, engine: str | None, source: Source | None) -> Ceiling | None:
    """None when the catalog has no such machine, or no default for that engine on it."""
    name, named = machine.strip(), engine_named(engine)
    engine = named or "postgres"
    if hardware := machine_named(name):
        figure = _machine_default(name, hardware, engine, source)
        if figure and not named:
            figure = replace(figure, origin=Origin.ASSUMED, note=f"no engine is given, so this is {figure.note}")
    else:
        figure = _plan_default(name.lower(), source) or _neon_default(name.lower(), source)
    return Ceiling(figure, reserved_slots(engine, name), engine) if figure else None


def reserved_slots(engine: str | None, machine: str = "") -> Range:
    whose, parts = reserved_parts(engine, machine)
    return ranges.default(sum(parts.values()), "reserved", whose)


def reserved_parts(engine: str | None, machine: str = "", provider: str = "") -> tuple[str, Mapping[str, int]]:
    """Whose rule applies, and the parameters that make up its reserve."""
    if family_of(engine) == "mysql":
        return "MySQL", {}
    machine, facts = machine.strip().lower(), table("ceilings")["reserved"]
    if machine.startswith("db.") or engine_named(engine) == "aurora-postgresql":
        provider = "RDS"
    elif machine.startswith("neon"):
        provider = "Neon"
    elif hardware := machine_named(machine):
        provider = hardware.provider
    whose = provider if provider in facts else "PostgreSQL"
    return whose, facts[whose]


def pooler_clients(plan: str, source: Source | None) -> Range | None:
    """The client limit of the pooler that comes with a hosted plan."""
    limit = _plan(plan.strip().lower()).get("pooler_clients")
    return ranges.default(limit, "client limit", plan, source) if limit else None


def _machine_default(name: str, machine: Machine, engine: str, source: Source | None) -> Range | None:
    facts, family = table("ceilings"), family_of(engine)
    if machine.provider == "RDS":
        return rds.class_default(name, machine, engine, source)
    if family is None:
        return None
    whose = f"{machine.provider} on {name}"
    if machine.provider == "Cloud SQL":
        figure = row_for(facts["cloud_sql"][family], machine.memory)
    elif family == "mysql":
        figure = round(machine.memory * GIB / facts["azure"]["mysql_bytes_per_connection"])
    else:
        figure = row_for(facts["azure"][family], machine.memory)
        whose += ", if the server was created at that size"
    return estimate(figure, figure, whose, source) if figure else None


def _plan(name: str) -> Mapping[str, int]:
    return next((plan for pattern, plan in table("ceilings")["plans"].items() if re.fullmatch(pattern, name)), {})


def _plan_default(name: str, source: Source | None) -> Range | None:
    plan = _plan(name)
    return estimate(plan["connections"], plan.get("up_to", plan["connections"]), name, source) if plan else None


def _neon_default(name: str, source: Source | None) -> Range | None:
    if not (found := _NEON.fullmatch(name)):
        return None
    facts, most = table("ceilings")["neon"], float(found["most"])
    units = min(most, facts["most_units_per_minimum_unit"] * float(found["least"] or most))
    figure = max(facts["least"], min(facts["most"], int(facts["per_compute_unit"] * units)))
    return estimate(figure, figure, name, source)
