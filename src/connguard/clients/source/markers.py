"""The calls in a file's text that may open a pool or start a process, by the markers in catalog/source."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from connguard import catalog
from connguard.catalog import Row
from connguard.clients.source.mentions import word
from connguard.files.seen import question

_RENAMED = r"\b(\w++)(?: as |: (?=\w+ ?\} = ))(\w+)"
_DEFAULT_IMPORT = r"""(?:import|const) (\w+) (?:from |= require\()(["'][\w-]+["'])"""


class Mark(NamedTuple):
    rank: tuple[int, int]  # by row and word
    marker: str


@question
def marks_in(text: str, language: str, table: str) -> list[Mark]:
    found = []
    for number, row in enumerate(catalog.table("source")[table].get(language, ())):
        first = next((at for at, each in enumerate(row["words"]) if each in text), None)
        if first is not None:
            markers = [one for one in (row["marker"], *_other_names(text, row)) if re.search(one, text)]
            if markers and re.search(row.get("only_if", ""), text):
                found += [Mark((number, first), marker) for marker in markers]
    return found


def _other_names(text: str, row: Row) -> Iterator[str]:
    """Markers for what a file imports under a name of its own."""
    renamings, defaults = _own_names(text)
    renamed = [alias for name, alias in renamings if re.search(row["marker"], f"{name}(")]
    whole = [alias for alias, package in defaults if package in row["words"]]
    return (rf"{word(alias).pattern}\(" for alias in (*renamed, *whole) if not re.search(row["marker"], f"{alias}("))


@lru_cache(maxsize=1)  # for each row in turn
def _own_names(text: str) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    lines = "\n".join(line for line in text.split("\n") if " as " in line or "} = " in line)
    return re.findall(_RENAMED, lines), re.findall(_DEFAULT_IMPORT, text)
