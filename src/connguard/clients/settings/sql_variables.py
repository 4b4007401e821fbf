"""The variables that have to do with SQL, each with the role that its name and value give it."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from connguard import catalog
from connguard.catalog.words import split, words
from connguard.containers.connection_strings import Connection, Notation, engine_named
from connguard.containers.endpoints import read_connection
from connguard.containers.variable_names import Group, Name, Role, classify
from connguard.formats.masked import Mask
from connguard.formats.secret_names import secret_in
from connguard.model.address import RESOURCE, Address
from connguard.model.patterns import regex
from connguard.model.values import Value

_WHOLE_CONNECTIONS = (Notation.URL, Notation.GO_MYSQL, Notation.KEYWORDS, Notation.ADO_NET)
_LOCATION = regex(r"\Z|.*(address|endpoint|fqdn|connection_name|dns_name|host|uri)", re.IGNORECASE)
_HANDLE = regex(r"(db_?)?(cluster_?|instance_?|proxy_?)?(arn|id|identifier|name)", re.IGNORECASE)


class Variable(NamedTuple):
    name: str
    value: Value
    role: Role
    group: Group
    is_sql: bool
    engine: str | None = None


def sql_variables(env: Mapping[str, Value]) -> list[Variable]:
    """Those that show another store under a database's name (DATABASE_URL=mongodb://...) have the role FOREIGN."""
    found = (_variable(name, value) for name, value in env.items() if value.present)
    return [variable for variable in found if variable]


def is_database_resource(address: Address) -> bool:
    return address.kind == RESOURCE and _resource_kind(address.name) == "sql"


def names_a_database(address: Address) -> bool:
    """Whether a secret or ConfigMap is called something like app-db."""
    return address.kind != RESOURCE and classify(address.name).is_sql


def only_mentions(variable: Variable) -> bool:
    """What is given just a database's ARN or identifier watches it, stops it or backs it up."""
    refs = variable.value.refs
    is_handle = variable.role is Role.SECRET and classify(variable.name).role is not Role.SECRET
    return is_handle and bool(refs) and all(is_database_resource(ref) and _HANDLE.fullmatch(ref.key) for ref in refs)


@lru_cache(maxsize=8192)  # a value is known by its identity, and is asked about several times
def _variable(name: str, value: Value) -> Variable | None:
    named = classify(name)
    text = value.text()
    if not (named.is_sql or named.role in (Role.POOL, Role.OVERFLOW) or value.refs or _may_be_a_connection(text)):
        return None
    connection = read_connection(value, Mask())
    role, is_sql = _role(named, value, connection)
    if role is Role.NONE or (text is not None and not text.strip()):
        return None
    engine = named.engine or (engine_named(text or "") if role is Role.DRIVER else None)
    return Variable(name, value, role, named.group, is_sql, engine)


def _may_be_a_connection(text: str | None) -> bool:
    return text is None or ":" in text or "=" in text or "/cloudsql/" in text


def _role(named: Name, value: Value, connection: Connection) -> tuple[Role, bool]:
    if connection.is_sql and (named.role is not Role.FOREIGN or connection.notation is Notation.URL):
        return (Role.URL if connection.notation in _WHOLE_CONNECTIONS else Role.HOST), True
    if named.role is Role.FOREIGN or connection.notation is Notation.SERVICE:
        return Role.NONE, False
    if named.role in (Role.POOL, Role.OVERFLOW):
        is_number = value.text() is None or value.integer() is not None or "$" in value.spelling()
        return (named.role if is_number else Role.NONE), named.is_sql
    if _is_foreign(named, value, connection):
        says_where = named.role in (Role.URL, Role.HOST, Role.PORT, Role.DRIVER, Role.DATABASE)
        return (Role.FOREIGN if named.is_sql and says_where else Role.NONE), False
    if named.is_sql and named.role is not Role.NONE:
        return _role_of_named(named.role, value), True
    return next(_roles_by_reference(value), Role.NONE), True


def _role_of_named(role: Role, value: Value) -> Role:
    if role in (Role.URL, Role.HOST) and (value.flag() is not None or value.integer() is not None):
        return Role.NONE
    if role in (Role.DRIVER, Role.DATABASE) and any(_locates(ref) for ref in value.refs):
        return Role.HOST
    if role is Role.DRIVER and not engine_named(value.text() or ""):
        return Role.NONE if value.text() is not None else next(_roles_by_reference(value), Role.NONE)
    return role


def _is_foreign(named: Name, value: Value, connection: Connection) -> bool:
    if named.role in (Role.SECRET, Role.USER):
        return False
    if connection.notation is Notation.FOREIGN or connection.port in _foreign("ports"):
        return True
    kinds = {_resource_kind(ref.name) for ref in value.refs if ref.kind == RESOURCE}
    if "foreign" in kinds and "sql" not in kinds:
        return True
    text = value.text() or ""
    if named.role is Role.PORT:
        return text in _foreign("ports")
    if named.role is Role.DRIVER or (named.role is Role.DATABASE and not named.engine):
        return text.upper().rpartition(".")[2] in (words("foreign") if named.role is Role.DRIVER else ("SQLITE",))
    return named.role is Role.HOST and bool(_foreign("host_words").intersection(split(connection.host)))


@cache
def _foreign(signs: str) -> frozenset[str]:
    return frozenset(catalog.table("variables")["foreign_stores"][signs])


def _roles_by_reference(value: Value) -> Iterator[Role]:
    """For a name that says nothing: what the value was read from."""
    if any(_locates(ref) for ref in value.refs):
        yield Role.HOST
    secret = secret_in(value.spelling())
    for ref in (*value.refs, *([secret] if secret else ())):
        entry = ref.key or ref.name.rpartition("/")[2]
        if is_database_resource(ref):
            role = classify(ref.key).role
            if role in (Role.PORT, Role.USER, Role.DATABASE, Role.SECRET) or _HANDLE.fullmatch(ref.key):
                yield Role.PORT if role is Role.PORT else Role.SECRET
        elif ref.is_secret and (key := classify(entry)).role is not Role.FOREIGN:
            is_place = key.role in (Role.URL, Role.HOST) and (key.is_sql or not key.group)
            if (key.is_sql and entry.upper() != "DSN") or names_a_database(ref):
                yield key.role if is_place and not secret else Role.SECRET


def _locates(ref: Address) -> bool:
    return is_database_resource(ref) and _LOCATION.match(ref.key) is not None and "port" not in ref.key.lower()


@lru_cache(maxsize=4096)
def _resource_kind(resource_id: str) -> str | None:
    return next((kind for kind, types in _resource_types().items() if types.search(resource_id)), None)


@cache
def _resource_types() -> dict[str, re.Pattern[str]]:
    table = catalog.table("variables")["resources"]
    return {kind: re.compile(rf"\b(?:{'|'.join(types)})\b(?!/)") for kind, types in table.items()}
