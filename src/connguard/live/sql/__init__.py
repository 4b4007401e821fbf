"""What a server says about itself, over one read-only connection."""

import re

from connguard.live.snapshot import live_source
from connguard.live.sources import SqlServer
from connguard.live.sql.answers import Answer
from connguard.model.patterns import regex

_SCHEME = regex(r"(?:jdbc:)?([a-z]+)\w*(?:\+\w+)?://", re.IGNORECASE)  # frameworks add their driver's name


def ask(server: SqlServer, timeout: int) -> Answer:
    """Raises SourceError."""
    dsn, source = server.dsn.strip(), live_source(f"sql:{server.name}")
    scheme = _SCHEME.match(dsn)
    if scheme and scheme[1].lower() in ("mysql", "mariadb"):
        from connguard.live.sql import mysql

        return mysql.ask(f"mysql://{dsn[scheme.end() :]}", source, timeout)
    from connguard.live.sql import postgres

    if scheme and scheme[1].lower().startswith("postg"):
        dsn = f"postgresql://{dsn[scheme.end() :]}"
    return postgres.ask(dsn, source, timeout)
