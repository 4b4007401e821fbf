"""PgBouncer's console, as input for the arithmetic that reads its ini file."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from connguard.capacity.pgbouncer.arithmetic import PgBouncer
from connguard.capacity.pgbouncer.pairs import Entry
from connguard.live.sql.answers import PoolerAnswer, Sessions
from connguard.model.containers import Endpoint
from connguard.model.facts import Login
from connguard.model.source import Source
from connguard.model.values import Value, located

CONSOLE = "pgbouncer"

Row = dict[str, Any]

# Columns of SHOW DATABASES that the ini file spells otherwise.
_RENAMED = {
    "force_user": "user",
    "max_connections": "max_db_connections",
    "max_client_connections": "max_db_client_connections",
}


def read(show: Callable[[str], list[Row]], source: Source) -> PoolerAnswer:
    def settings(row: Row) -> Value:
        given = {key: value.strip() if isinstance(value, str) else value for key, value in row.items()}
        return located(
            {_RENAMED.get(key, key): value for key, value in given.items() if value not in ("", None)}, source
        )

    entries = [
        Entry(row["name"], Endpoint(host=row["host"], port=row["port"]), settings(row))
        for row in show("SHOW DATABASES")
        if row["name"] != CONSOLE
    ]
    config = settings({row["key"]: row["value"] for row in show("SHOW CONFIG")})
    users = located({row["name"]: settings(row) for row in show("SHOW USERS")}, source)
    logins = [Login(row["database"], row["user"]) for row in show("SHOW POOLS") if row["database"] != CONSOLE]
    clients = Counter(
        (row.get("application_name") or "", row["user"], row["state"])
        for row in show("SHOW CLIENTS")
        if row["database"] != CONSOLE
    )
    sessions = [Sessions(*key, number) for key, number in clients.items()]
    return PoolerAnswer(PgBouncer(config, entries, users), logins, sessions)
