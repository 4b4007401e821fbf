"""Things worth changing that do not decide the verdict."""

from collections.abc import Iterator, Sequence

from connguard.model.findings import Finding, Kind
from connguard.model.fleet import Client, Fleet, Proxy, Server
from connguard.model.result import ProxyResult
from connguard.model.rules import Rule
from connguard.model.source import Origin, Source

LARGE_DEFAULT_CAP = 100  # instances
LARGEST_FUNCTION_POOL = 2
LONG_WAIT = 120  # seconds


def advise(fleet: Fleet, proxies: Sequence[ProxyResult]) -> Iterator[Finding]:
    for client in fleet.clients:
        if client.connections and client.instances.high:
            yield from _for_client(client, fleet)
    for result in proxies:
        yield from _for_proxy(result)
    for server in fleet.servers.values():
        yield from _for_server(server, fleet)


def _tip(rule: Rule, subject: Client | Proxy | Server, advice: str, source: Source | None = None) -> Finding:
    return Finding(Kind.ADVICE, rule, subject.id, f"{subject.name}: {advice}.", source or subject.source)


def _for_client(client: Client, fleet: Fleet) -> Iterator[Finding]:
    if client.shares_limit or (client.instances.origin is Origin.DEFAULT and client.instances.low >= LARGE_DEFAULT_CAP):
        yield _tip(Rule.NO_INSTANCE_CAP, client, "no instance cap of its own")
    main = client.connections[0]
    if client.is_function and main.pool.is_exact and main.pool.low > LARGEST_FUNCTION_POOL:
        yield _tip(Rule.LARGE_FUNCTION_POOL, client, "a large pool for one request at a time", main.pool.source)
    if main.threads and main.pool.high < main.threads.low:
        yield _tip(Rule.POOL_BELOW_THREADS, client, "fewer pooled connections than threads", main.pool.source)
    migrating = (target for each in client.connections if each.migrates for target in each.link.targets)
    if any(each.mode == "transaction" and not each.traits.pins for each in map(fleet.proxies.get, migrating) if each):
        yield _tip(Rule.MIGRATION_THROUGH_POOLER, client, "migrations go through a transaction pooler")


def _for_proxy(result: ProxyResult) -> Iterator[Finding]:
    proxy = result.proxy
    if proxy.is_sidecar:
        yield _tip(Rule.SIDECAR_POOLER, proxy, "a sidecar pooler grows with every pod")
    if proxy.mode == "session" and result.clients.low > result.server.high:
        yield _tip(Rule.SESSION_POOLER_QUEUE, proxy, "more clients than server slots in session mode")
    if proxy.wait_seconds and proxy.wait_seconds.low >= LONG_WAIT:
        yield _tip(Rule.LONG_POOLER_WAIT, proxy, "clients queue for two minutes or more", proxy.wait_seconds.source)


def _for_server(server: Server, fleet: Fleet) -> Iterator[Finding]:
    shares = [
        outlet.share
        for proxy in fleet.proxies.values()
        for outlet in proxy.outlets
        if outlet.share and server.id in outlet.link.targets
    ]
    if sum(share.low for share in shares) >= 100:
        yield _tip(Rule.PROXY_TAKES_ALL, server, "proxies may take every connection", shares[0].source)
    primary = fleet.servers.get(server.primary or "")
    if (
        primary
        and "postgres" in (server.engine or primary.engine or "")
        and server.max_connections.high < primary.max_connections.low
    ):
        advice = "a standby cannot start with a lower max_connections than its primary"
        yield _tip(Rule.STANDBY_BELOW_PRIMARY, server, advice, server.max_connections.source)
