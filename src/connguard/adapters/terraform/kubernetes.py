"""Kubernetes objects that Terraform applies, handed on to the Kubernetes adapters."""

from collections.abc import Iterator
from dataclasses import replace

from connguard import catalog
from connguard.adapters.dispatch import read_manifest
from connguard.adapters.platforms.choices import possible_blocks, settled
from connguard.adapters.platforms.text import is_known
from connguard.adapters.terraform import KUBERNETES_KINDS
from connguard.adapters.terraform.workloads import label_of
from connguard.catalog.sizes import mention
from connguard.model import ranges
from connguard.model.address import Address
from connguard.model.facts import Alias, Fact, Unread, Workload
from connguard.model.patterns import regex
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value
from connguard.terraform.decoding import decode_yaml
from connguard.terraform.interface import Resource, Root

_RELEASE = "Helm release"
_NEXT_WORD = regex(r"_(\w)")


def typed_object(resource: Resource, root: Root) -> Iterator[Fact]:
    kind = KUBERNETES_KINDS[resource.type]
    body = resource.body
    parts = {"apiVersion": Scalar("v1"), "kind": Scalar(kind), "metadata": _shaped("", body.child("metadata"))}
    if kind in ("ConfigMap", "Secret"):
        parts["data" if kind == "ConfigMap" else "stringData"] = body.child("data")
    else:
        parts["spec"] = _shaped("", body.child("spec"))
    yield from _facts(resource, Map(parts, resource.source))


def manifest(resource: Resource, root: Root) -> Iterator[Fact]:
    body = resource.body
    document = body.child("manifest").otherwise(decode_yaml(body.child("yaml_body")))
    if document.child("kind").text():
        yield from _facts(resource, document, body.child("override_namespace").spelling())
    else:
        yield Unread(resource.id, label_of(resource), "manifest", resource.source, document, "its kind is not known")


def helm_release(resource: Resource, root: Root) -> Iterator[Fact]:
    body = resource.body
    settings = {
        block.child("name").spelling(): block.child("value")
        for key in ("set", "set_list", "set_sensitive", "set_wo")
        for block in possible_blocks(body.child(key))
    }
    inputs = List([*map(decode_yaml, body.child("values").elements()), Map(settings)], resource.source)
    name, why = body.child("name").text() or label_of(resource), "its chart is not rendered with Terraform's values"
    namespace, chart = body.child("namespace").text() or "", body.child("chart").spelling()
    if chart.startswith((".", "charts/")) and not body.child("repository").present and _sets_a_size(inputs):
        # The chart itself is rendered without these values, so its figures may be too low.
        instances, template = ranges.unknown("instances", why, resource.source), (Address("chart", chart),)
        yield Workload(resource.id, name, _RELEASE, resource.source, instances, namespace=namespace, template=template)
    else:
        is_server = chart.rpartition("/")[2] in catalog.table("charts")["not_clients"]
        yield Unread(resource.id, name, _RELEASE, resource.source, ABSENT if is_server else inputs, why, namespace)


def _sets_a_size(values: Value) -> bool:
    if isinstance(values, List):
        return any(map(_sets_a_size, values.elements()))
    entries = values.entries().items()
    return any(mention().search(key) or _sets_a_size(item) for key, item in entries)


def _facts(resource: Resource, document: Value, namespace: str = "") -> Iterator[Fact]:
    for fact in read_manifest(document, namespace):
        if isinstance(fact, Workload):
            is_named = document.get("metadata", "name").text() is not None
            name, identity = (fact.name, fact.identity) if is_named else (label_of(resource), None)
            yield replace(fact, id=resource.id, name=name, identity=identity)
        elif isinstance(fact, Alias):
            yield replace(fact, addresses=tuple(map(_in_any_unknown_namespace, fact.addresses)))
        else:
            yield fact


def _in_any_unknown_namespace(address: Address) -> Address:
    return address if is_known(address.scope) else address._replace(scope="")


def _shaped(key: str, value: Value) -> Value:
    """The provider's blocks as a manifest's fields."""
    if key in catalog.table("terraform")["kubernetes_lists"] and value.present:
        return List([_shaped("", block) for block in possible_blocks(value)], value.source)
    if key in catalog.table("terraform")["kubernetes_verbatim"] or (key == "selector" and isinstance(value, Map)):
        return value
    if isinstance(value, List):
        value = value.child(0)
    if isinstance(value, Unknown):
        value = settled(value)
    if not isinstance(value, Map):
        return value
    items = {
        catalog.table("terraform")["kubernetes_lists"].get(name) or _camel_case(name): _shaped(name, item)
        for name, item in value.items.items()
    }
    return Map(items, value.source, unlisted=value.unlisted)


def _camel_case(name: str) -> str:
    return _NEXT_WORD.sub(lambda found: found[1].upper(), name)
