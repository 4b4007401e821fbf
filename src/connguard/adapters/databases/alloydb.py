"""AlloyDB primaries and read pools. Every node of a read pool has the same ceiling."""

from collections.abc import Iterator
from dataclasses import replace

from connguard.adapters.databases.built_in_pooler import built_in_pooler
from connguard.adapters.terraform.resource_names import name_of
from connguard.capacity.server_settings import ceiling_from, machine_ceiling, reserve_from, settings_in
from connguard.model import ranges
from connguard.model.address import ALLOYDB, Address
from connguard.model.facts import Database, Fact
from connguard.model.values import Scalar
from connguard.terraform.interface import Resource, Root


def instance(resource: Resource, root: Root) -> Iterator[Fact]:
    body = resource.body
    flags, name = settings_in(body.child("database_flags")), body.child("instance_id").text()
    database = Database(
        resource.id,
        name_of(resource, "instance_id"),
        resource.source,
        ceiling_from(
            flags.child("max_connections"), lambda: machine_ceiling(Scalar(ALLOYDB, resource.source), "postgres")
        ),
        reserve_from(flags, "postgres"),
        "postgres",
        addresses=(resource.at(), *([Address(ALLOYDB, name)] if name else ())),
        primary=_primary(resource, root) if body.child("instance_type").text() in ("READ_POOL", "SECONDARY") else (),
    )
    yield database
    pooling = body.child("connection_pool_config")
    if pooling.child("enabled").flag():
        pooler = built_in_pooler(database, ALLOYDB, settings_in(pooling.child("flags")))
        yield replace(pooler, instances=ranges.unknown("poolers", "AlloyDB chooses their number", pooling.source))


def _primary(replica: Resource, root: Root) -> tuple[Address, ...]:
    cluster = replica.body.child("cluster")
    primaries = (
        each.at()
        for each in root.resources(replica.type)
        if each.body.child("instance_type").text() == "PRIMARY"
        and each.body.child("cluster").spelling() == cluster.spelling()
    )
    return tuple(primaries) or (Address(ALLOYDB, cluster.spelling()),)
