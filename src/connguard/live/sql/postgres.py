"""PostgreSQL, and the connection that PgBouncer's console shares with it."""

import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from threading import Timer
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import dict_row

from connguard.catalog import table
from connguard.live.snapshot import SourceError
from connguard.live.sql import answers, pgbouncer
from connguard.live.sql.answers import Answer, FullError, ServerAnswer, Sessions
from connguard.model import ranges
from connguard.model.facts import LoginLimit
from connguard.model.source import Source

Connection = psycopg.Connection[dict[str, Any]]

_SETTINGS = "SELECT name, setting FROM pg_catalog.pg_settings WHERE name = ANY(%s)"
# Without pg_read_all_stats, other users' rows have no state and no backend_type. A parallel worker still shows its
# leader's login, name and snapshot, and locks a table, so all but the first of such a group are taken for workers.
_SESSIONS = """
    WITH seen AS (
        SELECT *, backend_type IS NULL AND backend_xmin IS NOT NULL
            AND pid IN (SELECT pid FROM pg_catalog.pg_locks WHERE locktype = 'relation') AS is_reading
        FROM pg_catalog.pg_stat_activity
        WHERE pid <> pg_catalog.pg_backend_pid() AND datname IS NOT NULL AND usename IS NOT NULL
          AND coalesce(backend_type, 'client backend') = 'client backend'
    ), ranked AS (
        SELECT *, is_reading AND 1 < row_number() OVER (
            PARTITION BY is_reading, datid, usesysid, application_name, backend_xmin::text
        ) AS follows FROM seen
    ), capped AS (
        SELECT *, follows AND row_number() OVER (PARTITION BY follows) <= coalesce(
            pg_catalog.current_setting('max_parallel_workers', true)::int, 0
        ) AS is_worker FROM ranked
    )
    SELECT application_name, usename, CASE WHEN is_worker THEN %s ELSE state END AS state, count(*)
    FROM capped GROUP BY 1, 2, 3
"""
_LIMITS = """
    SELECT 'role' AS kind, rolname AS name, rolconnlimit AS most FROM pg_catalog.pg_roles
    WHERE rolconnlimit > 0 AND rolcanlogin AND NOT rolsuper AND rolname <> ALL(%s)
    UNION ALL SELECT 'database', datname, datconnlimit FROM pg_catalog.pg_database WHERE datconnlimit > 0
"""
# libpq gives no SQLSTATE for a failed connection, only text.
_FULL = ("too many clients", "connection slots are reserved", "no more connections allowed")
_CAUSES = {
    "too many connections for": answers.USER_LIMIT,
    "timeout": answers.TIMED_OUT,
    "not allowed": "access is denied. Add the user to PgBouncer's stats_users",
    "permission denied": "access is denied. Grant the user CONNECT and pg_read_all_stats",
    "pg_hba.conf": "pg_hba.conf does not admit this user from this address",
    "authentication": answers.BAD_LOGIN,
    "password": answers.BAD_LOGIN,
    "role": answers.BAD_LOGIN,
    "database system": "the server is starting up or shutting down. Run again later",
    "database": answers.BAD_DATABASE,
    "certificate": answers.BAD_TLS,
    "ssl": answers.BAD_TLS,
}


def ask(dsn: str, source: Source, timeout: int) -> Answer:
    is_console = _options(dsn).get("dbname") == pgbouncer.CONSOLE
    try:
        connection = psycopg.connect(
            dsn,
            autocommit=True,
            prepare_threshold=None,
            row_factory=dict_row,
            connect_timeout=timeout,
            application_name=answers.APPLICATION,
            client_encoding="utf8",
        )
        with closing(connection), _deadline(connection, timeout):
            if is_console:
                return pgbouncer.read(lambda command: connection.execute(command).fetchall(), source)
            return _read(connection, source, timeout)
    except (psycopg.Error, UnicodeError) as error:
        text = answers.wording(error)
        if any(words in text for words in _FULL):
            raise FullError from None
        failure = f"a query failed with SQLSTATE {state}" if (state := getattr(error, "sqlstate", None)) else None
        cause = next((cause for words, cause in _CAUSES.items() if words in text), failure or answers.UNREACHABLE)
        raise SourceError(cause) from None


def _options(dsn: str) -> dict[str, Any]:
    """Without a host, libpq would try a local socket that nobody named."""
    try:
        options = conninfo_to_dict(dsn)
    except (psycopg.Error, UnicodeError):
        options = {}
    if not options.keys() & {"host", "hostaddr", "service"} or "@" in str(options.get("host"))[1:]:
        raise SourceError(answers.BAD_DSN)
    return options


@contextmanager
def _deadline(connection: Connection, seconds: int) -> Iterator[None]:
    """statement_timeout is no help while a pooler queues the query, or the server has stopped answering."""
    with socket.socket(fileno=socket.dup(connection.fileno())) as line:  # on Windows a socket is no file
        timer = Timer(seconds, line.shutdown, (socket.SHUT_RDWR,))
        timer.start()
        try:
            yield
        except psycopg.OperationalError:
            if timer.finished.wait(0.1):
                raise SourceError(answers.TIMED_OUT) from None
            raise
        finally:
            timer.cancel()


def _read(connection: Connection, source: Source, timeout: int) -> ServerAnswer:
    names = ["max_connections", *table("live")["sql"]["reserves"]]
    connection.read_only = True
    with connection.transaction():  # so that nothing set here outlives it, behind a pooler either
        connection.execute(f"SET LOCAL statement_timeout = {timeout * 1000}")
        settings = {row["name"]: int(row["setting"]) for row in connection.execute(_SETTINGS, (names,))}
        sessions = [
            Sessions(row["application_name"] or "", row["usename"], row["state"] or "hidden", row["count"])
            for row in connection.execute(_SESSIONS, (answers.PARALLEL,))
        ]
        limits = [
            LoginLimit(row["kind"], row["name"], ranges.written(row["most"], "CONNECTION LIMIT", source), "postgres")
            for row in connection.execute(_LIMITS, (table("live")["sql"]["provider_users"],))
        ]
    if "max_connections" not in settings:
        raise SourceError("it does not report max_connections")
    ceiling = ranges.written(settings.pop("max_connections"), "max_connections", source)
    return ServerAnswer(ceiling, ranges.written(sum(settings.values()), "reserved", source), sessions, limits=limits)
