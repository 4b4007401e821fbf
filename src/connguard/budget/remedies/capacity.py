"""Remedies that leave the workloads alone: a pooler, a higher client limit, or a larger server."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from connguard.budget.hazards import caution_for
from connguard.budget.remedies.case import Case
from connguard.budget.trials import largest_fitting
from connguard.model import ranges
from connguard.model.fleet import Client, Fleet, Link, Outlet, Proxy
from connguard.model.ranges import INFINITE, ONE, Range
from connguard.model.remedies import Edit, Provider, Remedy
from connguard.model.result import ProxyResult, ServerResult
from connguard.model.source import Origin

_MOST_WITHOUT_MEMORY = 2  # times the default ceiling of a machine
_NEW_POOLER = "\0pooler"


def add_pooler(case: Case, result: ServerResult, provider: Provider) -> Iterator[Remedy]:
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
    summary = f"{provider.pooler or 'a transaction-mode pooler'} holding at most {size:,} server connections"
    is_postgres = "postgres" in (result.server.engine or "postgres")
    if provider.pooler_share:
        how = f"{provider.pooler_share} = {100 * size // result.server.max_connections.low}"
    else:
        how = f"for one PgBouncer: {settings}" if is_postgres and not provider.pooler else ""
    for remedy in case.remedy("pooler", summary, case.rejudged(change)):
        cautions = [how] if how else []
        if case.request.searches_for_hazards:
            cautions.append(caution_for(case.fleet.clients, id, is_postgres, pins=bool(provider.pooler_share)))
        yield replace(remedy, cautions=tuple(cautions))


def raise_ceiling(case: Case, result: ServerResult, provider: Provider) -> Iterator[Remedy]:
    server, now = result.server, result.server.max_connections

    def with_ceiling(ceiling: Range) -> Callable[[Fleet], Fleet]:
        return lambda fleet: replace(
            fleet, servers={**fleet.servers, server.id: replace(server, max_connections=ceiling)}
        )

    def is_too_low(ceiling: int) -> bool:
        return not case.is_cured(case.rejudged(with_ceiling(ranges.constant(ceiling))))

    needed = result.needs.low if case.is_partial else result.needs.high
    if any(share.proxy and share.proxy.takes_a_share for share in result.shares):  # it grows with the ceiling
        needed = (largest_fitting(is_too_low, int(now.low), provider.highest_ceiling) or INFINITE) + 1
    if not now.low < needed <= provider.highest_ceiling:
        return
    is_pinned = now.origin in (Origin.WRITTEN, Origin.LIVE)  # by a setting, which a larger machine would keep
    if server.machine and not is_pinned and (larger := provider.smallest_machine(int(needed))):
        yield from case.remedy(
            "ceiling", f"a larger server: {server.machine} → {larger.name}", case.rejudged(with_ceiling(larger.ceiling))
        )
        if needed > _MOST_WITHOUT_MEMORY * now.high:
            return
    if now.is_exact and now.origin is not Origin.DEFAULT and not now.operands and now.source:
        remedies = case.editing("ceiling", [Edit(now, int(needed))])
    else:
        summary = f"max_connections of at least {needed:,}"
        remedies = case.remedy("ceiling", summary, case.rejudged(with_ceiling(ranges.constant(needed))))
    for remedy in remedies:
        yield replace(remedy, cautions=(*remedy.cautions, "if the server has the memory"))


def raise_client_limit(case: Case, result: ProxyResult) -> Iterator[Remedy]:
    limit = result.proxy.client_limit
    clients = result.clients.low if case.is_partial else result.clients.high
    is_its_cap = any(leaf is limit for outlet in result.proxy.outlets if outlet.cap for leaf in outlet.cap.leaves())
    if limit and not is_its_cap and limit.low and not limit.operands and clients != INFINITE:
        processes = result.client_limit.low // limit.low
        if processes:
            yield from case.editing("client-limit", [Edit(limit, int(-(-clients // processes)))])
