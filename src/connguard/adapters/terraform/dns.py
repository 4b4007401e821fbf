"""DNS records, which give a server another name."""

from collections.abc import Iterator

from connguard import catalog
from connguard.adapters.terraform.references import name_behind
from connguard.model.address import HOST, Address
from connguard.model.facts import Alias, Fact
from connguard.model.values import Scalar, Value
from connguard.terraform.interface import Resource, Root


def record(resource: Resource, root: Root) -> Iterator[Fact]:
    body = resource.body
    if (body.child("type").text() or "A").upper() not in ("A", "AAAA", "CNAME"):
        return
    name = _host(body.child("name"))
    zone = body.child("zone_name").otherwise(
        name_behind(body.child("zone_id"), root, catalog.table("terraform")["zone_names"])
    )
    # A name is relative to its zone unless it already ends with it. An opaque zone id has no dot.
    if zone.text() and "." in zone.spelling() and not name.endswith(_host(zone)):
        name = f"{name}.{_host(zone)}"
    yield Alias((resource.at(), Address(HOST, name)), lambda: _target(body))


def _host(name: Value) -> str:
    return name.spelling().lower().removesuffix(".")


def _target(body: Value) -> Value:
    target = next(
        (found for path in catalog.table("terraform")["record_targets"] if (found := body.get(*path)).present), Value()
    )
    return Scalar(_host(target), target.source, target.refs) if target.text() else target
