"""Servers, poolers and quotas in one shape."""

from collections.abc import Iterator

from connguard.budget.loads import Loads
from connguard.budget.verdicts import EATS_HEADROOM, EXCEEDS_LIMIT, quota_peak, within
from connguard.model.change import Load
from connguard.model.names import title_of
from connguard.model.result import EnvironmentResult, ProxyResult, ServerResult, Status


def loads_of(env: EnvironmentResult) -> list[Load]:
    return [
        *(_server_load(env, judged) for judged in env.servers),
        *(_proxy_load(env, judged) for judged in env.proxies),
        *(load for judged in env.servers for load in _quota_loads(env, judged)),
    ]


def _server_load(env: EnvironmentResult, judged: ServerResult) -> Load:
    server = judged.server
    return Load(
        "database",
        server.id,
        title_of(server),
        env.name,
        server.source,
        _own_status(judged),
        peak=judged.peak,
        budget=judged.budget,
        limit=judged.usable,
        shares=judged.shares,
        target=server.id,
        database=judged,
    )


def _proxy_load(env: EnvironmentResult, judged: ProxyResult) -> Load:
    proxy, limit = judged.proxy, judged.client_limit
    return Load(
        "pooler",
        proxy.id,
        f"pooler {proxy.name}",
        env.name,
        proxy.source,
        judged.status,
        peak=judged.clients,
        budget=limit,
        limit=limit,
        shares=judged.shares,
        target=proxy.id,
    )


def _own_status(judged: ServerResult) -> Status:
    """Without its quotas, each of which is a load with a debt of its own."""
    if not judged.server.quotas or judged.verdict in (EATS_HEADROOM, EXCEEDS_LIMIT):
        return judged.status
    fits = judged.verdict or within(judged.peak, judged.budget) is Status.OK  # any other verdict is an acceptance
    return Status.OK if fits else Status.INCOMPLETE


def _quota_loads(env: EnvironmentResult, judged: ServerResult) -> Iterator[Load]:
    server = judged.server
    for quota in server.quotas:
        nearby = (share for shares in (judged.shares, *(proxy.shares for proxy in env.proxies)) for share in shares)
        members = quota.clients | quota.doubtful
        shares = tuple(share for share in nearby if share.id in members and not share.environment)
        shares += tuple(share for share in judged.shares if quota.key in dict(share.quotas))
        peak, limit = quota_peak(quota, server, Loads(env.fleet), judged.shares), quota.limit
        id = "/".join(filter(None, (server.id, quota.kind, quota.name)))
        names = id, f"{quota.kind or 'quota'} {quota.name} of {title_of(server)}"
        yield Load("quota", *names, env.name, limit.source, within(peak, limit), peak, limit, limit, shares, server.id)
