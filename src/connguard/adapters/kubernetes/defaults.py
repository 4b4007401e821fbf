"""Settings with their defaults from the catalog."""

from connguard import catalog
from connguard.catalog.sizes import sort_of
from connguard.formats.shapes import spelled
from connguard.model import ranges
from connguard.model.ranges import Range
from connguard.model.source import Source
from connguard.model.values import Value


def default(key: str, source: Source | None, whose: str = "Kubernetes") -> Range:
    return ranges.default(catalog.table("kubernetes")[whose][key], key, whose, source)


def setting(block: Value, key: str, whose: str = "Kubernetes") -> Range:
    """The default does not stand in for a size that is given under a wrong name, such as `replicaCount`."""
    if (value := spelled(block, key)).present:
        return value.count(key)
    for written, value in block.entries().items():
        if written != key and sort_of(written) is sort_of(key):
            return ranges.unknown(key, f"{written} has to be spelled {key}", value.source)
    return default(key, block.source, whose)
