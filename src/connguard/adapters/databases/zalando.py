"""Zalando's postgresql, with the poolers that it can put in front of the primary and the replicas."""

from collections.abc import Iterator

from connguard.adapters.databases.operators import deployed, servers, toward
from connguard.adapters.manifest import Manifest
from connguard.capacity.ceilings.figures import estimate
from connguard.capacity.pgbouncer.arithmetic import PgBouncer
from connguard.capacity.pgbouncer.pairs import ANY, Entry
from connguard.capacity.server_settings import settings_in
from connguard.catalog import table
from connguard.model.facts import Fact, Pooler
from connguard.model.patterns import regex
from connguard.model.ranges import Range
from connguard.model.source import Origin
from connguard.model.values import Map, Scalar, Unknown, Value

_OPERATOR = "Zalando's operator"
_BYTES = {"": 1, "k": 10**3, "M": 10**6, "G": 10**9, "T": 10**12, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}
_QUANTITY = regex(r"([0-9]{1,15}(?:\.[0-9]+)?)([kMGT]|[KMGT]i|)")


def cluster(manifest: Manifest) -> Iterator[Fact]:
    spec = manifest.spec
    instances = spec.child("numberOfInstances").count_or("numberOfInstances", 1, _OPERATOR)
    settings = settings_in(spec.get("postgresql", "parameters"))
    default = _by_memory(spec.get("resources", "limits", "memory"))
    yield from servers(manifest, settings, instances, (("",), ("-repl",)), default)
    switch = spec.child("enableConnectionPooler")
    if switch.flag() is not False and switch.otherwise(spec.child("connectionPooler")).present:
        yield _pooler(manifest, "")
    switch = spec.child("enableReplicaConnectionPooler")
    if switch.present and switch.flag() is not False:
        yield _pooler(manifest, "-repl")


def _by_memory(limit: Value) -> Range:
    facts = table("ceilings")["spilo"]
    if not (found := _QUANTITY.fullmatch(limit.spelling().strip())):
        return estimate(facts["least"], facts["most"], "Spilo, by a memory limit that is not known", limit.source)
    mib = int(float(found[1]) * _BYTES[found[2]]) // 2**20
    figure = max(facts["least"], min(facts["most"], mib // facts["mib_per_connection"]))
    return estimate(figure, figure, f"Spilo with {mib:,} MiB", limit.source)


def _pooler(manifest: Manifest, suffix: str) -> Pooler:
    config, facts = manifest.spec.child("connectionPooler"), table("poolers")["zalando"]
    instances = config.child("numberOfInstances").count_or("numberOfInstances", facts["instances"], _OPERATOR)
    whole = config.child("maxDBConnections").count_or("maxDBConnections", facts["max_db_connections"], _OPERATOR)

    def part(divisor: int) -> Value:
        if not (whole.is_exact and instances.is_exact):
            return Unknown("maxDBConnections for each pod", source=config.source)
        source = whole.source and whole.source._replace(
            origin=Origin.DEFAULT if whole.origin is Origin.DEFAULT else Origin.COMPUTED
        )
        return Scalar(whole.low // max(1, instances.low) // divisor, source)

    shares = {"max_db_connections": part(1), "default_pool_size": part(2), "reserve_pool_size": part(4)}
    settings = Map({**shares, "pool_mode": config.child("mode")}, manifest.source)
    bouncer = PgBouncer(settings, [Entry(ANY, toward(manifest, manifest.name + suffix))], defaults=facts["defaults"])
    found = bouncer.pooler(f"{manifest.id}-pooler{suffix}", f"{manifest.name}-pooler{suffix}", manifest.source)
    return deployed(found, manifest, instances, Value(manifest.source))
