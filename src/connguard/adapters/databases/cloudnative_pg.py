"""CloudNativePG's Cluster and Pooler."""

from collections.abc import Iterator
from dataclasses import replace

from connguard.adapters.databases.operators import deployed, login_secret, servers, toward
from connguard.adapters.manifest import Manifest
from connguard.capacity.login_limits import login_limit
from connguard.capacity.pgbouncer.arithmetic import PgBouncer
from connguard.capacity.pgbouncer.pairs import ANY, Entry
from connguard.capacity.server_settings import settings_in
from connguard.model.facts import Fact
from connguard.model.values import Map, Scalar

_OPERATOR = "CloudNativePG"


def cluster(manifest: Manifest) -> Iterator[Fact]:
    spec, source = manifest.spec, manifest.source
    instances = spec.child("instances").count_or("instances", 1, _OPERATOR)
    bootstrap = spec.get("bootstrap", "initdb").otherwise(spec.get("bootstrap", "recovery"))
    database = bootstrap.child("database").otherwise(Scalar("app", source))
    owner = bootstrap.child("owner").otherwise(database)
    for role in spec.get("managed", "roles").elements():
        limits = login_limit("role", role.child("name"), role.child("connectionLimit"), "connectionLimit")
        yield from (replace(each, servers=(manifest.id,)) for each in limits if each.name)
    # -r spreads over all instances, so at worst it all lands on the primary.
    names = ("-rw", "-r"), ("-ro",)
    yield from servers(manifest, settings_in(spec.get("postgresql", "parameters")), instances, names)
    hosts = {"": f"{manifest.name}-rw", "fqdn-": f"{manifest.name}-rw"}
    if not bootstrap.child("secret").present:
        yield login_secret(manifest, f"{manifest.name}-app", owner, database, hosts)
    if not spec.child("superuserSecret").present:
        yield login_secret(
            manifest, f"{manifest.name}-superuser", Scalar("postgres", source), Scalar("*", source), hosts
        )


def pooler(manifest: Manifest) -> Iterator[Fact]:
    spec = manifest.spec
    service = f"{spec.get('cluster', 'name').spelling()}-{spec.child('type').spelling() or 'rw'}"
    parameters = settings_in(spec.get("pgbouncer", "parameters"))
    fixed = {"pool_mode": spec.get("pgbouncer", "poolMode"), "auth_user": Scalar("cnpg_pooler_pgbouncer")}
    settings = Map({**parameters.entries(), **fixed}, parameters.source, unlisted=parameters.rest())
    bouncer = PgBouncer(settings, [Entry(ANY, toward(manifest, service))])
    instances = spec.child("instances").count_or("instances", 1, _OPERATOR)
    found = bouncer.pooler(manifest.id, manifest.name, manifest.source)
    yield deployed(found, manifest, instances, spec.child("deploymentStrategy"), spec.child("template"))
