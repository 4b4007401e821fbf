"""azurerm_container_app."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from connguard.adapters import rollouts
from connguard.adapters.platforms import minimum, setting
from connguard.adapters.platforms.choices import possible_blocks
from connguard.adapters.platforms.env_entries import in_secret, listed
from connguard.adapters.terraform.workloads import workload
from connguard.model import ranges
from connguard.model.containers import Container, Stage
from connguard.model.facts import Fact
from connguard.model.values import Value
from connguard.terraform.interface import Resource, Root

_STAGES = {"init_container": Stage.INIT, "container": Stage.MAIN}


def app(resource: Resource, root: Root) -> Iterator[Fact]:
    body = resource.body
    template, mode = body.child("template"), body.child("revision_mode")
    revisions = ranges.default(1, "second revision", "Azure Container Apps", resource.source)
    if mode.present and mode.spelling().lower() != "single":
        revisions = ranges.unknown("revision_mode", "any number of old revisions may stay active", mode.source)
    instances = setting(template.get("max_replicas"), "max_replicas", "container-apps-replicas")
    secrets = {secret.child("name").spelling(): secret for secret in body.child("secret").elements()}
    yield replace(
        workload(resource, "Container App", body.child("name"), instances),
        fewest=minimum(template.get("min_replicas"), "min_replicas"),
        surge=rollouts.doubling(revisions),
        containers=tuple(
            _container(block, stage, secrets)
            for key, stage in _STAGES.items()
            for block in possible_blocks(template.get(key))
        ),
    )


def _container(block: Value, stage: Stage, secrets: Mapping[str, Value]) -> Container:
    def value(entry: Value) -> Value:
        name = entry.child("secret_name")
        if not name.present:
            return entry.child("value")
        secret, unread = secrets.get(name.spelling(), Value()), in_secret(name)
        return secret.child("value").otherwise(unread).with_refs(secret.child("key_vault_secret_id").refs + unread.refs)

    return Container(
        block.child("name").spelling(),
        block.source,
        block.child("image"),
        tuple(listed(block.child("env"), value)),
        tuple(block.child("command").elements()),
        tuple(block.child("args").elements()),
        stage=stage,
    )
