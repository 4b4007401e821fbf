"""The pairs of a database entry and a user that logins make in PgBouncer, with names that may not be known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from connguard.model.containers import Endpoint
from connguard.model.facts import Login
from connguard.model.values import ABSENT, Value

ANY = "*"
BY_PAIRS = "cap, by how many user and database pairs there are"
UNNAMED = "\0"  # starts the stand-in for a name that could not be read


@dataclass(slots=True, eq=False)
class Entry:
    """A line of [databases]. One whose name is not known is read as the wildcard."""

    name: str
    endpoint: Endpoint
    settings: Value = ABSENT


Listed = TypeVar("Listed")  # a line of the pooler's configuration


class Pair(NamedTuple, Generic[Listed]):
    entry: Listed
    database: str
    user: str


def known_mode(written: str) -> str:
    """Empty for what is no pool mode."""
    return written.lower() if written.lower() in ("session", "transaction", "statement") else ""


def pairs_of(login: Login, entries: Sequence[Entry]) -> list[Pair[Entry]]:
    """The pair of a login, or one for each entry that it could be asking for."""
    fitting = [entry for entry in entries if entry.name == login.database]
    if login.database is not None and not fitting:
        fitting = [entry for entry in entries if entry.name == ANY]
    unnamed = f"{UNNAMED}{login.via}"
    return [
        Pair(
            entry,
            (login.database or unnamed) if entry.name == ANY else entry.name,
            (forced.text() or UNNAMED) if (forced := entry.settings.child("user")).present else login.user or unnamed,
        )
        for entry in fitting or entries
    ]


def merged(pairs: Sequence[Pair[Listed]]) -> list[Pair[Listed]]:
    """The fewest pairs that these can be, when names that could not be read turn out to be the same as others."""
    kept: dict[Pair[Listed], None] = {}
    for pair in sorted(dict.fromkeys(pairs), key=lambda pair: (pair.database + pair.user).count(UNNAMED)):
        is_named = UNNAMED not in pair.database + pair.user
        if is_named or not any(_may_be_same(pair, other) for other in kept):
            kept[pair] = None
    return list(kept)


def merged_users(pairs: Sequence[Pair[Entry]]) -> list[Pair[Entry]]:
    """Those that surely have different users, or the same one. The rest may be under a cap that these have filled."""
    named = [pair for pair in pairs if UNNAMED not in pair.user]
    return named or [pair for pair in pairs if pair.user == pairs[0].user]


def _may_be_same(pair: Pair[Listed], other: Pair[Listed]) -> bool:
    names = zip(pair[1:], other[1:], strict=True)
    return pair.entry is other.entry and all(ours == theirs or UNNAMED in ours + theirs for ours, theirs in names)
