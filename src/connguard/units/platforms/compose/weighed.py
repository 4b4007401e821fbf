"""Compose files that run together, and how sure it is that they are deployed."""

from typing import NamedTuple

from connguard.adapters.apps import parts
from connguard.adapters.apps.compose import Stack
from connguard.adapters.apps.deployment import Standing
from connguard.model.source import Source


class Weighed(NamedTuple):
    stack: Stack
    standing: Standing
    why: str = ""
    source: Source | None = None


def is_plain(path: str) -> bool:
    """Compose takes it without being told to."""
    return path.rpartition("/")[2].lower() in parts.facts_about("compose")["plain"]
