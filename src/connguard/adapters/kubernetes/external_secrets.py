"""ExternalSecret: a Secret whose entries come from a cloud secret store."""

import re
from collections.abc import Iterator

from connguard.adapters.manifest import Manifest
from connguard.formats.secret_names import secret_named
from connguard.model.address import KUBERNETES_SECRET, Address
from connguard.model.facts import Alias
from connguard.model.patterns import regex
from connguard.model.values import Map, Unknown, Value, interpolate

_TEMPLATE_FIELD = regex(r"\{\{[-\s]*(?:\.(\w+))?[^{}]*\}\}")


def external_secret(manifest: Manifest) -> Iterator[Alias]:
    name = manifest.spec.get("target", "name").spelling() or manifest.name
    yield Alias((Address(KUBERNETES_SECRET, name, manifest.namespace),), lambda: _entries(manifest.spec))


def _entries(spec: Value) -> Value:
    items: dict[str, Value] = {
        entry.child("secretKey").otherwise(entry.child("name")).spelling(): _remote(
            entry.child("remoteRef").otherwise(entry)
        )
        for entry in spec.child("data").elements()
    }
    whole = [_remote(entry.child("extract").otherwise(entry)) for entry in spec.child("dataFrom").elements()]
    rest = whole[-1].with_refs(tuple(ref for secret in whole for ref in secret.refs)) if whole else Value()
    fetched = Map(items, spec.source, unlisted=rest.rest())

    def field(found: re.Match[str]) -> Value:
        return fetched.child(found[1] or "").otherwise(Unknown("a template expression", source=spec.source))

    templates = spec.get("target", "template", "data").entries()
    rendered = {key: interpolate(text, _TEMPLATE_FIELD, field) for key, text in templates.items()}
    if templates and spec.get("target", "template", "mergePolicy").text() != "Merge":
        return Map(rendered, spec.source)
    return Map(items | rendered, spec.source, unlisted=fetched.unlisted)


def _remote(reference: Value) -> Unknown:
    address = secret_named(reference.child("key").spelling(), reference.child("property").spelling())
    return Unknown(f"secret {address.name}", "is not in the scanned files", reference.source, (address,))
