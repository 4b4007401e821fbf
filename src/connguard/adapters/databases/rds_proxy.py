"""RDS Proxy, with its target group, its target and its extra endpoints."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from connguard.adapters.terraform.resource_names import name_of, named, parts_of, pointing, referent
from connguard.catalog import table
from connguard.model.address import RDS, Address
from connguard.model.containers import Endpoint
from connguard.model.facts import Fact, Pooler, Route
from connguard.model.pooling import Traits
from connguard.model.ranges import Range
from connguard.model.values import Value
from connguard.terraform.interface import Resource, Root

_PRODUCT = "RDS Proxy"


def proxy(resource: Resource, root: Root) -> Iterator[Fact]:
    def parts(part_type: str) -> Sequence[Resource]:
        return parts_of(resource, "name", root, part_type, "db_proxy_name")

    defaults = table("poolers")["rds_proxy"]
    groups, targets = parts("aws_db_proxy_default_target_group"), parts("aws_db_proxy_target")
    config = groups[0].body.child("connection_pool_config") if groups else Value(resource.source)
    share = _share(config.child("max_connections_percent"), defaults["max_connections_percent"])
    timeout = "connection_borrow_timeout"
    endpoints = parts("aws_db_proxy_endpoint")
    read_only = [each for each in endpoints if each.body.child("target_role").text() == "READ_ONLY"]
    read_write = [each for each in endpoints if each.body.child("target_role").text() != "READ_ONLY"]
    pooler = Pooler(
        resource.id,
        name_of(resource, "name"),
        resource.source,
        (Route(_target(resource, targets, root, ""), share=share),),
        addresses=_addresses([resource, *read_write]) + tuple(each.at() for each in (*groups, *targets)),
        wait_seconds=config.child(timeout).count_or(timeout, defaults[timeout], _PRODUCT),
        traits=Traits("rds_proxy", pins=True, settings=_session_settings(config)),
    )
    yield pooler
    if read_only:
        yield replace(
            pooler,
            id=read_only[0].id,
            name=f"{pooler.name}-reader",
            source=read_only[0].source,
            routes=(Route(_target(resource, targets, root, "reader_endpoint"), share=share),),
            addresses=_addresses(read_only),
        )


def _session_settings(config: Value) -> dict[str, str]:
    filters = ",".join(each.spelling() for each in config.child("session_pinning_filters").elements())
    return {"session_pinning_filters": filters} if filters else {}


def _share(percent: Value, default: int) -> Range:
    share = percent.count_or("max_connections_percent", default, _PRODUCT)
    return replace(share, low=min(share.low, 100), high=min(share.high, 100), unit="%")


def _addresses(endpoints: Sequence[Resource]) -> tuple[Address, ...]:
    return tuple(
        address
        for each in endpoints
        for address in (
            each.at(),
            *named(RDS, each.body.child("db_proxy_endpoint_name").otherwise(each.body.child("name")), "proxy"),
        )
    )


def _target(resource: Resource, targets: Sequence[Resource], root: Root, attribute: str) -> Endpoint:
    body = targets[0].body if targets else Value(resource.source)
    name = body.child("db_cluster_identifier")
    if owner := referent(name, root, "aws_rds_cluster", "cluster_identifier"):
        return Endpoint("aws_db_proxy_target", name.source, addresses=(owner.at(attribute),))
    if not name.spelling():
        name = body.child("db_instance_identifier")
    addresses = (*named(RDS, name, "reader"), *name.refs) if attribute else pointing(RDS, name)
    return Endpoint("aws_db_proxy_target", name.source, addresses=addresses)
