"""Poolers with their clients known, their far side linked and the config applied."""

from collections.abc import Iterator, Mapping

from connguard.assemble.databases import percentage
from connguard.assemble.linking import Caller, Linker
from connguard.capacity.ceilings import pooler_clients
from connguard.model import ranges
from connguard.model.containers import Endpoint
from connguard.model.facts import Pooler, Route
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.fleet import Link, Outlet, Proxy, reached_from
from connguard.model.ranges import Range
from connguard.model.rules import Rule


def link_poolers(linker: Linker, callers: Mapping[str, Caller]) -> dict[str, Proxy]:
    """`callers` has the pod of each pooler that runs in one."""
    links: dict[str, list[Link]] = {}
    poolers = linker.targets.poolers
    # Linking one can bring in another, and a cap depends on the logins of every pooler in front of it.
    while pending := [each for each in poolers.values() if each.id not in links and not each.passes_through]:
        for pooler in pending:
            links[pooler.id] = _links(pooler, linker, callers.get(pooler.id, Caller(pooler.namespace)))
    return {id: _proxy(poolers[id], links[id], linker) for id in sorted(links)}


def circles(proxies: Mapping[str, Proxy]) -> Iterator[Finding]:
    for proxy in (proxy for proxy in proxies.values() if proxy.id in reached_from(proxy.targets, proxies)):
        message = f"{proxy.name} leads back to itself, so its connections reach no database. Say which one it uses."
        closing = Declaration("poolers", proxy.name, (("database", "<name>"),))
        yield gap(Rule.UNKNOWN_DATABASE, proxy.id, message, proxy.source, closing)


def _routes(pooler: Pooler, linker: Linker) -> list[tuple[int, Route]]:
    """Each with the position by which clients reach it. A declared database stands for the further servers too."""
    own = list(enumerate(pooler.routes or (Route(Endpoint(source=pooler.source)),)))
    if linker.targets.entries[pooler.id].child("database").present:
        return own
    return [*own, *((position, further) for position, route in own for further in route.further)]


def _links(pooler: Pooler, linker: Linker, caller: Caller) -> list[Link]:
    declared = linker.targets.entries[pooler.id].child("database").spelling()
    caller = caller._replace(beside=tuple(each for each in caller.beside if each.id != pooler.id))
    return [
        linker.to_names([declared], route.endpoint) if declared else linker.link(route.endpoint, caller)
        for _, route in _routes(pooler, linker)
    ]


def _plan_limit(pooler: Pooler, link: Link, linker: Linker) -> Range | None:
    """A provider's own pooler may take its client limit from the plan that the config names for the server."""
    plan = linker.targets.entries[link.targets[0]].child("instance_class")
    is_open = pooler.client_limit and not pooler.client_limit.is_exact
    return pooler_clients(plan.spelling(), plan.source) if is_open and plan.present else None


def _proxy(pooler: Pooler, links: list[Link], linker: Linker) -> Proxy:
    entry = linker.targets.entries[pooler.id]

    def declared(key: str, found: Range | None) -> Range | None:
        return settled(entry.child(key).count(key), found) if entry.child(key).present else found

    def settled(figure: Range, found: Range | None) -> Range:
        if found and pooler.id not in linker.targets.declared_only:
            return linker.targets.pooler_section.settle(pooler, entry, figure, found)
        return figure

    outlets: list[Outlet] = []
    for (position, route), link in zip(_routes(pooler, linker), links, strict=True):
        logins, follows = list(linker.logins[pooler.id, position]), position if position < len(outlets) else None
        cap, kept = (figure(logins) if figure else None for figure in (route.cap, route.kept))
        if (written := entry.child("server_connections")).spelling().endswith("%"):
            share = percentage(written, "server_connections")
            outlets.append(Outlet(link, None, settled(share, route.share), follows=follows))
        else:
            cap = declared("server_connections", cap)
            if kept and cap and written.present:
                kept = ranges.smallest((kept, cap))
            outlet = Outlet(link, cap, None if cap else route.share, kept if kept and kept.high else None, follows)
            _add(outlet, outlets, linker)
    instances = declared("instances", pooler.instances) or pooler.instances
    peak = declared("peak_instances", None)
    return Proxy(
        pooler.id,
        pooler.name,
        pooler.source,
        tuple(outlets),
        instances,
        ranges.less(peak, instances) if peak else pooler.surge(instances),
        declared("client_connections", _plan_limit(pooler, links[0], linker) or pooler.client_limit),
        mode=entry.child("mode").spelling() or pooler.mode,
        wait_seconds=pooler.wait_seconds,
        shared_as=frozenset(f"pooler:{host}" for host in linker.targets.public_hosts[pooler.id]),
        traits=pooler.traits,
    )


def _add(outlet: Outlet, outlets: list[Outlet], linker: Linker) -> None:
    """A primary and its replicas are other machines, also where one declared database stands for them all."""
    first = None if outlet.follows is None else outlets[outlet.follows]
    stand_in = linker.targets.catch_all()
    if first and first.cap and outlet.cap and stand_in and first.link.targets == outlet.link.targets == (stand_in.id,):
        first.cap = ranges.largest((outlet.cap, first.cap))
    else:
        outlets.append(outlet)
