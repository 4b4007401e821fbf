"""What the SQL readers return, and why they fail."""

import re
from dataclasses import field
from typing import NamedTuple

from connguard.capacity.pgbouncer.arithmetic import PgBouncer
from connguard.live.snapshot import SourceError
from connguard.model.facts import Login, LoginLimit
from connguard.model.ranges import Range
from connguard.model.records import record

APPLICATION = "connguard"
IDLE_IN_TRANSACTION = "idle in transaction"
PARALLEL = "hidden, parallel"

BAD_DSN = "its DSN is not a postgresql:// or mysql:// URL with a host. Percent-encode special characters"
BAD_LOGIN = "the login was rejected. Check the DSN's user and password"
BAD_DATABASE = "the DSN's database does not exist, or the user may not connect to it"
BAD_TLS = "the TLS handshake failed. Check the DSN's TLS options"
USER_LIMIT = "the user or its database is at its own connection limit"
TIMED_OUT = "it timed out. Raise --timeout, or check the network"
UNREACHABLE = "the server is unreachable. Check the DSN's host and port, and the network"


class FullError(SourceError):
    """The server has no slot left."""


def wording(error: Exception) -> str:
    """A driver's message without the names that it quotes, for telling the cause. It is never shown."""
    return re.sub(r"""\B(["']).*?\1\B""", "", " ".join(map(str, error.args))).lower()


class Sessions(NamedTuple):
    application: str
    user: str
    state: str
    number: int


@record
class ServerAnswer:
    max_connections: Range
    reserved: Range
    sessions: list[Sessions]  # without connguard's own
    hidden: str = ""  # why some sessions could not be told apart
    limits: list[LoginLimit] = field(default_factory=list)


@record
class PoolerAnswer:
    bouncer: PgBouncer
    logins: list[Login]  # for which it has a pool now
    sessions: list[Sessions]


Answer = ServerAnswer | PoolerAnswer
