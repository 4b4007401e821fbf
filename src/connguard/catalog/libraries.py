"""What each database library opens when nothing is set, and what odd settings mean to it."""

import re
from dataclasses import replace
from functools import cache
from typing import Any

from connguard import catalog
from connguard.model import ranges
from connguard.model.ranges import INFINITE, ZERO, Range
from connguard.model.records import frozen_record
from connguard.model.source import Origin, Source
from connguard.model.values import Scalar, Unknown, Value


@frozen_record
class Library:
    """One library of the source catalog, where common.toml describes the fields."""

    name: str
    title: str
    setting: str
    default: Any
    source: str
    dependencies: list[str]
    overflow: int = 0
    least: int = 0
    is_driver: bool = False
    zero: str = ""
    negative: str = ""
    blank: str = ""

    def default_size(self, source: Source | None, node_cpus: Range | None = None) -> Range:
        """`source` is the place where the setting is missing."""
        if isinstance(self.default, dict):
            return self._by_cpus(source, node_cpus)
        if isinstance(self.default, list):
            low, high = self.default
            why = f"{self.title}'s default depends on its version"
            return Range(low, high, Origin.UNKNOWN, self.setting, source, why)
        return ranges.default(self.default, self.setting, self.title, source)

    def default_overflow(self, source: Source | None) -> Range:
        return ranges.default(self.overflow, "max_overflow", self.title, source) if self.overflow else ZERO

    def size_from(self, value: Value, label: str) -> Range:
        """The maximum that a setting comes to."""
        if isinstance(value, Unknown) and value.options:
            sizes = [self.size_from(option, label) for option in value.options]
            return ranges.undecided(sizes, label, value.reason, value.source)
        number = value.integer()
        if not value.present or (isinstance(value, Scalar) and value.value == ""):
            meaning, what = self.blank, "blank"
        elif number is not None and number <= 0:
            meaning, what = self.negative if number else self.zero, "below 1"
        else:
            return value.count(label)
        if meaning == "default":
            return self.default_size(value.source)
        if meaning:
            return ranges.written(INFINITE if meaning == "unlimited" else 0, label, value.source)
        return ranges.unknown(label, f"{label} is {what}, which is no known size to {self.title}", value.source)

    def _by_cpus(self, source: Source | None, node_cpus: Range | None) -> Range:
        per_cpu, plus, floor = (self.default.get(key, 0) for key in ("per_cpu", "plus", "at_least"))
        if node_cpus is None:
            why = f"{self.title}'s default follows the node's CPU count (node_cpus)"
            return ranges.unknown(self.setting, why, source, max(floor, per_cpu + plus))
        size = node_cpus * ranges.constant(per_cpu) + ranges.constant(plus)
        size = ranges.largest([ranges.constant(floor), size]) if floor else size
        return replace(size, origin=Origin.DEFAULT, label=self.setting, source=source, note=self.title)


def release(version: str) -> tuple[int, ...]:
    """The first version number in a text, for comparing: "~> 8.1.0" is (8, 1, 0)."""
    found = re.search(r"\d{1,6}(\.\d{1,6})*", version)
    return tuple(map(int, found[0].split("."))) if found else ()


@cache
def library(name: str, version: str = "") -> Library:
    """Without a version, the row that assumes none."""
    row = dict(catalog.table("source")["libraries"][name])
    for change in row.pop("versions", ()):
        if release(version) >= release(change["from"]):
            row |= {key: value for key, value in change.items() if key != "from"}
    return Library(name, **row)
