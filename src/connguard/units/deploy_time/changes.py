"""What commands do to workloads that other files describe."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from connguard.catalog.sizes import Sort
from connguard.model.ranges import Count
from connguard.model.source import Source
from connguard.model.values import Value

COUNTS = Sort.INSTANCES | Sort.MAXIMUM
ANY = "*"


class Change(NamedTuple):
    """Its target is a kind and a name, or else what some files deploy."""

    file: str
    source: Source | None
    environment: str
    settings: Mapping[str, Value]  # by flag or key
    kind: str = ".*"  # a regular expression
    name: str = ANY  # a glob, as is the namespace
    namespace: str = ""
    paths: Sequence[str] = ()  # files or folders


class Loop(NamedTuple):
    """One command applies a file or folder to several namespaces or clusters."""

    path: str
    source: Source
    times: Count
