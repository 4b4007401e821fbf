"""Azure flexible servers for PostgreSQL and MySQL, and the PgBouncer built into the first."""

from collections.abc import Iterator

from connguard.adapters.databases.built_in_pooler import built_in_pooler
from connguard.adapters.terraform.resource_names import chain_above, inherited, name_of, parts_of
from connguard.capacity.server_settings import ceiling_from, machine_ceiling, named_blocks, reserve_from, with_advice
from connguard.model.address import HOST, Address
from connguard.model.facts import Database, Fact
from connguard.terraform.interface import Resource, Root

_PRIMARY = "source_server_id"


def server(resource: Resource, root: Root) -> Iterator[Fact]:
    body, engine = resource.body, _engine(resource)
    is_replica = body.child("create_mode").text() == "Replica"
    sku = inherited(chain_above(resource, root, _PRIMARY, "name"), "sku_name")
    owner = "server_id" if engine == "postgres" else "server_name"
    parameters = parts_of(resource, "name", root, f"{resource.type}_configuration", owner)
    settings, names = named_blocks(each.body for each in parameters), hosts(resource)
    primary = body.child(_PRIMARY)
    database = Database(
        resource.id,
        name_of(resource, "name"),
        resource.source,
        ceiling_from(settings.child("max_connections"), lambda: machine_ceiling(sku, engine)),
        reserve_from(settings, engine, provider="Azure"),
        engine,
        addresses=(resource.at(), *names),
        identity=next(iter(names), None),
        primary=(primary.refs or (Address(HOST, primary.spelling()),)) if is_replica else (),
        machine=sku.text() or "",
    )
    yield from with_advice(database)
    if settings.child("pgbouncer.enabled").flag():
        yield built_in_pooler(database, "azure", settings)


def hosts(resource: Resource) -> tuple[Address, ...]:
    name = resource.body.child("name").text()
    return (Address(HOST, f"{name.lower()}.{_engine(resource)}.database.azure.com"),) if name else ()


def _engine(resource: Resource) -> str:
    return "mysql" if "mysql" in resource.type else "postgres"
