"""Which library a manifest gives away."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

from connguard import catalog
from connguard.catalog import Row
from connguard.containers.connection_strings import Connection, Notation
from connguard.containers.start_commands import program
from connguard.model.values import Value
from connguard.scripts.shell import Command


@cache
def _rows() -> Sequence[Row]:
    rows: Sequence[Row] = catalog.table("variables")["hints"]
    return rows


@lru_cache(maxsize=8192)
def _fitting(key: str, text: str) -> frozenset[int]:
    return frozenset(at for at, row in enumerate(_rows()) if key in row and re.fullmatch(row[key], text[:200]))


class Hints:
    def __init__(self, settings: Mapping[str, Value], commands: Sequence[Command]) -> None:
        self.settings = settings
        by_name = [(name, _fitting("variable", name.upper().replace(".", "_"))) for name in settings]
        by_word = [(program(word), _fitting("command", program(word))) for one in commands for word in one.words[:8]]
        self._found = {at: text for text, rows in (*by_word, *by_name) for at in rows}

    @property
    def framework(self) -> str:
        """A sign of SQL, if they show a framework that seldom runs without it."""
        found = (text for at, text in self._found.items() if _rows()[at].get("framework"))
        return next((f"{text} shows a framework that uses SQL" for text in found), "")

    def library(self, connection: Connection) -> str:
        if connection.notation is Notation.ADO_NET:
            return "npgsql" if connection.engine == "postgres" else "mysqlconnector"
        if connection.notation is Notation.GO_MYSQL:
            return "database/sql"
        rows = {*self._found, *_fitting("scheme", connection.scheme)}
        rows.update(at for option in connection.options for at in _fitting("parameter", option))
        return str(_rows()[min(rows)]["library"]) if rows else ""
