"""Cloud SQL instances, their replicas and their managed pooling."""

from collections.abc import Iterator
from dataclasses import replace

from connguard.adapters.databases.built_in_pooler import built_in_pooler
from connguard.adapters.terraform.resource_names import chain_above, inherited, name_of, named, pointing
from connguard.capacity.ceilings import engine_named
from connguard.capacity.ceilings.machines import machine_named
from connguard.capacity.server_settings import ceiling_from, machine_ceiling, named_blocks, reserve_from, with_advice
from connguard.catalog import table
from connguard.model import ranges
from connguard.model.address import CLOUD_SQL
from connguard.model.facts import Database, Fact
from connguard.model.ranges import Range
from connguard.model.values import Value
from connguard.terraform.interface import Resource, Root

_PRIMARY = "master_instance_name"


def instance(resource: Resource, root: Root) -> Iterator[Fact]:
    body, chain = resource.body, chain_above(resource, root, _PRIMARY, "name")
    engine = engine_named(inherited(chain, "database_version").spelling().partition("${")[0])
    tier, flags = body.get("settings", "tier"), named_blocks(body.get("settings", "database_flags").elements())
    names = named(CLOUD_SQL, body.child("name"))
    database = Database(
        resource.id,
        name_of(resource, "name"),
        resource.source,
        ceiling_from(flags.child("max_connections"), lambda: _default(chain, engine)),
        reserve_from(flags, engine),
        engine,
        addresses=(resource.at(), *names),
        identity=names[0]._replace(scope=body.child("project").text() or "") if names else None,
        primary=pointing(CLOUD_SQL, body.child(_PRIMARY)),
        machine=tier.text() or "",
    )
    yield from with_advice(database)
    pooling = body.get("settings", "connection_pool_config")
    # For MySQL it is a thread pool, which holds a connection for every client.
    if engine == "postgres" and pooling.child("connection_pooling_enabled").flag():
        pooler = built_in_pooler(database, "cloud_sql", named_blocks(pooling.child("flags").elements()))
        yield replace(pooler, instances=_poolers(tier))


def _default(chain: list[Resource], engine: str | None) -> Range:
    """A PostgreSQL replica takes the default of the largest machine among itself and its primaries."""
    sized = chain if engine == "postgres" else chain[:1]
    return ranges.largest(machine_ceiling(each.body.get("settings", "tier"), engine) for each in reversed(sized))


def _poolers(tier: Value) -> Range:
    if (machine := machine_named(tier.spelling())) is None:
        return ranges.unknown("poolers", "their number follows the tier, which is not known", tier.source)
    count = max(1, machine.vcpus // table("poolers")["built_in"]["cloud_sql"]["vcpus_per_pooler"])
    return ranges.default(count, "poolers", f"Cloud SQL on {tier.spelling()}", tier.source)
