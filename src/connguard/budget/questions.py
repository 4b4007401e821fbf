"""What has to be known before the open verdicts can be given."""

import json
from collections.abc import Iterator, Sequence

from connguard.budget.verdicts import within
from connguard.model.findings import Declaration, Finding, Kind, distinct
from connguard.model.fleet import Client, Connection, Proxy, Server
from connguard.model.names import key_of, title_of
from connguard.model.ranges import Range, Role
from connguard.model.result import ProxyResult, ServerResult, Share, Status
from connguard.model.rules import Rule
from connguard.model.source import Origin


def ask(servers: Sequence[ServerResult], proxies: Sequence[ProxyResult], gaps: Sequence[Finding]) -> list[Finding]:
    """Nothing is asked that the line closing one of `gaps` would answer too."""
    found: list[Finding] = []
    unsettled = [server for server in servers if server.status is not Status.OK]
    idle = [title_of(each.proxy) for each in proxies if not each.shares]
    idle += (title_of(each.server) for each in servers if each.server.expects_clients and not each.shares)
    for result in unsettled:
        if result.shares and result.status is Status.INCOMPLETE and _ceiling_matters(result):
            found.append(_ceiling(result.server, idle))
    crowded = [proxy for proxy in proxies if proxy.status is not Status.OK]
    found += (
        _pooler(result.proxy, "client_connections", result.client_limit)
        for result in crowded
        if not result.client_limit.is_exact
    )
    shares = [share for result in unsettled for share in result.shares] + [s for proxy in crowded for s in proxy.shares]
    for share in shares_behind(shares, proxies, only_inexact=True):
        if share.client and share.connection and share.client.instances.high:
            found += _client(share.client, share.connection)
        elif share.proxy:
            found += _proxy(share.proxy, share.peak)
    peaks = (result.peak for result in unsettled if not result.peak.is_exact)
    found += (_place(leaf) for peak in peaks for leaf in peak.leaves() if leaf.role is Role.PLACE)
    covered = {key for gap in gaps for key in _keys(gap)}
    return distinct(question for question in found if not _keys(question) <= covered)


def _ceiling_matters(result: ServerResult) -> bool:
    """An estimate is good enough while the peak stands the same against both its ends."""
    ceiling = result.server.max_connections
    return ceiling.is_open or (not ceiling.is_exact and len({within(*end) for end in result.demands[:2]}) > 1)


def _keys(finding: Finding) -> set[tuple[str, str, str]]:
    closing = finding.closed_by
    return {(closing.section, closing.name, key) for key, _ in closing.settings} if closing else set()


def shares_behind(
    shares: Sequence[Share], proxies: Sequence[ProxyResult], only_inexact: bool = False
) -> Iterator[Share]:
    """These shares, and those of the proxies among them. Another environment answers for its own."""
    unvisited = {result.proxy.id: result.shares for result in proxies}
    pending = list(reversed(shares))
    while pending:
        share = pending.pop()
        if not share.environment:
            yield share
            if share.proxy and not (only_inexact and share.peak.is_exact):
                pending += reversed(unvisited.pop(share.id, ()))


def _doubt(figure: Range) -> Range:
    """The operand that keeps a figure from being exact."""
    return next((leaf for leaf in figure.leaves() if not leaf.is_exact and leaf.role is not Role.PLACE), figure)


def ceiling_declaration(server: Server, ceiling: str) -> Declaration:
    match = [("match", json.dumps(server.match, ensure_ascii=False))] if server.match else []
    return Declaration("databases", key_of(server), (("max_connections", ceiling), *match))


def _ceiling(server: Server, idle: Sequence[str]) -> Finding:
    """`idle` were found without a client, so a host or secret that leads nowhere may lead to one of them."""
    ceiling = server.max_connections
    known = "is not known" if ceiling.is_open else f"is {ceiling}, too wide to judge"
    note = f" ({why})" if (why := ceiling.note or _doubt(ceiling).note) else ""
    message = f"{title_of(server)}: max_connections {known}{note}."
    if server.match and idle:
        message += f" If it is really {idle[0]}, which has no client, give that the `match` instead."
    closing = ceiling_declaration(server, "N")
    return Finding(
        Kind.QUESTION, Rule.UNKNOWN_CEILING, server.id, message, server.source, closing, likely=_likely(ceiling)
    )


def _place(doubt: Range) -> Finding:
    closing = Declaration("", "", ((doubt.label, "<name>"),))
    return Finding(Kind.QUESTION, Rule.UNKNOWN_INSTANCES, doubt.label, f"{doubt.note.capitalize()}.", None, closing)


def _likely(figure: Range) -> str:
    """The low end, where that is an estimate or a library's default."""
    return str(figure.low) if figure.low > 1 else ""


def _client(client: Client, connection: Connection) -> Iterator[Finding]:
    if client.instances.is_open and connection.pool.is_open and client.instances.note == connection.pool.note != "":
        yield _about(client, Rule.UNKNOWN_INSTANCES, "its size", client.instances, "instances", "pool", "processes")
    else:
        yield from _sizes(client, connection)
    if len(connection.link.targets) > 1:
        closing = Declaration("workloads", key_of(client), (("database", "<name>"),))
        message = f"{title_of(client)}: {connection.link.why}."
        yield Finding(Kind.QUESTION, Rule.UNKNOWN_DATABASE, client.id, message, client.source, closing)


def _sizes(client: Client, connection: Connection) -> Iterator[Finding]:
    if not client.instances.is_exact and not _depends_only_on_place(client.instances):
        yield _about(client, Rule.UNKNOWN_INSTANCES, "the instance count", client.instances, "instances")
    elif not client.surge.is_exact:
        yield _about(client, Rule.UNKNOWN_ROLLOUT, "what a rollout adds", client.surge, "peak_instances")
    if not connection.processes.is_exact:
        yield _about(client, Rule.UNKNOWN_PROCESSES, "the process count", connection.processes, "processes")
    if not connection.pool.is_exact or (connection.processes.is_exact and not connection.per_instance.is_exact):
        yield _pool(client, connection)


def _depends_only_on_place(figure: Range) -> bool:
    return {leaf.role for leaf in figure.leaves() if not leaf.is_exact} == {Role.PLACE}


def _pool(client: Client, connection: Connection) -> Finding:
    unseen = connection.processes.origin is Origin.ASSUMED and not client.code and not client.is_function
    keys = ("pool", "processes") if unseen else ("pool",)
    figure = connection.per_instance if connection.pool.is_exact else connection.pool
    finding = _about(client, Rule.UNKNOWN_POOL, "the pool size", figure, *keys)
    opened = connection.per_instance
    if figure is not opened and not opened.is_open and opened.ends != (connection.processes * figure).ends:
        finding.message += f" With its other connections, one instance opens {opened}."
    if client.code_candidates:
        finding.message += f" Its source could be {' or '.join(client.code_candidates)}."
        finding.closed_by = Declaration("workloads", key_of(client), (("source", "<folder>"),))
    return finding


def _about(client: Client, rule: Rule, what: str, figure: Range, *keys: str) -> Finding:
    doubt = _doubt(figure)
    closing = Declaration("workloads", key_of(client), tuple((key, client.pointers.get(key, "N")) for key in keys))
    if doubt.role is Role.CLUSTER:
        closing = Declaration("", "", ((doubt.label, "N"),))
    message = f"{title_of(client)}: {what} is {_as_far_as_known(figure)}."
    source, likely = doubt.source or client.source, _likely(figure) if closing.name else ""
    return Finding(Kind.QUESTION, rule, client.id, message, source, closing, likely=likely)


def _as_far_as_known(figure: Range) -> str:
    note = _doubt(figure).note
    return f"{'not known' if figure.is_open else figure}" + (f" ({note})" if note else "")


def _proxy(proxy: Proxy, load: Range) -> Iterator[Finding]:
    if not proxy.instances.is_exact and not proxy.is_sidecar:
        yield _pooler(proxy, "instances", proxy.instances)
    for outlet in proxy.outlets:
        if not (cap := outlet.cap or outlet.share or load).is_exact:
            yield _pooler(proxy, "server_connections", cap)
        if len(outlet.link.targets) > 1:
            closing = Declaration("poolers", key_of(proxy), (("database", "<name>"),))
            message = f"{title_of(proxy)}: {outlet.link.why}."
            yield Finding(Kind.QUESTION, Rule.UNKNOWN_DATABASE, proxy.id, message, proxy.source, closing)


def _pooler(proxy: Proxy, key: str, figure: Range) -> Finding:
    doubt = _doubt(figure)
    message = f"{title_of(proxy)}: the number of {key.replace('_', ' ')} is {_as_far_as_known(figure)}."
    closing = Declaration("poolers", key_of(proxy), ((key, "N"),))
    return Finding(
        Kind.QUESTION, Rule.UNKNOWN_POOLER_SIZE, f"{proxy.id}/{key}", message, doubt.source or proxy.source, closing
    )
