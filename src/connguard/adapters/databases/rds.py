"""RDS instances and their read replicas."""

import re
from collections.abc import Iterator

from connguard.adapters.databases.rds_parameters import class_machine, group_settings, one_of_settings, rds_ceiling
from connguard.adapters.terraform.resource_names import chain_above, inherited, name_of, named, pointing
from connguard.capacity.ceilings import engine_named
from connguard.capacity.server_settings import Unseen, either, machine_ceiling, reserve_from, with_advice
from connguard.model.address import RDS
from connguard.model.facts import Database, Fact
from connguard.model.ranges import Range
from connguard.model.values import ABSENT, Unknown, Value
from connguard.terraform.interface import Resource, Root

_SOURCE = "replicate_source_db"


def instance(resource: Resource, root: Root) -> Iterator[Fact]:
    body, chain = resource.body, chain_above(resource, root, _SOURCE, "identifier")
    engine = engine_named(inherited(chain, "engine").text())
    size, settings = body.child("instance_class"), _settings(chain, root)
    version = inherited(chain, "engine_version")
    names = named(RDS, body.child("identifier"))
    yield from with_advice(
        Database(
            resource.id,
            name_of(resource, "identifier"),
            resource.source,
            rds_ceiling(settings, body, class_machine(size), lambda: _default(size, engine, version)),
            reserve_from(settings, engine, provider="RDS"),
            engine,
            addresses=(resource.at(), *names),
            identity=next(iter(names), None),
            primary=pointing(RDS, body.child(_SOURCE)),
            machine=size.text() or "",
        )
    )


def _settings(chain: list[Resource], root: Root) -> Value:
    """With no group, a replica takes its source's; across regions, where an ARN is needed, the default."""
    body = chain[0].body
    group, source = body.child("parameter_group_name"), body.child(_SOURCE)
    if group.present or not source.spelling():
        return group_settings(group, root)
    if len(chain) == 1:
        return Unseen("its source's parameter group", "is not in this Terraform root", source.source)
    above = _settings(chain[1:], root)
    if source.spelling().startswith("arn:") or any(ref.key == "arn" for ref in source.refs):
        return one_of_settings(Unknown("the source's region", source=source.source), [above, ABSENT])
    return above


def _default(size: Value, engine: str | None, version: Value) -> Range:
    """MariaDB had MySQL's formula until 10.5."""
    if engine != "mariadb" or not version.present:
        return machine_ceiling(size, engine)
    if (text := version.text()) is None:
        return either([machine_ceiling(size, "mariadb"), machine_ceiling(size, "mysql")])
    return machine_ceiling(size, "mysql" if re.match(r"10\.[0-4](\.|$)", text) else engine)
