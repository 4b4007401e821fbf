"""Crunchy Data's PostgresCluster, with its PgBouncer."""

from collections.abc import Iterator

from connguard.adapters.databases.operators import deployed, login_secret, servers, toward
from connguard.adapters.manifest import Manifest
from connguard.capacity.pgbouncer.arithmetic import PgBouncer
from connguard.capacity.pgbouncer.lines import entry_settings
from connguard.capacity.pgbouncer.pairs import ANY, Entry
from connguard.capacity.server_settings import Unseen, layered, settings_in
from connguard.model import ranges
from connguard.model.containers import Endpoint
from connguard.model.facts import Fact, Pooler
from connguard.model.values import Map, Scalar, Value, located

_OPERATOR = "Crunchy's operator"


def cluster(manifest: Manifest) -> Iterator[Fact]:
    spec, name, source = manifest.spec, manifest.name, manifest.source
    patroni = spec.get("patroni", "dynamicConfiguration", "postgresql", "parameters")
    settings = layered(patroni, spec.get("config", "parameters"))
    sets = spec.child("instances").elements()
    instances = ranges.total(each.child("replicas").count_or("replicas", 1, _OPERATOR) for each in sets)
    yield from servers(manifest, settings, instances, (("-primary", "-ha"), ("-replicas",)))
    hosts = {"": f"{name}-primary"}
    if (proxy := spec.get("proxy", "pgBouncer")).present:
        hosts["pgbouncer-"] = f"{name}-pgbouncer"
        yield _pooler(manifest, proxy)
    for user in spec.child("users").elements() or [located({"name": name, "databases": [name]}, source)]:
        secret = f"{name}-pguser-{user.child('name').spelling()}"
        yield login_secret(manifest, secret, user.child("name"), user.get("databases", 0), hosts)


def _pooler(manifest: Manifest, proxy: Value) -> Pooler:
    config, primary = proxy.child("config"), toward(manifest, f"{manifest.name}-primary")
    files = config.child("files")
    is_included = any(_may_be_the_ini(each) for file in files.elements() for each in file.entries().values())
    unread = Unseen("pgbouncer.ini in config.files", "is not read", files.source) if is_included else Value()
    settings = layered(Map({"auth_user": Scalar("_crunchypgbouncer")}), unread, settings_in(config.child("global")))
    entries = []
    for name, line in config.child("databases").entries().items():
        own = entry_settings(line)
        host = own.child("host")
        endpoint = Endpoint("host", host.source, (host.text() or "").lower() or None, addresses=host.refs)
        entries.append(Entry(name, endpoint, own))
    users = Map({name: entry_settings(line) for name, line in config.child("users").entries().items()})
    bouncer = PgBouncer(settings, entries or [Entry(ANY, primary)], users)
    found = bouncer.pooler(f"{manifest.id}-pgbouncer", f"{manifest.name}-pgbouncer", proxy.source)
    return deployed(found, manifest, proxy.child("replicas").count_or("replicas", 1, _OPERATOR), Value(proxy.source))


def _may_be_the_ini(projection: Value) -> bool:
    paths = [item.child("path").text() for item in projection.child("items").elements()]
    return not paths or "pgbouncer.ini" in paths
