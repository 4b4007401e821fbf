"""Hazards in words, and what a new pooler would break."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from connguard.model.findings import Finding, Kind
from connguard.model.fleet import Client, Fleet
from connguard.model.hazards import Hazard, Need
from connguard.model.names import some_of
from connguard.model.result import ProxyResult
from connguard.model.rules import Rule

_HARM = {
    Need.LISTEN: "notifications never arrive",
    Need.LOCK: "the lock stays on a connection that others get",
    Need.SETTING: "the setting stays on a connection that others get",
    Need.SQL_PREPARE: "the statement is missing on the next connection",
    Need.NAMED_STATEMENTS: "they are missing on the next connection, or clash",
    Need.TEMPORARY_TABLE: "the table is missing on the next connection",
    Need.CURSOR: "the cursor is missing on the next connection",
    Need.OTHER: "the session is not kept",
}


def findings_of(fleet: Fleet, proxies: Sequence[ProxyResult]) -> Iterator[Finding]:
    """One for each hazard, in their order."""
    names, results = {client.id: client.name for client in fleet.clients}, {each.proxy.id: each for each in proxies}
    seen = Counter[str]()
    for hazard in fleet.hazards:
        use, result = hazard.use, results[hazard.proxy]
        subject = f"{hazard.client}/{use.source.file if use.source else ''}/{use.what}"
        seen[subject] += 1
        message = f"{names[hazard.client]}: {use.what} {_effect(hazard, result)}. {use.fix}."
        kind = Kind.ADVICE if hazard.doubt else Kind.HAZARD
        yield Finding(kind, hazard.rule, f"{subject}#{seen[subject]}", message, use.source)


def _effect(hazard: Hazard, result: ProxyResult) -> str:
    name, is_pinned = result.proxy.name, hazard.rule is Rule.PINNED_PROXY
    if hazard.doubt:
        place = f" at {hazard.use.source}" if hazard.use.source else ""
        return f"{place} may {'pin' if is_pinned else 'break on'} {name} ({hazard.doubt})".lstrip()
    if not is_pinned:
        return f"through {name} in transaction mode: {_HARM[hazard.use.need]}"
    pinned = sum(share.peak.low for share in result.shares if share.id == hazard.client)
    if result.server.high < pinned:
        clients = f"{pinned:,}" if isinstance(pinned, int) else "any number of"
        return f"pins {name}: {clients} pinned clients queue for {result.server} server connections"
    return f"pins {name}: a pinned client keeps its server connection until it disconnects"


def caution_for(clients: Iterable[Client], server: str, is_postgres: bool, pins: bool) -> str:
    """What would have to change before these clients of a server go through a new pooler."""
    engines = ("", "postgres" if is_postgres else "mysql")
    uses = [
        use
        for client in clients
        for use, links in client.session_uses()
        if (use.pins if pins or not is_postgres else use.breaks) and use.engine in engines
        if any(server in link.targets for link in links)
    ]
    told: dict[str, str] = {}  # each kind once, the certain ones first
    for use in sorted(uses, key=lambda use: bool(use.doubt)):
        told.setdefault(use.what, f"{use.what} ({use.source})" if use.source else use.what)
    harm = "pin it" if pins or not is_postgres else "break"
    if told:
        return f"first change what would {harm}: {some_of(told.values())}"
    return f"{'LISTEN, ' * is_postgres}SET and session locks would {harm}, but none is in sight"
