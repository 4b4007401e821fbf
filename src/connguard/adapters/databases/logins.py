"""Roles and databases that are resources of their own, and may have a connection limit."""

from collections.abc import Iterator

from connguard.adapters.manifest import Manifest
from connguard.capacity.login_limits import login_limit
from connguard.catalog import table
from connguard.model.facts import Fact
from connguard.model.values import Scalar
from connguard.terraform.interface import Resource, Root


def of_resource(resource: Resource, root: Root) -> Iterator[Fact]:
    row, body = table("servers")["logins"][resource.type], resource.body
    yield from login_limit(row["kind"], body.child(row["name"]), body.child(row["limit"]), row["limit"], row["engine"])


def of_object(manifest: Manifest) -> Iterator[Fact]:
    """Crossplane's Role and Database, and CloudNativePG's Database."""
    spec = manifest.spec.child("forProvider").otherwise(manifest.spec)
    name = spec.child("name").otherwise(manifest.body.get("metadata", "annotations", "crossplane.io/external-name"))
    name = name.otherwise(Scalar(manifest.name))
    yield from login_limit(manifest.kind.lower(), name, spec.child("connectionLimit"), "connectionLimit")
