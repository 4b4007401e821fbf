"""The documents of a YAML or .properties file, each as dotted keys with their values."""

from collections.abc import Mapping

from connguard.formats import properties, yaml
from connguard.model.values import List, Scalar, Value, keyed_leaves

Layer = Mapping[str, Value]  # by key as it is written


def layers_in(text: str, path: str) -> list[Layer]:
    if path.endswith(".properties"):
        return [document.items for document in properties.documents(text, path)]
    return [_flattened(document) for document in yaml.sound_documents(text, path)]


def _flattened(document: Value) -> Layer:
    return {".".join(keys): _as_text(value) for keys, value in keyed_leaves(document)}


def _as_text(value: Value) -> Value:
    is_list = isinstance(value, List)
    return Scalar(",".join(item.spelling() for item in value.elements()), value.source) if is_list else value
