"""Aurora and Multi-AZ clusters: a writer that goes by the cluster's address, and a reader endpoint."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from connguard.adapters.databases.rds_parameters import class_machine, group_settings, rds_ceiling
from connguard.adapters.terraform.resource_names import leading, name_of, named, parts_of, pointing, referent
from connguard.capacity.ceilings import engine_named
from connguard.capacity.ceilings.figures import unknown_ceiling
from connguard.capacity.ceilings.rds import serverless_default, serverless_machine
from connguard.capacity.server_settings import either, layered, machine_ceiling, reserve_from, with_advice
from connguard.catalog import table
from connguard.catalog.words import split
from connguard.model.address import RDS, Address
from connguard.model.facts import Database, Fact
from connguard.model.ranges import Range
from connguard.model.values import Scalar, Value
from connguard.terraform.interface import Resource, Root

_NAME = "cluster_identifier"
_READER = "reader_endpoint"


def cluster(resource: Resource, root: Root) -> Iterator[Fact]:
    body = resource.body
    engine = engine_named(body.child("engine").otherwise(Scalar("aurora")).text())
    members = parts_of(resource, _NAME, root, "aws_rds_cluster_instance", _NAME)
    shared = group_settings(body.child("db_cluster_parameter_group_name"), root, "aws_rds_cluster_parameter_group")
    sized = [(each.body.child("instance_class"), layered(shared, _own_settings(each, root))) for each in members] or [
        (body.child("db_cluster_instance_class"), shared)
    ]
    # After a failover any instance may be the writer.
    ceilings = [_ceiling(size, settings, body, engine) for size, settings in sized]
    size, settings = sized[min(range(len(sized)), key=lambda position: ceilings[position].ends)]
    names = named(RDS, body.child(_NAME))
    writer = Database(
        resource.id,
        name_of(resource, _NAME),
        resource.source,
        either(ceilings),
        reserve_from(settings, engine, provider="RDS"),
        engine,
        addresses=(resource.at(), *names),
        identity=next(iter(names), None),
        primary=_primary(resource, root),
        machine=size.text() or "",
    )
    yield from with_advice(writer)
    if _has_readers(resource, members, root):
        names = named(RDS, body.child(_NAME), "reader")
        yield replace(
            writer,
            id=f"{writer.id}.{_READER}",
            name=f"{writer.name}-reader",
            addresses=(resource.at(_READER), *names),
            identity=Address(RDS, f"{names[0].name}/reader") if names else None,
            primary=(resource.at(),),
        )


def member(resource: Resource, root: Root) -> Iterator[Fact]:
    """Nothing but its name says that an instance is not the writer."""
    addresses = (resource.at(), *named(RDS, resource.body.child("identifier")))
    own = split(f"{resource.address.partition(resource.type)[2]} {name_of(resource, 'identifier')}")
    words = set(own).difference(split(resource.body.child(_NAME).text() or ""))
    reads = not words.isdisjoint(table("terraform")["reader_words"])
    yield leading(addresses, resource, _cluster_address(resource, root, reads))


def custom_endpoint(resource: Resource, root: Root) -> Iterator[Fact]:
    addresses = (resource.at(), *named(RDS, resource.body.child("cluster_endpoint_identifier")))
    reads = resource.body.child("custom_endpoint_type").spelling().upper() == "READER"
    yield leading(addresses, resource, _cluster_address(resource, root, reads))


def _cluster_address(part: Resource, root: Root, reads: bool) -> tuple[Address, ...]:
    name = part.body.child(_NAME)
    if owner := referent(name, root, "aws_rds_cluster", _NAME):
        return (owner.at(_READER if reads else ""),)
    return (*named(RDS, name, "reader" if reads else ""), *name.refs)


def _own_settings(instance: Resource, root: Root) -> Value:
    return group_settings(instance.body.child("db_parameter_group_name"), root)


def _ceiling(size: Value, settings: Value, body: Value, engine: str | None) -> Range:
    if size.text() != "db.serverless":
        return rds_ceiling(settings, body, class_machine(size), lambda: machine_ceiling(size, engine))
    scaling = body.child("serverlessv2_scaling_configuration")
    least, most = _capacity(scaling.child("min_capacity")), _capacity(scaling.child("max_capacity"))
    source = scaling.child("max_capacity").source
    if not most:
        unknown = unknown_ceiling("it follows max_capacity, which is not known", source)
        return rds_ceiling(settings, body, None, lambda: unknown)
    default = serverless_default(engine, least, most, source)
    return rds_ceiling(settings, body, serverless_machine(most), lambda: default)


def _capacity(value: Value) -> float | None:
    text = value.spelling().strip()
    return float(text) if re.fullmatch(r"[0-9]{0,4}\.?[0-9]{1,4}", text) else None


def _has_readers(resource: Resource, members: Sequence[Resource], root: Root) -> bool:
    if resource.body.child("db_cluster_instance_class").spelling() or sum(each.copies.low for each in members) > 1:
        return True
    name = f"cluster:{resource.body.child(_NAME).spelling()}"
    return any(
        (target.body.child("min_capacity").integer() or 0) > 0
        and (
            (scaled := target.body.child("resource_id")).text() == name
            or any(ref.name == resource.id for ref in scaled.refs)
        )
        for target in root.resources("aws_appautoscaling_target")
        if target.body.child("service_namespace").text() == "rds"
    )


def _primary(resource: Resource, root: Root) -> tuple[Address, ...]:
    """In a global cluster, the one with a master user is the primary."""
    body = resource.body
    if (source := body.child("replication_source_identifier")).spelling():
        return pointing(RDS, source)
    group = body.child("global_cluster_identifier").spelling()
    if not group or body.child("master_username").present:
        return ()
    return tuple(
        other.at()
        for other in root.resources(resource.type)
        if other.body.child("global_cluster_identifier").spelling() == group
        and other.body.child("master_username").present
    )
