"""What the PostgreSQL operators have in common."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from connguard.adapters.kubernetes.surge import by_strategy
from connguard.adapters.manifest import Manifest
from connguard.capacity.server_settings import ceiling_from, reserve_from, stock_ceiling
from connguard.model.address import KUBERNETES_SECRET, SERVICE, Address
from connguard.model.containers import Endpoint
from connguard.model.facts import Alias, Database, Pooler
from connguard.model.ranges import Range
from connguard.model.values import ABSENT, Map, Scalar, Unknown, Value, concatenate

PORT = 5432


def services(manifest: Manifest, *suffixes: str) -> tuple[Address, ...]:
    return tuple(Address(SERVICE, manifest.name + suffix, manifest.namespace) for suffix in suffixes)


def toward(manifest: Manifest, service: str) -> Endpoint:
    return Endpoint(service, manifest.source, addresses=(Address(SERVICE, service, manifest.namespace),))


def servers(
    manifest: Manifest,
    settings: Value,
    instances: Range,
    names: tuple[tuple[str, ...], tuple[str, ...]],
    default: Range | None = None,
) -> Iterator[Database]:
    """The primary, and its replicas as one server. `names` are the suffixes of the Services of each."""
    writing, reading = (services(manifest, *suffixes) for suffixes in names)
    ceiling = ceiling_from(
        settings.child("max_connections"), lambda: default or stock_ceiling("postgres", manifest.source)
    )
    primary = Database(
        manifest.id,
        manifest.name,
        manifest.source,
        ceiling,
        reserve_from(settings, "postgres"),
        "postgres",
        addresses=(manifest.address, *writing),
        identity=manifest.address,
        managed=False,
        namespace=manifest.namespace,
    )
    if instances.high < 2:
        yield replace(primary, addresses=primary.addresses + reading)
        return
    yield primary
    suffix = names[1][0]
    yield replace(
        primary,
        id=manifest.id + suffix,
        name=manifest.name + suffix,
        addresses=reading,
        identity=manifest.address._replace(name=manifest.name + suffix),
        primary=(manifest.address,),
    )


def deployed(pooler: Pooler, manifest: Manifest, instances: Range, strategy: Value, template: Value = ABSENT) -> Pooler:
    """A pooler that an operator runs as a Deployment behind a Service of the pooler's name."""
    return replace(
        pooler,
        instances=instances,
        surge=by_strategy(strategy, template),
        addresses=(Address(SERVICE, pooler.name, manifest.namespace),),
        ports=(),
        namespace=manifest.namespace,
    )


def login_secret(manifest: Manifest, name: str, user: Value, database: Value, hosts: Mapping[str, str]) -> Alias:
    """A generated Secret. `hosts` gives the Service behind each prefix of its keys."""
    source = manifest.source
    password = Unknown("the password", "is generated", source)
    keys: dict[str, Value] = {"user": user, "username": user, "dbname": database, "password": password}
    for prefix, service in hosts.items():
        host = Scalar(service, source, (Address(SERVICE, service, manifest.namespace),))
        uri = concatenate(["postgresql://", user, ":", password, "@", host, f":{PORT}/", database], source)
        jdbc = concatenate(["jdbc:postgresql://", host, f":{PORT}/", database, "?user=", user], source)
        spelled = {"host": host, "port": Scalar(PORT, source), "uri": uri, "jdbc-uri": jdbc}
        keys |= {prefix + key: value for key, value in spelled.items()}
    return Alias((Address(KUBERNETES_SECRET, name, manifest.namespace),), lambda: Map(keys, source))
