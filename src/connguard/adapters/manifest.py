"""A Kubernetes object, as its adapter receives it."""

from typing import NamedTuple

from connguard.model.address import Address
from connguard.model.source import Source
from connguard.model.values import Value


class Manifest(NamedTuple):
    body: Value
    kind: str
    name: str  # with ${...} for parts that are not known
    namespace: str  # empty when nothing says

    @property
    def id(self) -> str:
        return f"{self.namespace}/{self.kind}/{self.name}".lstrip("/")

    @property
    def source(self) -> Source | None:
        return self.body.get("metadata", "name").source

    @property
    def spec(self) -> Value:
        return self.body.child("spec")

    @property
    def address(self) -> Address:
        return Address(self.kind, self.name, self.namespace)


def labels_of(labels: Value) -> dict[str, str]:
    return {key: value.spelling() for key, value in labels.entries().items()}
