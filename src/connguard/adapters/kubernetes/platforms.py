"""Applications that an operator turns into workloads, in ways that are not modelled."""

import re
from collections.abc import Iterator

from connguard.adapters.manifest import Manifest
from connguard.catalog import table
from connguard.model.facts import Unread
from connguard.model.values import List, Map, Unknown, Value, merged
from connguard.terraform.decoding import decode_yaml


def application(manifest: Manifest) -> Iterator[Unread]:
    """Clowder and NAIS also make the database that it asks for, and hand it the address."""
    spec = manifest.spec
    asked = spec.child("database").otherwise(spec.get("gcp", "sqlInstances")).otherwise(spec.child("postgres"))
    if asked.present:
        spec = merged(spec, Map({"DB_HOST": Unknown("its database", "is made by the operator", asked.source)}))
    yield _unread(manifest, spec)


def chart_release(manifest: Manifest) -> Iterator[Unread]:
    """k3s's and Crossplane's ways to install a chart."""
    spec = manifest.spec
    values = [decode_yaml(spec.child("valuesContent")), spec.child("set"), spec.get("forProvider", "values")]
    yield _unread(manifest, List(values))


def with_containers(manifest: Manifest) -> Iterator[Unread]:
    """Any other kind that has containers somewhere in it."""
    kind = f"{manifest.body.child('apiVersion').spelling()} {manifest.kind}"
    if not re.search(table("kubernetes")["operators"]["no_clients"], kind) and (found := [*_variables(manifest.spec)]):
        yield _unread(manifest, List(found))


def _variables(value: Value) -> Iterator[Value]:
    entries = value.entries()
    if "image" in entries:
        yield from (entries[key] for key in ("env", "envFrom") if key in entries)
    for inner in value.items if isinstance(value, List) else entries.values():
        yield from _variables(inner)


def _unread(manifest: Manifest, inputs: Value) -> Unread:
    why = "what its operator makes of it is not modelled"
    return Unread(manifest.id, manifest.name, manifest.kind, manifest.source, inputs, why, manifest.namespace)
