"""PgDog: a pool for each user, on every server that is listed under the name of that user's database."""

from collections.abc import Iterator
from dataclasses import replace

from connguard.capacity.pgbouncer.pairs import ANY
from connguard.capacity.pool_rules import Backend, PoolRule
from connguard.catalog import Row
from connguard.containers.endpoints import read_endpoint
from connguard.containers.flags import last_flag
from connguard.containers.servers.poolers import Reading, config_file, every_word, required, server_at
from connguard.formats import toml
from connguard.model import ranges
from connguard.model.containers import Runtime
from connguard.model.errors import UnreadableError
from connguard.model.facts import Workload
from connguard.model.patterns import regex
from connguard.model.source import Origin
from connguard.model.values import ABSENT, Map, Unknown, Value, located

_PREFIX = "PGDOG_"
_URL = regex(r"PGDOG_DATABASE_URL_\d+")


def read(runtime: Runtime, workload: Workload, facts: Row) -> Reading:
    urls = [read_endpoint(name, value) for name, value in runtime.env.items() if _URL.fullmatch(name)]
    file = _file(runtime, facts, "config")
    config = toml.document(file if urls else required(file))
    given = {name.removeprefix(_PREFIX).lower(): each for name, each in runtime.env.items() if name.startswith(_PREFIX)}
    general = Map({**given, **config.child("general").entries()}, file.source)
    entries = [
        (each, server_at(each.child("host"), each.child("port"))) for each in config.child("databases").elements()
    ]
    entries += [(located({"name": url.database or ANY}, url.source), replace(url, user=None)) for url in urls]
    logins = [located({"name": url.user or ANY, "database": url.database or ANY}, url.source) for url in urls]
    users = {(each.child("database").spelling(), each.child("name").spelling()): each for each in logins}
    users |= {(name, user.child("name").spelling()): user for name, user in _users(runtime, facts, config)}
    rules = []
    for name in dict.fromkeys(entry.child("name").spelling() for entry, _ in entries):
        own = [each for each in entries if each[0].child("name").spelling() == name]
        for who, user in [(who, user) for (db, who), user in users.items() if db == name] or [(ANY, ABSENT)]:
            backends = [Backend(endpoint, *_sizes(user, entry, general, facts)) for entry, endpoint in own]
            mode = _first("pooler_mode", user, own[0][0], general).spelling() or facts["pooler_mode"]
            rules.append(PoolRule(name, who, backends, mode))
    port, tracking = general.child("port").integer() or facts["port"], general.child("prepared_statements")
    return Reading(rules, port, tracks_prepared=tracking.spelling() != "disabled", settings=general.entries())


def _file(runtime: Runtime, facts: Row, flag: str) -> Value:
    words = every_word(runtime)
    return config_file(runtime, last_flag(words, f"--{flag}").otherwise(last_flag(words, f"-{flag[0]}")), facts[flag])


def _users(runtime: Runtime, facts: Row, config: Value) -> Iterator[tuple[str, Value]]:
    """Each with the name of a database. The file is nearly always a Secret; without it, every login has a pool."""
    try:
        users = toml.document(_file(runtime, facts, "users")).child("users").elements()
    except UnreadableError:
        return
    for user in users:
        everywhere = config.child("databases").elements() if user.child("all_databases").flag() else ()
        names = [
            user.child("database"),
            *user.child("databases").elements(),
            *(each.child("name") for each in everywhere),
        ]
        yield from ((name.spelling(), user) for name in names if name.present and not isinstance(name, Unknown))


def _sizes(user: Value, entry: Value, general: Value, facts: Row) -> tuple[ranges.Range, ranges.Range]:
    by_role = f"pool_size_{entry.child('role').spelling() or 'primary'}"
    own = _first(by_role, user).otherwise(_first("pool_size", user)).otherwise(_first(by_role, entry))
    own = own.otherwise(_first("pool_size", entry))
    usual = general.child("default_pool_size").otherwise(general.child("max_pool_size"))
    size = own.count("pool_size", usual.count_or("default_pool_size", facts["default_pool_size"], facts["product"]))
    if not user.present and size.origin is Origin.DEFAULT:
        size = ranges.unknown("pool_size", "no size is in sight, and users.toml may set one", general.source)
    minimum = _first("min_pool_size", user, entry, general)
    return size, ranges.smallest((size, minimum.count_or("min_pool_size", facts["min_pool_size"], facts["product"])))


def _first(key: str, *strongest_first: Value) -> Value:
    values = [each.child(key) for each in strongest_first]
    return next((value for value in values if value.present), values[-1])
