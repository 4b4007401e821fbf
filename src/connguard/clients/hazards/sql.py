"""The statements in a piece of SQL, and the row of catalog/hazards that each fits."""

import re
from collections.abc import Iterator
from functools import cache

from connguard import catalog
from connguard.catalog import Row
from connguard.model.patterns import regex

HOLE = "¤"  # what the program fills in
_TOKEN = regex(r"--[^\n]*|/\*.*?(?:\*/|\Z)|\$(\w*)\$.*?(?:\$\1\$|\Z)|'[^']*(?:'|\Z)|;", re.DOTALL)
_RUNS_FUNCTIONS = regex(r"(?i)\(?(?:select|with|values|insert|update)\b")
_LONGEST = 4000  # characters of a statement that are looked at


def statements_in(sql: str) -> Iterator[tuple[int, str]]:
    """Each with its offset, on one line, without comments, and with text that is more than a name emptied."""
    pieces, start, reached = list[str](), None, 0
    for token in _TOKEN.finditer(f"{sql}\n;"):
        between = sql[reached : token.start()]
        if start is None and between.strip():
            start = token.start() - len(between.lstrip())
        is_comment, reached = token[0][0] in "-/", token.end()
        pieces += [between, " " if is_comment else token[0] if re.fullmatch(r"'[\w.]+'", token[0]) else "''"]
        if token[0] == ";":
            if start is not None:
                yield start, " ".join("".join(pieces[:-1]).split())[:_LONGEST]
            pieces, start = [], None


def rows_for(statement: str) -> Iterator[tuple[Row, str]]:
    """The first that fits for each engine, with the name that it captures."""
    engines = set[str]()
    for row, wanted in _rows():
        is_call = "calls" in row and _RUNS_FUNCTIONS.match(statement)
        found = wanted.search(statement) if is_call else wanted.match(statement) if "starts" in row else None
        if found and engines.isdisjoint(("", engine := row.get("engine", ""))):
            engines.add(engine)
            yield row, (found.groupdict().get("name") or "").replace(HOLE, "…")


@cache
def _rows() -> list[tuple[Row, re.Pattern[str]]]:
    table = catalog.table("hazards")
    lists = {name: re.sub(r"\(\?x\)|\s", "", names) for name, names in table["sql"].items() if name != "words"}
    return [
        (row, re.compile((row.get("starts") or rf"\b{row['calls']}").format_map(lists), re.IGNORECASE))
        for row in table["statements"]
    ]
