"""The SQL statements in a text that limit the connections of a role or a database."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from connguard.formats.lines import numbered_matches

_COMMENT = r"(?m)^[ \t]*#.*|--\s.*"
_LIMIT = (
    r"""(?i)\b(?P<verb>create|alter)\s+(?P<kind>role|user|database)\s+(?:if\s+(?:not\s+)?exists\s+)?"""
    r"""\\?["'`]?(?P<name>[^\s"'`@;\\]++)(?:(?!\b(?:create|alter)\s)[^;]){0,500}?"""
    r"""\b(?P<label>connection\s+limit|max_user_connections)[\s=]+(?P<limit>[^\s;,)"'`\\]+)"""
)


class LimitStatement(NamedTuple):
    kind: str  # "role" or "database"
    name: str
    label: str  # the keyword, as it is written
    limit: str
    line: int  # of the limit
    creates: bool


def limit_statements(text: str) -> Iterator[LimitStatement]:
    """`text` is SQL, or a script or program that holds some."""
    for line, found in numbered_matches(re.compile(_LIMIT), re.sub(_COMMENT, "", text)):
        kind, label = "database" if found["kind"].lower() == "database" else "role", " ".join(found["label"].split())
        creates = found["verb"].lower() == "create"
        yield LimitStatement(kind, found["name"], label, found["limit"], line + found[0].count("\n"), creates)
