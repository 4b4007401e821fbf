"""What a variable's name says about it, by its words."""

from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from connguard import catalog
from connguard.catalog.sizes import Sort, pool_sort
from connguard.catalog.words import split, words

Group = frozenset[str]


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


_SIZE_ROLES = {Sort.POOL: Role.POOL, Sort.OVERFLOW: Role.OVERFLOW}


class Name(NamedTuple):
    role: Role
    is_sql: bool  # it has a word such as DB or POSTGRES; without one, the role may be anything's
    group: Group = frozenset()  # the words that tell this connection from others: QUEUE in QUEUE_DATABASE_URL
    engine: str | None = None


@cache
def _exceptions() -> dict[str, Role]:
    return {name: Role[role.upper()] for role, names in catalog.table("variables")["names"].items() for name in names}


def is_commonplace(name: str) -> bool:
    """Any application may be given it: DB_HOST, NODE_ENV, or a setting of a runtime or monitoring agent."""
    parts = split(name)
    return not parts or parts[0] in _commonplace("of_tools") or set(parts) <= words() | _commonplace("everyday")


@cache
def _commonplace(kind: str) -> frozenset[str]:
    return frozenset(catalog.table("variables")["commonplace"][kind])


@lru_cache(maxsize=8192)
def classify(name: str) -> Name:
    parts = split(name)
    found = frozenset(parts)
    marks = [at for at, part in enumerate(parts) if part in words("sql", "postgres", "mysql", "pooler")]
    is_sql = bool(marks)
    engine = next((engine for engine in ("postgres", "mysql") if found & words(engine)), None)
    if parts[:2] == ["CONNECTION", "STRINGS"] and not found & words("foreign", "services", "other_strings"):
        return Name(Role.URL, True, _group(parts, Role.URL), engine)
    if role := _exceptions().get(name.upper()):
        return Name(role, True, _group(parts, role), engine)
    unprefixed = frozenset(parts[marks[0] :]) if is_sql else found
    if (found & words("foreign") or unprefixed & words("services")) and not engine:
        return Name(Role.FOREIGN, False)
    vetoes = words("never", "foreign", "services")
    size_role = None if found & vetoes else _SIZE_ROLES.get(pool_sort(parts, is_sql))
    role = size_role or (Role.NONE if unprefixed & vetoes else _place_role(parts, is_sql))
    return Name(role, is_sql, _group(parts, role), engine)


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
    if last == "SERVER" and parts[-3:-1] in (["DB", "NAME"], ["DATABASE", "NAME"]):
        return Role.DATABASE
    if is_sql and (last in ("SERVER", "INSTANCE") or {"CONNECTION", "NAME"} <= found):
        return Role.HOST
    return Role.DATABASE if last == "NAME" and found & {"DB", "DATABASE"} and "POOL" not in found else Role.NONE


def _group(parts: list[str], role: Role) -> Group:
    common = words("sql", "postgres", "mysql", "filler", "url", "host", "secret", "glued")
    own = words(role.name.lower()) if role in (Role.USER, Role.DRIVER) else frozenset()
    return frozenset("REPLICA" if part in words("replica") else part for part in parts if part not in common | own)
