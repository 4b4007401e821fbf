"""The network rules and rights that let a workload in to a database."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from connguard.adapters.platforms.choices import possible_blocks
from connguard.adapters.platforms.text import leaves
from connguard.adapters.terraform.policies import granted, policies_of
from connguard.adapters.terraform.references import referenced
from connguard.catalog import table
from connguard.model.address import RESOURCE
from connguard.model.containers import Endpoint
from connguard.model.values import List, Value
from connguard.terraform.interface import Resource, Root

_MAY_OPEN_A_DATABASE_PORT = r"from_port\s*=\s*+(?!\d+\s)|[56]432|3306"


def admissions(workload: Resource, root: Root) -> Sequence[Endpoint]:
    rows = table("admissions")
    bodies = [workload, *referenced(workload.body.child("task_definition"), root, "aws_ecs_task_definition")]
    found: list[Endpoint] = []
    if groups := _ids(List([workload.body.get(*path.split(".")) for path in rows["groups"]])):
        found += (rule for group in groups if (rule := _admitted_groups(root).get(group)))
    identities = _ids(List([each.body.get(*path.split(".")) for each in bodies for path in rows["identities"]]))
    for policy in policies_of(identities, root):
        if list(granted(policy.body, "rds-db:")):
            found.append(Endpoint("its role has the right rds-db:connect", policy.source))
    for member in (each for type in rows["members"] for each in root.resources(type) if identities):
        if member.body.child("role").text() in rows["roles"] and set(identities) & set(_ids(member.body)):
            found.append(Endpoint(f"it has {member.body.child('role').text()}", member.source))
    return found


@lru_cache(maxsize=16)
def _admitted_groups(root: Root) -> Mapping[str, Endpoint]:
    engines = table("variables")["ports"]
    return {
        group: Endpoint(f"a security group rule lets it in to port {port}", rule.source, engine=engines[port])
        for rule, peers in _ingress_rules(root)
        if (port := rule.child("from_port").spelling()) in engines and rule.child("type").text() != "egress"
        for group in _ids(peers)
    }


def _ingress_rules(root: Root) -> Iterator[tuple[Value, Value]]:
    for row in table("admissions")["ingress"]:
        for resource in root.resources(row["type"], _MAY_OPEN_A_DATABASE_PORT):
            for rule in possible_blocks(resource.body.child(row["block"])) if "block" in row else [resource.body]:
                yield rule, List([rule.child(argument) for argument in row["peers"]])


def _ids(value: Value) -> list[str]:
    return list(dict.fromkeys(ref.name for leaf in leaves(value) for ref in leaf.refs if ref.kind == RESOURCE))
