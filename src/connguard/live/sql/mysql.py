"""MySQL and MariaDB."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pymysql
from pymysql.cursors import Cursor

from connguard.capacity.login_limits import EACH_USER
from connguard.live.snapshot import SourceError
from connguard.live.sql import answers
from connguard.live.sql.answers import FullError, ServerAnswer, Sessions
from connguard.model import ranges
from connguard.model.facts import LoginLimit
from connguard.model.source import Source

Rows = tuple[tuple[Any, ...], ...]

_THREADS = """
    SELECT id, user, command FROM information_schema.processlist
    WHERE id <> connection_id() AND command <> 'Daemon' AND user NOT IN ('system user', 'event_scheduler')
"""
_TRANSACTIONS = "SELECT trx_mysql_thread_id FROM information_schema.innodb_trx"
_OWN_LIMITS = "SELECT user, max(max_user_connections) FROM mysql.user WHERE max_user_connections > 0 GROUP BY user"
_TOO_MANY_CONNECTIONS, _NEEDS_PRIVILEGE = 1040, 1227
_DENIED = (1044, 1142, 1143)  # the database, the table, a column
_CAUSES = {
    **dict.fromkeys((1045, 1130, 1698), answers.BAD_LOGIN),
    **dict.fromkeys((1203, 1226), answers.USER_LIMIT),
    **dict.fromkeys((2003, 2006, 2013), answers.UNREACHABLE),
    **dict.fromkeys((2026, 3159), answers.BAD_TLS),
}


def ask(url: str, source: Source, timeout: int) -> ServerAnswer:
    try:
        connection = pymysql.connect(
            **_options(url),
            program_name=answers.APPLICATION,
            connect_timeout=timeout,
            read_timeout=timeout,
            write_timeout=timeout,
        )
        with closing(connection), connection.cursor() as cursor:
            return _read(cursor, source)
    except pymysql.MySQLError as error:
        code, text = error.args[0] if error.args else None, answers.wording(error)
        if code == _TOO_MANY_CONNECTIONS:
            raise FullError from None
        cause = _CAUSES.get(code or 0, f"it answered with error {code if isinstance(code, int) else 'text'}")
        raise SourceError(
            answers.TIMED_OUT if "timed out" in text else answers.BAD_TLS if "ssl" in text else cause
        ) from None
    except OSError:
        raise SourceError("the DSN's certificate files could not be loaded") from None


def _options(url: str) -> dict[str, Any]:
    try:
        parts = urlsplit(url)
        port = parts.port or 3306
    except ValueError:
        raise SourceError(answers.BAD_DSN) from None
    if not parts.hostname:
        raise SourceError(answers.BAD_DSN)
    login = {"user": unquote(parts.username or ""), "password": unquote(parts.password or "").encode()}
    query = {key.lower().replace("-", "").replace("_", ""): value for key, value in parse_qsl(parts.query)}
    return {"host": parts.hostname, "port": port, **login, **_tls(query)}


def _tls(query: dict[str, str]) -> dict[str, Any]:
    """By the names of the mysql client's options."""
    mode = query.get("sslmode", "verify_ca" if "sslca" in query else "preferred").lower().replace("-", "_")
    if mode in ("preferred", "disabled") and "sslcert" not in query:
        return {"ssl_disabled": mode == "disabled"}
    files = {name: path for name in ("ca", "cert", "key") if (path := query.get(f"ssl{name}"))}
    verifies = mode.startswith("verify")
    if verifies and "ca" not in files:
        raise SourceError("its ssl-mode verifies the server, so the DSN needs ssl-ca too")
    return {"ssl": {**files, "verify_mode": verifies, "check_hostname": verifies and mode != "verify_ca"}}


def _read(cursor: Cursor, source: Source) -> ServerAnswer:
    def rows(query: str) -> Rows:
        cursor.execute(query)
        return cursor.fetchall()

    rows("START TRANSACTION READ ONLY")
    ceiling = ranges.written(int(rows("SELECT @@global.max_connections")[0][0]), "max_connections", source)
    threads, unseen = rows(_THREADS), 0
    try:
        in_transaction = {thread for (thread,) in rows(_TRANSACTIONS)}
    except pymysql.OperationalError as error:
        if error.args[0] != _NEEDS_PRIVILEGE:
            raise
        in_transaction = set()
        unseen = int(rows("SHOW GLOBAL STATUS LIKE 'Threads_connected'")[0][1]) - len(threads) - 1
    states = Counter((user, _state(command, thread in in_transaction)) for thread, user, command in threads)
    sessions = [Sessions("", user, state, number) for (user, state), number in states.items()]
    # An administrator's slot comes on top of max_connections.
    answer = ServerAnswer(ceiling, ranges.written(0, "reserved", source), sessions, limits=_limits(rows, source))
    if unseen > 0:
        answer.sessions.append(Sessions("", "", "hidden", unseen))
        answer.hidden = "other users' sessions are hidden. Grant PROCESS"
    return answer


def _limits(rows: Callable[[str], Rows], source: Source) -> list[LoginLimit]:
    """The global limit is for every user. Those of single users can be read only with a grant."""
    general = int(rows("SELECT @@global.max_user_connections")[0][0])
    most = {EACH_USER: general} if general > 0 else {}
    try:
        most |= {user: int(number) for user, number in rows(_OWN_LIMITS)}
    except pymysql.OperationalError as error:
        if error.args[0] not in _DENIED:
            raise
    label = "max_user_connections"
    return [LoginLimit("role", user, ranges.written(number, label, source), "mysql") for user, number in most.items()]


def _state(command: str, in_transaction: bool) -> str:
    if command != "Sleep":
        return "active"
    return answers.IDLE_IN_TRANSACTION if in_transaction else "idle"
