"""What a client needs of its database session, and the poolers that do not keep it."""

from collections.abc import Callable, Sequence
from enum import StrEnum

from connguard.model.records import frozen_record
from connguard.model.rules import Rule
from connguard.model.source import Source


class Need(StrEnum):
    LISTEN = "listen"
    LOCK = "lock"
    SETTING = "setting"
    SQL_PREPARE = "sql-prepare"
    NAMED_STATEMENTS = "named-statements"  # by the driver, in the wire protocol
    TEMPORARY_TABLE = "temporary-table"
    CURSOR = "cursor"
    OTHER = "other"


@frozen_record
class SessionUse:
    need: Need
    what: str  # "LISTEN order_placed"; with the client, it identifies the use between two runs
    fix: str
    source: Source | None
    breaks: bool = True  # in transaction mode
    pins: bool = True  # a proxy that gives a client with session state a server connection of its own
    engine: str = ""  # "postgres" or "mysql", if it holds for one only
    parameter: str = ""  # that it sets
    pinning_fix: str = ""  # where `fix` would pin all the same
    doubt: str = ""  # why it may not break or pin after all
    targets: tuple[str, ...] = ()  # its connection: the labels of the endpoints that it may be; empty for any


SessionUses = Callable[[], Sequence[SessionUse]]  # searches the source when first called


@frozen_record
class Hazard:
    rule: Rule
    client: str  # id
    proxy: str  # id
    use: SessionUse
    doubt: str = ""  # makes it advice
