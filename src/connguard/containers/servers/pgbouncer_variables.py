"""The configuration that the common PgBouncer images write from their variables."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from connguard.capacity.pgbouncer.arithmetic import PgBouncer
from connguard.capacity.pgbouncer.lines import entry_settings
from connguard.capacity.pgbouncer.pairs import ANY, Entry
from connguard.capacity.server_settings import Unseen
from connguard.catalog import table
from connguard.containers.endpoints import read_endpoint
from connguard.containers.servers.files import split, unread_variables, variable
from connguard.formats.masked import Mask
from connguard.model.containers import Runtime
from connguard.model.values import Map, Scalar, Unknown, Value

_SIZING = ("default_pool_size", "max_db_connections", "max_client_conn")
_HOSTS = ("DB_HOST", "DATABASE_HOST", "POSTGRES_HOST", "PGHOST")  # the first is the stock image's, the rest its forks'


def entry_for(name: str, settings: Value, label: str = "host") -> Entry:
    endpoint = read_endpoint("host", settings.child("host"))
    port = settings.child("port").integer() or endpoint.port
    return Entry(name, replace(endpoint, label=label, port=port, engine="postgres"), settings)


def from_variables(runtime: Runtime, style: str | None) -> PgBouncer | None:
    """An image that is not in the catalog is taken to be a copy of the one whose variables it is given."""
    told = next((each for name, each in _TELLING.items() if variable(runtime, name).present), None)
    if style and (told or runtime.unread_env or style == "bitnami"):  # only Bitnami's starts without a host
        return _STYLES[style](runtime)
    if not told:
        return None
    bouncer = _STYLES[told](runtime)
    for spelled in (bouncer, *(_bouncer(runtime, prefix, list(bouncer.entries)) for prefix in ("PGBOUNCER_", ""))):
        if any(name in spelled.settings.entries() for name in _SIZING):
            return replace(spelled, defaults=bouncer.defaults)
    # A copy may take other names, so its silence does not mean the defaults.
    return replace(bouncer, settings=Unseen("its configuration", "is in its image", runtime.source))


def _bitnami(runtime: Runtime) -> PgBouncer:
    own = {
        "host": _host(runtime, "POSTGRESQL_HOST").otherwise(Scalar("postgresql", runtime.source)),
        "port": variable(runtime, "POSTGRESQL_PORT"),
        "auth_user": variable(runtime, "PGBOUNCER_AUTH_USER"),
    }
    if variable(runtime, "PGBOUNCER_SET_DATABASE_USER").flag():
        own["user"] = variable(runtime, "POSTGRESQL_USERNAME").otherwise(Scalar("postgres"))
    name = variable(runtime, "PGBOUNCER_DATABASE").text() or ANY
    entries = [entry_for(name, Map(own), "POSTGRESQL_HOST")]
    while (line := variable(runtime, label := f"PGBOUNCER_DSN_{len(entries) - 1}")).present:
        entries.append(_listed_entry(line, label))
    return _bouncer(runtime, "PGBOUNCER_", entries, {"listen_port": "PGBOUNCER_PORT"})


def _sections(runtime: Runtime) -> PgBouncer:
    keys = (
        "host",
        "port",
        "user",
        "auth_user",
        "pool_size",
        "min_pool_size",
        "reserve_pool",
        "max_db_connections",
        "pool_mode",
    )
    own = {key: variable(runtime, f"DATABASES_{key.upper()}") for key in keys}
    own["host"] = _host(runtime, "DATABASES_HOST")
    entries = [entry_for(ANY, Map(own), "DATABASES_HOST")]
    if (line := variable(runtime, "DATABASES")).present and "DATABASES_HOST" not in runtime.env:
        entries = [_listed_entry(each, "DATABASES") for each in split(line)]
    return _bouncer(runtime, "PGBOUNCER_", entries)


def _listed_entry(line: Value, label: str) -> Entry:
    mask = Mask()
    name, _, rest = mask.hide(line).partition("=")
    settings = line if isinstance(line, Unknown) else entry_settings(mask.restore(rest, line.source))
    return entry_for(mask.restore(name.strip(), None).text() or ANY, settings, label)


def _plain(runtime: Runtime) -> PgBouncer:
    label = "DATABASE_URLS" if variable(runtime, "DATABASE_URLS").present else "DATABASE_URL"
    entries = []
    for url in split(variable(runtime, label)):
        endpoint = read_endpoint(label, url)
        user = Scalar(endpoint.user or "postgres") if url.text() or endpoint.user else Unknown(label)
        entries.append(Entry(endpoint.database or ANY, endpoint, Map({"auth_user": user})))
    if not entries:
        own = {
            "host": _host(runtime, next((name for name in _HOSTS if name in runtime.env), "DB_HOST")),
            "port": variable(runtime, "DB_PORT"),
            "auth_user": variable(runtime, "DB_USER").otherwise(Scalar("postgres")),
        }
        entries = [entry_for(variable(runtime, "DB_NAME").text() or ANY, Map(own), "DB_HOST")]
    return replace(_bouncer(runtime, "", entries), defaults={"listen_port": 5432})


def _host(runtime: Runtime, name: str) -> Value:
    host = variable(runtime, name)
    return host.otherwise(unread_variables(runtime, secrets_too=True) or host)


def _bouncer(runtime: Runtime, prefix: str, entries: list[Entry], renamed: Mapping[str, str] = {}) -> PgBouncer:
    facts = table("poolers")
    names = (*facts["pgbouncer"], *facts["pgbouncer_sessions"]["settings"], "reserve_pool_timeout", "auth_user")
    labels = {name: renamed.get(name, prefix + name.upper()) for name in names}
    found = {name: value for name, label in labels.items() if (value := variable(runtime, label)).present}
    # With no size in sight, even a Secret is a likely place for it.
    unread = unread_variables(runtime, secrets_too=not any(name in found for name in _SIZING))
    return PgBouncer(Map(found, runtime.source, unlisted=unread), entries, labels=labels)


_STYLES: Mapping[str, Callable[[Runtime], PgBouncer]] = {"bitnami": _bitnami, "sections": _sections, "plain": _plain}
_TELLING = {
    "POSTGRESQL_HOST": "bitnami",
    "DATABASES_HOST": "sections",
    "DATABASES": "sections",
    "DATABASE_URL": "plain",
    "DATABASE_URLS": "plain",
    **dict.fromkeys(_HOSTS, "plain"),
}
