"""PgCat: a pool for each user of each named pool, on every server of its shards."""

from connguard.capacity.pool_rules import Backend, PoolRule
from connguard.catalog import Row
from connguard.containers.servers.poolers import Reading, config_file, every_word, required, server_at
from connguard.formats import toml
from connguard.model.containers import Runtime
from connguard.model.facts import Workload
from connguard.model.ranges import ZERO
from connguard.model.values import ABSENT, Value


def read(runtime: Runtime, workload: Workload, facts: Row) -> Reading:
    arguments = [word for word in every_word(runtime) if word.spelling().endswith(".toml")]
    named = arguments[-1] if arguments else runtime.env.get("CONFIG_FILE", ABSENT)
    config = toml.document(required(config_file(runtime, named, facts["file"])))
    pools, general = config.child("pools").entries(), config.child("general")
    rules = [_rule(name, pool, user, facts) for name, pool in pools.items() for user in _each(pool.child("users"))]
    is_on = general.child("prepared_statements").flag()
    tracking = {bool(is_on or pool.child("prepared_statements_cache_size").integer()) for pool in pools.values()}
    port = general.child("port").integer() or facts["port"]
    return Reading(rules, port, tracks_prepared=tracking.pop() if len(tracking) == 1 else None)


def _rule(name: str, pool: Value, user: Value, facts: Row) -> PoolRule:
    size, minimum = user.child("pool_size").count("pool_size"), user.child("min_pool_size").count("min_pool_size", ZERO)
    backends = [
        Backend(server_at(server.child(0), server.child(1)), size, minimum)
        for shard in _each(pool.child("shards"))
        for server in (*shard.child("servers").elements(), *shard.child("mirrors").elements())
    ]
    mode = user.child("pool_mode").otherwise(pool.child("pool_mode")).spelling() or facts["pool_mode"]
    return PoolRule(name, user.child("username").spelling(), backends, mode)


def _each(numbered: Value) -> list[Value]:
    return list(numbered.entries().values())
