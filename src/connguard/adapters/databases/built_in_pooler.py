"""The PgBouncer that Cloud SQL, AlloyDB and Azure run on the server's own address.

Where its switch cannot be read there is taken to be none, so that its clients count in full.
"""

from dataclasses import replace

from connguard.capacity.pgbouncer.arithmetic import PgBouncer
from connguard.capacity.pgbouncer.pairs import ANY, Entry
from connguard.catalog import table
from connguard.model.containers import Endpoint
from connguard.model.facts import Database, Pooler
from connguard.model.values import Map, Value


def built_in_pooler(database: Database, provider: str, flags: Value) -> Pooler:
    facts = table("poolers")["built_in"][provider]
    settings = Map({name: flags.child(flag) for name, flag in facts["flags"].items()}, flags.source)
    direct = Endpoint("the server itself", database.source, port=5432, addresses=database.addresses[:1])
    bouncer = PgBouncer(
        settings, [Entry(ANY, direct)], product=facts["product"], defaults=facts["defaults"], labels=facts["flags"]
    )
    pooler = bouncer.pooler(f"pooler:{database.id}", f"{database.name}-pooler", database.source)
    return replace(pooler, addresses=database.addresses, ports=tuple(facts["ports"]))
