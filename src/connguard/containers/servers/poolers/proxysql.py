"""ProxySQL: one pool for each row of its servers, whoever logs in."""

from collections import Counter
from collections.abc import Sequence

from connguard.capacity.pgbouncer.pairs import ANY
from connguard.capacity.pool_rules import Backend, PoolRule
from connguard.capacity.server_settings import either
from connguard.catalog import Row
from connguard.containers.endpoints import port_number
from connguard.containers.flags import last_flag
from connguard.containers.servers.poolers import Reading, config_file, every_word, required, server_at
from connguard.formats.braces import libconfig
from connguard.model import ranges
from connguard.model.containers import Runtime
from connguard.model.errors import UnreadableError
from connguard.model.facts import Workload
from connguard.model.ranges import Range
from connguard.model.values import Value

_ENGINES = {"mysql": "mysql", "pgsql": "postgres"}  # by the prefix of their settings
_STALE = "which ignores its file once it has saved its own state, and is not started with --initial"


def read(runtime: Runtime, workload: Workload, facts: Row) -> Reading:
    words = every_word(runtime)
    named = last_flag(words, "-c").otherwise(last_flag(words, "--config"))
    config = libconfig(required(config_file(runtime, named, facts["file"])))
    prefixes = [prefix for prefix in _ENGINES if config.child(f"{prefix}_servers").elements()]
    if len(prefixes) != 1:
        raise UnreadableError("it names no server, or both MySQL and PostgreSQL ones", config.source)
    prefix = prefixes[0]
    variables = config.child(f"{prefix}_variables")
    rule = PoolRule(ANY, ANY, _backends(config, prefix, facts), one_database=True, one_user=True)
    rule.mode = "session" if variables.child("multiplexing").flag() is False else "transaction"
    port = port_number(variables.child("interfaces").spelling().partition(";")[0].rpartition(":")[2])
    is_reread = not {"--initial", "--reload"}.isdisjoint(word.spelling() for word in words)
    doubt = _STALE if workload.kind == "StatefulSet" and not is_reread else ""
    limit = _client_limit(variables, config.child(f"{prefix}_users").elements(), facts)
    return Reading([rule], port or facts["ports"][prefix], limit, tracks_prepared=True, doubt=doubt)


def _backends(config: Value, prefix: str, facts: Row) -> list[Backend]:
    """With replication hostgroups, the monitor gives a writer that has a single row one among the readers too."""
    rows = [row for row in config.child(f"{prefix}_servers").elements() if row.child("status").text() != "OFFLINE_HARD"]
    hosts = [row.child("address").otherwise(row.child("hostname")) for row in rows]
    listed = Counter(host.spelling() for host in hosts)
    copies = config.child(f"{prefix}_replication_hostgroups").elements() and (
        config.get(f"{prefix}_variables", "monitor_writer_is_also_reader").flag() is not False
    )
    backends = []
    for row, host in zip(rows, hosts, strict=True):
        size = row.child("max_connections").count_or("max_connections", facts["server_connections"], facts["product"])
        if copies and listed[host.spelling()] == 1:
            size = ranges.one_of((size, size + size), "as a writer, it is also a reader")
        backends.append(Backend(server_at(host, row.child("port"), _ENGINES[prefix]), size))
    return backends


def _client_limit(variables: Value, users: Sequence[Value], facts: Row) -> Range:
    """A user's own limit binds only that user's clients, so it is exact only for a lone user."""
    overall, *own = (
        each.child("max_connections").count_or("max_connections", facts["client_connections"], facts["product"])
        for each in (variables, *(user for user in users if user.child("active").flag() is not False))
    )
    most = ranges.smallest([ranges.total(own), overall]) if own else overall
    return either([most, ranges.smallest([*own, most])])
