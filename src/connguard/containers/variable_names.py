"""What a variable's name says about it, by its words."""

import re
from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from connguard import catalog

Group = frozenset[str]

_LONGEST = 200
_WORD = re.compile(r"[A-Z0-9]+(?![a-z])|[A-Z]?[a-z0-9]+")
_LIMIT = frozenset({"MAX", "MAXIMUM", "LIMIT"})
_CONNECTIONS = frozenset({"CONN", "CONNS", "CONNECTION", "CONNECTIONS", "CLIENTS"})


class Role(Enum):
    NONE = auto()
    FOREIGN = auto()  # belongs to Redis, Mongo, HTTP and the like
    URL = auto()
    HOST = auto()
    PORT = auto()
    USER = auto()
    DATABASE = auto()
    SECRET = auto()
    DRIVER = auto()
    POOL = auto()
    OVERFLOW = auto()


class Name(NamedTuple):
    role: Role
    is_sql: bool  # it has a word such as DB or POSTGRES; without one, the role may be anything's
    group: Group = frozenset()  # the words that tell this connection from others: QUEUE in QUEUE_DATABASE_URL
    engine: str | None = None


@cache
def words(kind: str) -> frozenset[str]:
    return frozenset(catalog.table("variables")["words"][kind])


@cache
def _all(*kinds: str) -> frozenset[str]:
    return frozenset[str]().union(*map(words, kinds or catalog.table("variables")["words"]))


@cache
def _exceptions() -> dict[str, Role]:
    return {name: Role[role.upper()] for role, names in catalog.table("variables")["names"].items() for name in names}


def is_commonplace(name: str) -> bool:
    """Any application may be given it: DB_HOST, NODE_ENV, or a setting of a runtime or monitoring agent."""
    parts = split(name)
    return not parts or parts[0] in _commonplace("of_tools") or set(parts) <= _all() | _commonplace("everyday")


@cache
def _commonplace(kind: str) -> frozenset[str]:
    return frozenset(catalog.table("variables")["commonplace"][kind])


def split(name: str) -> list[str]:
    """In upper case, with glued words (PGHOST, MAXOPENCONNS) taken apart."""
    name = name[:_LONGEST].replace("MySQL", "Mysql").replace("PostgreSQL", "Postgresql")
    return [part for word in _WORD.findall(name) for part in _unglued(word.upper()) or _before_db(word.upper())]


@lru_cache(maxsize=8192)
def _unglued(word: str) -> tuple[str, ...]:
    if word in _all():
        return (word,)
    for cut in range(len(word) - 1, 1, -1):
        if word[:cut] in _all() and (rest := _unglued(word[cut:])):
            return (word[:cut], *rest)
    return (word,) if word.isdigit() else ()


def _before_db(word: str) -> tuple[str, ...]:
    return (word[:-2], "DB") if word.endswith("DB") and len(word) > 4 else (word,)


@lru_cache(maxsize=8192)
def classify(name: str) -> Name:
    parts = split(name)
    found = frozenset(parts)
    marks = [at for at, part in enumerate(parts) if part in _all("sql", "postgres", "mysql", "pooler")]
    is_sql = bool(marks)
    engine = next((engine for engine in ("postgres", "mysql") if found & words(engine)), None)
    if parts[:2] == ["CONNECTION", "STRINGS"] and not found & _all("foreign", "services", "other_strings"):
        return Name(Role.URL, True, _group(parts, Role.URL), engine)
    if role := _exceptions().get(name.upper()):
        return Name(role, True, _group(parts, role), engine)
    unprefixed = frozenset(parts[marks[0] :]) if is_sql else found
    if (found & words("foreign") or unprefixed & words("services")) and not engine:
        return Name(Role.FOREIGN, False)
    vetoes = _all("never", "foreign", "services")
    size_role = None if found & vetoes else _size_role(parts, is_sql)
    role = size_role or (Role.NONE if unprefixed & vetoes else _place_role(parts, is_sql))
    return Name(role, is_sql, _group(parts, role), engine)


def _size_role(parts: list[str], is_sql: bool) -> Role | None:
    found = frozenset(parts)
    if found & words("never_a_pool"):
        return None
    if "OVERFLOW" in found:
        return Role.OVERFLOW
    if ("POOL" in found and found & (_LIMIT | {"SIZE"})) or (found & _CONNECTIONS and found & _LIMIT):
        return Role.POOL
    if not is_sql:
        return None
    ends_in_a_limit = "MAX" in found and parts[-1] in ("MAX", "SIZE", "ACTIVE", "OPEN", "TOTAL")
    return Role.POOL if parts[-1] == "POOL" or (ends_in_a_limit and not found & words("other_sizes")) else None


def _place_role(parts: list[str], is_sql: bool) -> Role:
    """The last word that names a role decides: USER_DB_HOST is a host, and DB_HOST_READ too."""
    found = frozenset(parts)
    last = next((part for part in reversed(parts) if part not in words("replica") and not part.isdigit()), "")
    if last in words("driver") or last == "CONNECTION":
        return Role.DRIVER
    if last in ("DB", "DATABASE") or parts[-2:] in (["DB", "NAME"], ["DATABASE", "NAME"]):
        return Role.DATABASE
    if last == "CONN":
        return Role.URL
    for part in reversed(parts):
        for role in (Role.SECRET, Role.PORT, Role.USER, Role.URL, Role.HOST):
            if part in words(role.name.lower()):
                return role
    if is_sql and (last in ("SERVER", "INSTANCE") or {"CONNECTION", "NAME"} <= found):
        return Role.HOST
    return Role.DATABASE if last == "NAME" and found & {"DB", "DATABASE"} and "POOL" not in found else Role.NONE


def _group(parts: list[str], role: Role) -> Group:
    common = _all("sql", "postgres", "mysql", "filler", "url", "host", "secret", "glued")
    own = words(role.name.lower()) if role in (Role.USER, Role.DRIVER) else frozenset()
    return frozenset("REPLICA" if part in words("replica") else part for part in parts if part not in common | own)
