"""The many notations for one connection, taken apart. Text may hold the stand-ins of formats/masked.py.

urllib is no help with the authority: real passwords hold unescaped "@", "/", "?" and "#".
"""

import json
import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from connguard import catalog
from connguard.catalog.words import squeezed
from connguard.formats.masked import HOLE, HOLES
from connguard.model.patterns import regex

LONGEST = 8192  # characters; anything longer is a certificate or a script

_URL = regex(rf"(?P<scheme>[a-z{HOLES}][\w+.:{HOLES}-]{{0,60}}?)://(?P<rest>.*)", re.IGNORECASE | re.DOTALL)
_EMBEDDED = regex(r"(sqlite3?|file|jdbc:(h2|sqlite|hsqldb|derby|duckdb)):|:memory:", re.IGNORECASE)
_FREE_TEXT_OPTION = regex(r"[?&;](?:user|username|password|pwd|sslpassword|options|application_?name)=", re.I)
_HOST = regex(rf"(?:tcp:)?(?P<host>[\w.{HOLES}-]*|\[[0-9a-fA-F:]+\])(?:[:,](?P<port>[0-9{HOLES}]{{1,5}}))?(?:,|\Z)")
# The rarer notations are compiled when one is met.
_PDO = r"(?is)(?:dbi:)?(?P<scheme>pgsql|pg|mysql|mariadb):(?P<rest>\w+=.*)"
_GO_MYSQL = r"(?:^|@)(?:tcp[46]?|unix|cloudsql[\w-]*)\((?P<host>[^()]*)\)(?=/|\Z)"
_SPACED_PAIR = r"(?:^|\s)(\w+)\s*=\s*('(?:\\.|[^'\\])*+'|\S*)"
_SEMICOLON_PAIR = r"""(?:^|;)\s*+([\w ]++)=\s*+("(?:""|[^"])*+"|'(?:''|[^'])*+'|\{[^}]*+\}|[^;]*+)"""
_STARTS_WITH_SPACED_PAIRS = r"\w++=[^\s;]*+\s++\w++="
_STARTS_WITH_PAIR = r"[A-Za-z][\w ]*="
_CLOUD_SQL = (
    rf"(?:.*/)?(?P<project>(?:[\w.{HOLES}-]+:){{1,2}})(?:[a-z]+-[a-z]+[0-9]+|[{HOLES}]):"
    rf"(?P<name>[\w{HOLES}-]+)(?:/[\w.]*)?"
)
_BARE_HOLE = rf'(?<=":)\s*([{HOLES}])(?=\s*[,}}])'


class Notation(Enum):
    URL = auto()
    GO_MYSQL = auto()
    KEYWORDS = auto()
    ADO_NET = auto()
    JSON = auto()
    HOST = auto()  # or anything else that is no notation at all
    FOREIGN = auto()  # Redis, Mongo, SQLite and the like
    SERVICE = auto()  # HTTP, a bucket, a queue


class Connection(NamedTuple):
    notation: Notation
    is_sql: bool = False  # the text alone shows it
    scheme: str = ""
    engine: str | None = None
    host: str = ""
    port: str = ""
    database: str = ""
    user: str = ""
    instance: str = ""  # of Cloud SQL
    project: str = ""  # likewise
    options: Mapping[str, str] = {}  # by `squeezed` name, without passwords
    standbys: tuple[tuple[str, str], ...] = ()  # the hosts and ports after the first


@cache
def _engines() -> dict[str, str]:
    return {scheme: engine for engine, schemes in catalog.table("variables")["schemes"].items() for scheme in schemes}


@lru_cache(maxsize=1024)
def engine_named(text: str) -> str | None:
    """The engine behind a scheme or driver name: "postgres", "mysql", "other", or None if it is no SQL server."""
    words = (text.lower(), *re.split(r"[:+._-]", text.lower()))
    return next((_engines()[word] for word in words if word in _engines()), None)


@lru_cache(maxsize=4096)
def parse(text: str) -> Connection:
    text = text.strip()
    text = text.strip('"') if text.startswith('"') else text
    if len(text) > LONGEST:
        return Connection(Notation.HOST)
    if _EMBEDDED.match(text):
        return Connection(Notation.FOREIGN)
    if (url := _URL.match(text)) and (engine_named(url["scheme"]) or not _go_mysql_place(text)):
        return _url(url["scheme"].lower(), url["rest"])
    if text.startswith("{"):
        return _json(text)
    if "=" in text and (pdo := re.match(_PDO, text)):
        return _from_options(Notation.KEYWORDS, _options(re.findall(_SEMICOLON_PAIR, pdo["rest"])), pdo["scheme"])
    if re.match(_STARTS_WITH_PAIR, text):
        return _pairs(text)
    if _go_mysql_place(text):
        return _go_mysql(text)
    if text.startswith("/") or _cloud_sql_name(text):
        return _located(Connection(Notation.HOST), text)
    return _authority(Connection(Notation.HOST), text)


def _go_mysql_place(text: str) -> re.Match[str] | None:
    return re.search(_GO_MYSQL, text) if "(" in text else None


def _cloud_sql_name(text: str) -> re.Match[str] | None:
    return re.fullmatch(_CLOUD_SQL, text) if text.count(":") > 1 else None


def _url(scheme: str, rest: str) -> Connection:
    engine = engine_named(scheme)
    if engine is None and not HOLE.search(scheme):
        return Connection(_other_notation(scheme), scheme=scheme)
    found = Connection(Notation.URL, engine is not None, scheme, None if engine == "other" else engine)
    if (place := _go_mysql_place(rest)) and "@" not in rest[place.end() :].partition("?")[0]:
        return _go_mysql(rest)._replace(scheme=scheme)
    return _authority(found, rest)


def _other_notation(scheme: str) -> Notation:
    words, known = set(re.split("[:+]", scheme)), catalog.table("variables")["foreign_schemes"]
    if words.intersection(known["stores"]):
        return Notation.FOREIGN
    return Notation.SERVICE if scheme in known["services"] else Notation.HOST


def _authority(found: Connection, text: str) -> Connection:
    """Reads `user:password@host:port/database?options`."""
    option = _FREE_TEXT_OPTION.search(text)
    at = text.rfind("@", 0, option.start() if option else len(text))
    place, *query = re.split(r"[?;&]", text[at + 1 :])
    server, _, database = place.partition("/")
    pairs = (pair.partition("=") for pair in query)
    options = _options((key, unquote(value)) for key, _, value in pairs)
    found = _located(found, _first(options, _keys("host")) or unquote(server))
    if server and not (found.host or found.instance) and at < 0:
        return found  # what follows may be the rest of a password
    return found._replace(
        port=found.port or options.get("port", ""),
        database=unquote(database) or _first(options, _keys("database")),
        user=unquote(text[: max(at, 0)].partition(":")[0]) or _first(options, _keys("user")),
        options=options,
    )


def _go_mysql(text: str) -> Connection:
    *_, place = re.finditer(_GO_MYSQL, text)
    found = _authority(Connection(Notation.GO_MYSQL, True, engine="mysql"), text[place.end() :].partition("@")[0])
    return _located(found, place["host"])._replace(user=text[: place.start()].partition(":")[0])


def _pairs(text: str) -> Connection:
    spaced, by_semicolon = _options(re.findall(_SPACED_PAIR, text)), _options(re.findall(_SEMICOLON_PAIR, text))
    known = {*_keys("host"), *_keys("database"), *_keys("user"), "port"}
    may_be_ado_net = ";" in text and not re.match(_STARTS_WITH_SPACED_PAIRS, text)
    if may_be_ado_net and len(known & by_semicolon.keys()) >= len(known & spaced.keys()):
        return _from_options(Notation.ADO_NET, by_semicolon, "postgres" if "host" in by_semicolon else "")
    return _from_options(Notation.KEYWORDS, spaced, "postgres")


def _json(text: str) -> Connection:
    try:
        fields = json.loads(re.sub(_BARE_HOLE, r'"\1"', text))
    except (ValueError, RecursionError):
        return Connection(Notation.HOST)
    return from_fields((key, str(value)) for key, value in fields.items() if isinstance(value, str | int))


def from_fields(fields: Iterable[tuple[str, str]]) -> Connection:
    """A secret with a field for each part, as Secrets Manager keeps one."""
    options = _options(fields)
    options |= {key.removeprefix("db"): text for key, text in options.items() if key in ("dbhost", "dbport", "dbuser")}
    if (url := _first(options, _keys("url"))) and not url.startswith("{") and parse(url).is_sql:
        return parse(url)
    found = _from_options(Notation.JSON, options, options.get("engine", ""))
    return found._replace(is_sql=found.is_sql or bool(found.host and found.engine))


def _from_options(notation: Notation, options: Mapping[str, str], scheme: str) -> Connection:
    found = _located(Connection(notation, options=options), _first(options, _keys("host")))
    port, database = found.port or options.get("port", ""), _first(options, _keys("database"))
    engine = engine_named(scheme) or catalog.table("variables")["ports"].get(port)
    return found._replace(
        is_sql=bool(found.instance or (found.host and (database or port in catalog.table("variables")["ports"]))),
        engine=None if engine == "other" else engine,
        port=port,
        database=database,
        user=_first(options, _keys("user")),
    )


def _located(found: Connection, server: str) -> Connection:
    """Reads hosts and ports, a socket's path or a Cloud SQL connection name."""
    if connection_name := _cloud_sql_name(server):
        return found._replace(is_sql=True, instance=connection_name["name"], project=connection_name["project"][:-1])
    if server.startswith("/cloudsql"):
        folder = server.removeprefix("/cloudsql").strip("/").partition("/")[0]
        *project, _, instance = folder.split(":") if folder.count(":") > 1 else ("", folder)
        return found._replace(is_sql=True, instance=instance, project=":".join(project))
    if server.startswith("/"):
        return found._replace(host="localhost")
    places, at = [], 0
    while at < len(server) and (host := _HOST.match(server, at)):
        places.append((host["host"].strip("[]").rstrip(".").lower(), host["port"] or ""))
        at = host.end()
    return found._replace(host=places[0][0], port=places[0][1], standbys=tuple(places[1:])) if places else found


def _options(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    options = {squeezed(key): value.strip().strip("'\"") for key, value in pairs}
    return {key: value for key, value in options.items() if not re.search("pass|pwd|secret|token", key)}


def _first(options: Mapping[str, str], keys: Iterable[str]) -> str:
    return next((options[key] for key in keys if options.get(key)), "")


@cache
def _keys(kind: str) -> tuple[str, ...]:
    return tuple(catalog.table("variables")["keys"][kind])
