"""Supabase and Neon, whose host names say whether a pooler is in the way. The plan is never among the files."""

from collections.abc import Sequence

from connguard.capacity.ceilings import reserved_slots
from connguard.catalog import table
from connguard.model import ranges
from connguard.model.address import HOST, Address
from connguard.model.containers import Endpoint
from connguard.model.facts import Database, Pooler, Route
from connguard.model.patterns import regex
from connguard.model.pooling import Traits
from connguard.model.ranges import Range
from connguard.model.source import Origin

_SUPABASE = regex(r"db\.[a-z0-9]+\.supabase\.co")
_SUPABASE_POOLED = regex(r"[a-z0-9-]+\.pooler\.supabase\.com")
_NEON = regex(r"(?P<compute>ep-[a-z0-9-]+?)(?P<pooled>-pooler)?(?P<rest>\.[a-z0-9.-]+\.neon\.tech)")
_TRANSACTION_PORT = 6543


def recognise_host(endpoint: Endpoint) -> Sequence[Database | Pooler]:
    host = endpoint.host or ""
    if found := _NEON.fullmatch(host):
        server = _server(found["compute"] + found["rest"], "neon", endpoint)
        return (server, _neon_pooler(server, endpoint)) if found["pooled"] else (server,)
    if _SUPABASE.fullmatch(host):
        server = _server(host, "supabase", endpoint)
        return (server, _supavisor(server, endpoint)) if endpoint.port == _TRANSACTION_PORT else (server,)
    if _SUPABASE_POOLED.fullmatch(host):
        project = (endpoint.user or "").partition(".")[2].lower()  # the user is role.project
        server = _server(f"db.{project}.supabase.co" if project else f"db.{host}", "supabase", endpoint)
        return server, _supavisor(server, endpoint)
    return ()


def _server(host: str, provider: str, endpoint: Endpoint) -> Database:
    why = f"it follows the {provider.title()} plan, which instance_class can name"
    ceiling = ranges.unknown("max_connections", why, endpoint.source, at_least=0)
    reserved = reserved_slots("postgres", provider)
    return Database(host, host, endpoint.source, ceiling, reserved, "postgres", (Address(HOST, host),))


def _toward(server: Database) -> Endpoint:
    return Endpoint("its server", server.source, server.name, 5432, engine="postgres", addresses=server.addresses)


def _neon_pooler(server: Database, endpoint: Endpoint) -> Pooler:
    facts, host = table("ceilings")["neon"], endpoint.host or ""
    percent = facts["pooler_share"]
    share = Range(percent, percent, Origin.DEFAULT, "pool size", endpoint.source, "Neon", "%")
    return Pooler(
        host,
        host,
        endpoint.source,
        (Route(_toward(server), share=share),),
        ranges.default(facts["pooler_clients"], "client limit", "Neon", endpoint.source),
        mode="transaction",
        addresses=(Address(HOST, host),),
        traits=Traits("pgbouncer", tracks_prepared=True),
    )


def _supavisor(server: Database, endpoint: Endpoint) -> Pooler:
    """Its pool size is set in the dashboard, so it earns no credit; its client limit follows the plan."""
    host, port = endpoint.host or "", endpoint.port or 5432
    limits = [plan["pooler_clients"] for plan in table("ceilings")["plans"].values() if "pooler_clients" in plan]
    limit = Range(min(limits), max(limits), Origin.UNKNOWN, "client limit", endpoint.source, "it follows the plan")
    cap = ranges.unknown("server_connections", "the pool size is set in Supabase's dashboard", endpoint.source)
    return Pooler(
        f"{host}:{port}/{server.name}",
        f"{host}:{port}",
        endpoint.source,
        (Route(_toward(server), cap=lambda logins: cap),),
        limit,
        mode="transaction" if port == _TRANSACTION_PORT else "session",
        addresses=(Address(HOST, host),),
        ports=(port,),
        traits=Traits("supavisor", tracks_prepared=False),
    )
