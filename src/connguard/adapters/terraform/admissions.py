"""The network rules and rights that let a workload in to a database."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from connguard.adapters.platforms.choices import possible_blocks
from connguard.adapters.platforms.text import leaves
from connguard.adapters.terraform.launch_templates import launched_from
from connguard.adapters.terraform.policies import granted, policies_of
from connguard.adapters.terraform.references import referenced
from connguard.catalog import table
from connguard.catalog.words import split, words
from connguard.model.address import RESOURCE
from connguard.model.containers import Endpoint
from connguard.model.values import List, Value
from connguard.terraform.interface import Resource, Root

_MAY_OPEN_A_DATABASE_PORT = r"from_port\s*=\s*+(?!\d+\s)|[56]432|3306"


def admissions(workload: Resource, root: Root) -> Sequence[Endpoint]:
    rows = table("admissions")
    bodies = [workload, *referenced(workload.body.child("task_definition"), root, "aws_ecs_task_definition")]
    if workload.type == "aws_autoscaling_group":
        bodies += filter(None, [launched_from(workload, root)])
    groups = _ids(List([each.body.get(*path.split(".")) for each in bodies for path in rows["groups"]]))
    identities = _ids(List([each.body.get(*path.split(".")) for each in bodies for path in rows["identities"]]))
    found = [rule for group in groups for rule in _rules_by_group(root).get(group, ())]
    may_reach_it = bool(found)
    for policy in policies_of(identities, root):
        if any(granted(policy.body, "rds-db:")):
            found.append(Endpoint("its role has the right rds-db:connect", policy.source))
        elif may_reach_it and any(map(_names_a_database, granted(policy.body, *rows["reads_secrets"]))):
            found.append(Endpoint("its role may read a database's secret", policy.source))
    return found + [role for account in identities for role in _roles_by_account(root).get(account, ())]


def _names_a_database(secrets: Value) -> bool:
    names = (split(secret.spelling().rpartition(":")[2]) for secret in leaves(secrets))
    of_sql, of_other_stores = words("sql", "postgres", "mysql"), words("foreign")
    return any(of_sql.intersection(name) and of_other_stores.isdisjoint(name) for name in names)


@lru_cache(maxsize=16)
def _roles_by_account(root: Root) -> Mapping[str, list[Endpoint]]:
    rows, found = table("admissions"), defaultdict(list)
    for member in (each for type in rows["members"] for each in root.resources(type)):
        if (role := member.body.child("role").text()) in rows["roles"]:
            for account in _ids(member.body):
                found[account].append(Endpoint(f"it has {role}", member.source))
    return found


@lru_cache(maxsize=16)
def _rules_by_group(root: Root) -> Mapping[str, list[Endpoint]]:
    engines, found = table("variables")["ports"], defaultdict(list)
    for rule, peers in _ingress_rules(root):
        if (port := rule.child("from_port").spelling()) in engines and rule.child("type").text() != "egress":
            why = f"a security group rule lets it in to port {port}"
            for group in _ids(peers):
                found[group].append(Endpoint(why, rule.source, engine=engines[port]))
    return found


def _ingress_rules(root: Root) -> Iterator[tuple[Value, Value]]:
    for row in table("admissions")["ingress"]:
        for resource in root.resources(row["type"], _MAY_OPEN_A_DATABASE_PORT):
            for rule in possible_blocks(resource.body.child(row["block"])) if "block" in row else [resource.body]:
                yield rule, List([rule.child(argument) for argument in row["peers"]])


def _ids(value: Value) -> list[str]:
    return list(dict.fromkeys(ref.name for leaf in leaves(value) for ref in leaf.refs if ref.kind == RESOURCE))
