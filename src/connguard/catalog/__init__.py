"""Vendor facts as data, each with its source."""

from collections.abc import Mapping
from functools import cache, reduce
from pathlib import Path
from typing import Any

from connguard.cache import remembered

FOLDER = Path(__file__).parent
Row = Mapping[str, Any]  # an entry of a table, whose file describes its fields


@cache
def table(name: str) -> dict[str, Any]:
    """A file, or the files of a folder as one: their tables merge, and their lists join."""
    paths = sorted((FOLDER / name).glob("*.toml")) or [FOLDER / f"{name}.toml"]
    texts = [path.read_text("utf-8") for path in paths]

    def parse() -> dict[str, Any]:
        import tomli  # the standard tomllib, compiled

        return reduce(_joined, map(tomli.loads, texts))

    return remembered(("toml", *texts), parse)


def _joined(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    for key, value in second.items():
        if key not in first:
            first[key] = value
        elif isinstance(value, dict):
            _joined(first[key], value)
        else:
            first[key].extend(value)
    return first
