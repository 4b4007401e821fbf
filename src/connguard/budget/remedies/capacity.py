"""Remedies that leave the workloads alone: a pooler, a higher client limit, or a larger server."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from connguard.budget.remedies.case import Case
from connguard.budget.slots import slots_at_each_end
from connguard.budget.trials import largest_fitting
from connguard.model import ranges
from connguard.model.fleet import Client, Fleet, Link, Outlet, Proxy, Server
from connguard.model.ranges import INFINITE, ONE, Range
from connguard.model.remedies import Edit, Remedy
from connguard.model.result import ProxyResult, ServerResult
from connguard.model.source import Origin

# From a machine, its engine and a ceiling to the next one of its family that reaches it, with its own ceiling.
LargerMachine = Callable[[str, str | None, int], tuple[str, Range] | None]

_HIGHEST_CEILING = 262_143  # what PostgreSQL accepts
_NEW_POOLER = "\0pooler"


def add_pooler(case: Case, result: ServerResult) -> Iterator[Remedy]:
    direct = [share for share in result.shares if share.client and not share.environment]
    rest = sum(share.peak.high for share in result.shares if not share.client or share.environment)
    if not direct or (size := result.budget.low - rest) < 1:
        return
    id = result.server.id
    pooled = Link((_NEW_POOLER,))

    def through_it(client: Client) -> Client:
        links = (replace(each, link=pooled) if id in each.link.targets else each for each in client.connections)
        return replace(client, connections=tuple(links))

    def change(fleet: Fleet) -> Fleet:
        proxy = Proxy(_NEW_POOLER, "pooler", None, (Outlet(Link((id,)), ranges.constant(size)),), ONE)
        return replace(
            fleet, clients=tuple(map(through_it, fleet.clients)), proxies={**fleet.proxies, _NEW_POOLER: proxy}
        )

    clients = sum(share.peak.high for share in direct)
    settings = f"max_db_connections = {size}" + (f", max_client_conn = {clients}" if clients != INFINITE else "")
    summary = f"a transaction-mode pooler holding at most {size:,} server connections"
    for remedy in case.remedy("pooler", summary, case.rejudged(change)):
        is_postgres = "postgres" in (result.server.engine or "postgres")
        yield replace(remedy, cautions=(f"for one PgBouncer: {settings}",) if is_postgres else ())


def raise_ceiling(case: Case, result: ServerResult, larger_machine: LargerMachine) -> Iterator[Remedy]:
    server = result.server
    peak = result.peak.low if case.is_partial else result.peak.high

    def with_ceiling(ceiling: Range) -> Callable[[Fleet], Fleet]:
        return lambda fleet: replace(
            fleet, servers={**fleet.servers, server.id: replace(server, max_connections=ceiling)}
        )

    def is_too_low(ceiling: int) -> bool:
        if any(share.proxy and share.proxy.takes_a_share for share in result.shares):
            return not case.is_cured(case.rejudged(with_ceiling(ranges.constant(ceiling))))
        return _budget(server, ceiling) < peak

    too_low = largest_fitting(is_too_low, int(server.max_connections.low), _HIGHEST_CEILING)
    if too_low is None or too_low == _HIGHEST_CEILING:
        return
    needed, now = too_low + 1, server.max_connections
    if now.is_exact and now.origin is not Origin.DEFAULT and not now.operands and now.source:
        remedies = case.editing("ceiling", [Edit(now, needed)])
    else:
        summary = f"max_connections of at least {needed:,}"
        remedies = case.remedy("ceiling", summary, case.rejudged(with_ceiling(ranges.constant(needed))))
    for remedy in remedies:
        yield replace(remedy, cautions=(*remedy.cautions, "if the server has the memory"))
    is_pinned = now.origin in (Origin.WRITTEN, Origin.LIVE)  # by a setting, which a larger machine would keep
    if not is_pinned and (larger := larger_machine(server.machine, server.engine, needed)):
        yield from case.remedy("ceiling", f"{server.machine} → {larger[0]}", case.rejudged(with_ceiling(larger[1])))


def raise_client_limit(case: Case, result: ProxyResult) -> Iterator[Remedy]:
    limit = result.proxy.client_limit
    clients = result.clients.low if case.is_partial else result.clients.high
    is_its_cap = any(leaf is limit for outlet in result.proxy.outlets if outlet.cap for leaf in outlet.cap.leaves())
    if limit and not is_its_cap and limit.low and not limit.operands and clients != INFINITE:
        processes = result.client_limit.low // limit.low
        if processes:
            yield from case.editing("client-limit", [Edit(limit, int(-(-clients // processes)))])


def _budget(server: Server, ceiling: int) -> ranges.Count:
    return slots_at_each_end(replace(server, max_connections=ranges.constant(ceiling)))[0].budget.low
