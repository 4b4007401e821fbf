"""A fleet with what its servers and poolers say about themselves."""

from collections.abc import Sequence
from dataclasses import replace

from connguard.budget.loads import Loads
from connguard.capacity.login_limits import with_login_limits
from connguard.capacity.pgbouncer.pairs import ANY, Entry
from connguard.live import sessions
from connguard.live.snapshot import SourceError, live_source, unread
from connguard.live.sources import SqlServer
from connguard.live.sql import ask
from connguard.live.sql.answers import Answer, FullError, PoolerAnswer, ServerAnswer
from connguard.model import ranges
from connguard.model.census import Census
from connguard.model.containers import Endpoint
from connguard.model.errors import UsageError
from connguard.model.facts import Login
from connguard.model.findings import Finding, Kind
from connguard.model.fleet import Fleet, Proxy, Server
from connguard.model.names import names_of
from connguard.model.result import Share
from connguard.model.rules import Rule


def measured(fleet: Fleet, servers: Sequence[SqlServer], timeout: int) -> tuple[Fleet, list[Census]]:
    answers: dict[str, Answer] = {}
    findings: list[Finding] = []
    for server, target in [(server, target_named(fleet, server.name, "--sql")) for server in servers]:
        try:
            answer = ask(server, timeout)
            fleet = _with_answer(fleet, target, answer)
            answers[target.id] = answer
        except FullError:
            findings.append(_full(target, "it refused connguard's connection"))
        except SourceError as error:
            findings.append(unread(f"SQL server {target.name}", error))
    loads, censuses = Loads(fleet), []
    for id, answer in answers.items():
        target, shares = fleet.servers.get(id) or fleet.proxies[id], _shares(loads, id)
        census = sessions.census_of(target, answer.sessions, shares, loads)
        censuses.append(census)
        findings += sessions.remarks(census, target, shares)
        if isinstance(target, Server) and isinstance(answer, ServerAnswer):
            findings += _of_server(target, answer, census)
            loaded = replace(target, others=(*target.others, *sessions.unexplained(census)))
            fleet = replace(fleet, servers={**fleet.servers, id: loaded})
        elif isinstance(target, Proxy) and target.client_limit and census.connected >= target.client_limit.high:
            findings.append(_full(target, f"it has {census.connected:,} clients, which is its limit"))
    settled = {
        f"{id}/{key}" for id in answers for key in ("max_connections", "client_connections", "server_connections")
    }
    kept = (each for each in fleet.findings if not (each.rule == Rule.STALE_DECLARATION and each.subject in settled))
    return replace(fleet, findings=(*kept, *findings)), censuses


def target_named(fleet: Fleet, name: str, flag: str) -> Server | Proxy:
    everything: list[Server | Proxy] = [*fleet.servers.values(), *fleet.proxies.values()]
    found = [each for each in everything if name in names_of(each)]
    if len(found) == 1:
        return found[0]
    choices = ", ".join(each.id for each in found) or ", ".join(each.name for each in everything)
    advice = f"Choose from {choices}." if choices else "Declare it under databases in connguard.yaml."
    raise UsageError(f"{flag} names {name}, which is {'more than one' if found else 'no'} database or pooler. {advice}")


def _shares(loads: Loads, id: str) -> list[Share]:
    server = loads.fleet.servers.get(id)
    return [*loads.shares(id), *(Share.of_others(server) if server else ())]


def _with_answer(fleet: Fleet, target: Server | Proxy, answer: Answer) -> Fleet:
    if isinstance(target, Server) and isinstance(answer, ServerAnswer):
        server = replace(target, max_connections=answer.max_connections, reserved=answer.reserved)
        limits = [replace(each, servers=(target.id,)) for each in answer.limits]
        limited = with_login_limits({target.id: server}, limits, fleet.clients, fleet.proxies)
        return replace(fleet, servers={**fleet.servers, **limited})
    if isinstance(target, Proxy) and isinstance(answer, PoolerAnswer):
        return replace(fleet, proxies={**fleet.proxies, target.id: _pooler(target, answer, Loads(fleet))})
    if isinstance(target, Proxy):
        raise SourceError("it is a pooler, so its DSN has to name PgBouncer's console, the database pgbouncer")
    raise SourceError("its DSN leads to PgBouncer's console. Give it the pooler's name instead")


def _pooler(proxy: Proxy, answer: PoolerAnswer, loads: Loads) -> Proxy:
    """Its pools are those that it has now, and those that its clients are known to open."""
    written = [
        Login(*login) for share in loads.shares(proxy.id) if share.connection for login in share.connection.logins
    ]
    logins = list(dict.fromkeys((*answer.logins, *(each for each in written if each.database and each.user))))
    bouncer = answer.bouncer
    # The console lists a wildcard's databases only while they are in use.
    if not bouncer.entries or {each.database for each in logins} - {entry.name for entry in bouncer.entries}:
        endpoint = bouncer.entries[0].endpoint if bouncer.entries else Endpoint()
        bouncer = replace(bouncer, entries=[*bouncer.entries, Entry(ANY, endpoint)])
    live = bouncer.pooler(proxy.id, proxy.name, proxy.source)
    listed = {name for route in live.routes for name in route.databases}
    caps = [
        route.cap([each for each in logins if (each.database if each.database in listed else ANY) in route.databases])
        for route in live.routes
        if route.cap
    ]
    cap = ranges.one_of(caps) if proxy.outlets[1:] else ranges.total(caps, "cap")
    kept = live.routes[0].kept(logins) if len(live.routes) == len(proxy.outlets) == 1 and live.routes[0].kept else None
    outlets = tuple(replace(outlet, cap=cap, share=None, kept=kept) for outlet in proxy.outlets)
    return replace(
        proxy,
        outlets=outlets,
        client_limit=live.client_limit,
        mode=live.mode,
        wait_seconds=live.wait_seconds,
        traits=replace(live.traits, version=proxy.traits.version, tracks_prepared=bool(live.traits.tracks_prepared)),
    )


def _of_server(server: Server, answer: ServerAnswer, census: Census) -> list[Finding]:
    findings = [unread(f"The sessions of {server.name}", answer.hidden)] if answer.hidden else []
    slots = answer.max_connections.low - answer.reserved.low
    if census.connected >= slots:
        findings.append(_full(server, f"{census.connected:,} connections hold its {slots:,} ordinary slots"))
    return findings


def _full(target: Server | Proxy, evidence: str) -> Finding:
    message = f"{target.name} is already full: {evidence}."
    return Finding(Kind.OVER, Rule.SERVER_FULL, target.id, message, target.source or live_source(f"sql:{target.name}"))
