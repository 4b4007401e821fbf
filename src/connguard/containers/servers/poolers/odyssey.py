"""Odyssey: rules for a database and a user, each with a storage that names its servers."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace

from connguard.capacity.pgbouncer.pairs import ANY
from connguard.capacity.pool_rules import Backend, PoolRule
from connguard.capacity.server_settings import either
from connguard.catalog import Row
from connguard.containers.servers.files import mounted, split, variable
from connguard.containers.servers.poolers import Reading, config_file, every_word, required, server_at
from connguard.formats.braces import Statement, statements
from connguard.model import ranges
from connguard.model.containers import Runtime
from connguard.model.errors import UnreadableError
from connguard.model.facts import Workload
from connguard.model.ranges import INFINITE, ZERO, Range
from connguard.model.values import ABSENT, Map, Value


def read(runtime: Runtime, workload: Workload, facts: Row) -> Reading:
    named = next((word for word in every_word(runtime) if word.spelling().endswith(".conf")), ABSENT)
    file = config_file(runtime, named, facts["file"])
    if not file.present and "PG_HOST" in runtime.env:
        return _from_variables(runtime, facts)
    top = list(_with_includes(runtime, required(file), posixpath.dirname(named.spelling() or facts["file"]), set()))
    storages = {name: _settings(each) for name, each in _blocks(top, "storage")}
    shared = {name: _limit(_settings(each), "pool_size") for name, each in _blocks(top, "shared_pool")}
    rules, own = [], []
    for database, block in _blocks(top, "database"):
        for user, body in _blocks(block, "user"):
            rule = _settings(body)
            storage = storages.get(rule.child("storage").spelling(), ABSENT)
            if storage.child("host").present:
                cap = shared.get(rule.child("shared_pool").spelling())
                rules.append(replace(_rule(database, user, rule, storage), shared=cap))
                own.append(rule)
    port = next((_settings(body).child("port").integer() for _, body in _blocks(top, "listen")), None)
    switches = {rule.child("pool_reserve_prepared_statement").flag() for rule in own}
    return Reading(
        rules,
        port or facts["port"],
        _client_limit(_limit(_settings(top), "client_max"), rules, own),
        switches.pop() if len(switches) == 1 else None,
        own[0].entries() if own else {},
    )


def _rule(database: str, user: str, rule: Value, storage: Value) -> PoolRule:
    size, minimum = _limit(rule, "pool_size"), rule.child("min_pool_size").count("min_pool_size", ZERO)
    backends = [Backend(server_at(host, storage.child("port")), size, minimum) for host in split(storage.child("host"))]
    merges = rule.child("storage_db").present, rule.child("storage_user").present
    return PoolRule(database, user, backends, rule.child("pool").spelling(), *merges)


def _client_limit(overall: Range, rules: Sequence[PoolRule], settings: Sequence[Value]) -> Range | None:
    """A rule's own limit binds only its clients, so it is exact only for a lone rule that has one pool."""
    tightest = ranges.smallest([*(_limit(each, "client_max") for each in settings), overall])
    if tightest.is_unlimited:
        return None
    is_alone = len(rules) == 1 and ANY not in (rules[0].database, rules[0].user)
    return tightest if is_alone else either([overall, tightest])


def _from_variables(runtime: Runtime, facts: Row) -> Reading:
    size, limit = (
        variable(runtime, name).count_or(name, facts[name], "its image") for name in ("POOL_SIZE", "CLIENT_MAX")
    )
    backend = Backend(server_at(variable(runtime, "PG_HOST"), variable(runtime, "PG_PORT")), _unless_zero(size))
    rule = PoolRule(ANY, ANY, [backend], variable(runtime, "POOL_TYPE").spelling() or "session")
    return Reading([rule], variable(runtime, "LISTEN_PORT").integer() or facts["port"], _unless_zero(limit))


def _with_includes(runtime: Runtime, file: Value, folder: str, seen: set[str]) -> Iterator[Statement]:
    for statement in statements(file):
        if statement.key != "include" or not statement.arguments:
            yield statement
            continue
        if not (files := mounted(runtime, posixpath.join(folder, statement.arguments[0].spelling()))):
            raise UnreadableError("a file that it includes is not in the scanned files", statement.arguments[0].source)
        for path, content in files:
            if path not in seen:
                seen.add(path)
                yield from _with_includes(runtime, content, folder, seen)


def _blocks(body: Sequence[Statement], key: str) -> Iterator[tuple[str, list[Statement]]]:
    for each in body:
        if each.key == key and each.body:
            name = each.arguments[0].text() if each.arguments else None
            yield ANY if name is None or name == "default" else name, each.body


def _settings(body: Sequence[Statement]) -> Value:
    items = {each.key: each.arguments[0] for each in body if each.arguments and not each.body}
    return Map(items, next((value.source for value in items.values()), None))


def _limit(settings: Value, name: str) -> Range:
    return _unless_zero(settings.child(name).count_or(name, 0, "Odyssey"))


def _unless_zero(figure: Range) -> Range:
    return replace(figure, low=INFINITE, high=INFINITE) if figure.high == 0 else figure
