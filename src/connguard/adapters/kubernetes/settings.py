"""Objects that give a name to a value or to pods: ConfigMaps, Secrets and Services."""

from base64 import b64decode
from collections.abc import Iterator

from connguard.adapters.manifest import Manifest, labels_of
from connguard.model.address import KUBERNETES_SECRET, Address
from connguard.model.facts import Alias, Fact, Service
from connguard.model.values import Map, Scalar, Unknown, Value


def config_map(manifest: Manifest) -> Iterator[Alias]:
    yield Alias((manifest.address,), lambda: manifest.body.child("data").otherwise(Map({}, manifest.source)))


def secret(manifest: Manifest) -> Iterator[Alias]:
    def entries() -> Value:
        data, strings = manifest.body.child("data"), manifest.body.child("stringData")
        items = {key: _decoded(key, value) for key, value in data.entries().items()} | dict(strings.entries())
        for key, value in items.items():
            if value.spelling().startswith("ENC["):  # by SOPS
                items[key] = _encrypted(manifest, key, value)
        return Map(items, manifest.source, unlisted=data.rest() or strings.rest())

    yield Alias((manifest.address,), entries)


def sealed_secret(manifest: Manifest) -> Iterator[Alias]:
    sealed = manifest.spec.child("encryptedData").entries()
    entries = Map({key: _encrypted(manifest, key, value) for key, value in sealed.items()}, manifest.source)
    yield Alias((Address(KUBERNETES_SECRET, manifest.name, manifest.namespace),), lambda: entries)


def _encrypted(manifest: Manifest, key: str, value: Value) -> Unknown:
    return Unknown(f"{key} of Secret {manifest.name}", "is encrypted", value.source)


def _decoded(key: str, value: Value) -> Value:
    try:
        text = b64decode("".join(value.spelling().split()), validate=True).decode()
    except ValueError:
        return Unknown(key, "is not base64 text", value.source, value.refs)
    return Scalar(text, value.source, value.refs)


def service(manifest: Manifest) -> Iterator[Fact]:
    spec = manifest.spec
    if (external := spec.child("externalName")).present:
        yield Alias((manifest.address,), lambda: external)
        return
    ports = {
        own: pod
        for port in spec.child("ports").elements()
        if (own := port.child("port").integer()) and (pod := port.child("targetPort").integer())
    }
    yield Service(manifest.name, manifest.namespace, labels_of(spec.child("selector")), ports)
