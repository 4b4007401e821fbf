"""Pgpool-II: each child serves one client, and keeps a connection to every server for each login that it has seen."""

import re
from collections.abc import Iterator
from dataclasses import replace

from connguard.capacity.pgbouncer.pairs import ANY
from connguard.capacity.pool_rules import Backend, PoolRule
from connguard.capacity.server_settings import layered
from connguard.catalog import Row
from connguard.containers.flags import last_flag
from connguard.containers.servers.files import bare, named_file, read_lines, split, unread_variables, variable
from connguard.containers.servers.poolers import Reading, config_file, every_word, server_at
from connguard.formats.masked import Mask
from connguard.model import ranges
from connguard.model.containers import Endpoint, Runtime
from connguard.model.facts import Login, Workload
from connguard.model.ranges import ZERO, Range
from connguard.model.values import ABSENT, Map, Value

_PARAMS = "PGPOOL_PARAMS_"
_NODES = "PGPOOL_BACKEND_NODES"
_BITNAMI = ("num_init_children", "max_pool", "reserved_connections")


def read(runtime: Runtime, workload: Workload, facts: Row) -> Reading:
    is_bitnami = facts.get("style") == "bitnami" or _NODES in runtime.env
    facts = {**facts, **facts["bitnami"]} if is_bitnami else facts
    settings = _of_bitnami(runtime) if is_bitnami else _of_stock(runtime, facts)

    def count(name: str) -> Range:
        return settings.child(name).count_or(name, facts[name], facts["product"])

    children, is_cached = count("num_init_children"), settings.child("connection_cache").flag() is not False
    most = children * count("max_pool") if is_cached else children
    backends = [Backend(each, children, children if is_cached else ZERO) for each in _servers(runtime, settings)]
    rules = [PoolRule(ANY, ANY, backends, "session", shared=most)]
    reserved = count("reserved_connections").from_zero()
    limit = ranges.less(children, reserved, "client limit") if reserved.high else children
    port = settings.child("port").integer() or facts["port"]
    probe = Login("postgres", variable(runtime, "PGPOOL_POSTGRES_USERNAME").text() or "postgres")
    return Reading(rules, port, limit, tracks_prepared=True, probe=probe if is_bitnami else None)


def _of_stock(runtime: Runtime, facts: Row) -> Value:
    words = every_word(runtime)
    file = config_file(runtime, last_flag(words, "-f").otherwise(last_flag(words, "--config-file")), facts["file"])
    names = [name for name in runtime.env if name.startswith(_PARAMS)]
    given = Map({name.removeprefix(_PARAMS).lower(): runtime.env[name] for name in names}, runtime.source)
    return layered(unread_variables(runtime) or ABSENT, *_layers(runtime, [(facts["file"], file)]), given)


def _of_bitnami(runtime: Runtime) -> Value:
    given = {name: variable(runtime, f"PGPOOL_{name.upper()}") for name in _BITNAMI}
    given["port"] = variable(runtime, "PGPOOL_PORT_NUMBER")
    if variable(runtime, "PGPOOL_ENABLE_CONNECTION_CACHE").flag() is False:
        given["connection_cache"] = variable(runtime, "PGPOOL_ENABLE_CONNECTION_CACHE")
    own = runtime.env.get("PGPOOL_USER_CONF_FILE", ABSENT)
    appended = _layers(runtime, named_file(runtime, own) if own.spelling() else [])
    return layered(Map(given, unlisted=unread_variables(runtime)), *appended, Map({}, runtime.source))


def _layers(runtime: Runtime, files: list[tuple[str, Value]]) -> Iterator[Value]:
    for _, key, value, _ in read_lines(runtime, files):
        yield Map({key.lower(): bare(value)}) if key else value


def _servers(runtime: Runtime, settings: Value) -> Iterator[Endpoint]:
    for key, host in settings.entries().items():
        if (found := re.fullmatch(r"backend_hostname(\d+)", key)) and host.spelling():
            yield server_at(host, settings.child(f"backend_port{found[1]}"))
    for node in split(variable(runtime, _NODES), ",;"):
        mask = Mask()
        host, port, *_ = (
            mask.restore(each, node.source) for each in [*re.sub(r"^\d+:", "", mask.hide(node)).split(":"), ""]
        )
        yield replace(server_at(host, port), label=_NODES)
