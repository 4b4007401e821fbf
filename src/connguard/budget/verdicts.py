"""Whether each server, quota and proxy holds its load."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from connguard.budget.loads import Loads
from connguard.budget.slots import Held, Slots, across, budget_with, ceiling_needed, demand_on, slots_at_each_end
from connguard.model import ranges
from connguard.model.findings import Declaration, Finding, Kind, gap
from connguard.model.fleet import Acceptance, Proxy, Quota, Server
from connguard.model.names import key_of, title_of
from connguard.model.ranges import INFINITE, Range
from connguard.model.result import Demand, ProxyResult, ServerResult, Share, Status, worst
from connguard.model.rules import Rule
from connguard.model.source import Source

EATS_HEADROOM = "eats the headroom"
EXCEEDS_LIMIT = "exceeds the server's limit"


def within(demand: Range, limit: Range) -> Status:
    if limit.is_unlimited or demand.high <= limit.low:
        return Status.OK
    return Status.OVER if demand.is_unlimited or demand.low > limit.high else Status.INCOMPLETE


def is_past(demand: Range, limit: Range) -> bool:
    return within(demand, limit) is Status.OVER


def judge_server(
    server: Server, loads: Loads, visitors: Sequence[Share], today: date, findings: list[Finding]
) -> ServerResult:
    extra = [*visitors, *Share.of_others(server)]
    shares = [*loads.shares(server.id), *extra]
    steady, peak = loads.sums(shares)
    ends = slots_at_each_end(server)
    # A proxy that takes a share of the ceiling moves with it. The ends of an unknown ceiling would prove nothing.
    is_estimate = len(ends) > 1 and not server.max_connections.is_open
    moves = is_estimate and any(share.proxy and share.proxy.takes_a_share for share in shares)
    at_ends = [_at_end(end, server, loads, extra) if moves else (peak, loads.held(shares, server)) for end in ends]
    peaks, helds = zip(*at_ends, strict=True)
    demands = [demand_on(*each, server) for each in zip(peaks, helds, ends, strict=True)]
    status = _agreed(*zip(*demands, strict=True))
    budgets = [budget_with(held, end, server) for held, end in zip(helds, ends, strict=True)]
    slots = across([end._replace(budget=budget) for end, budget in zip(ends, budgets, strict=True)])
    held = ranges.one_of((each.within(end.usable) for each, end in zip(helds, ends, strict=True)), "held")
    verdict = ""
    if status is not Status.OK and server.accept:
        status, verdict = _with_acceptance(server.accept, server, status, peak, today, findings)
    if is_over_budget := status is Status.OVER:
        exceeds = _agreed(peaks, [end.usable for end in ends]) is Status.OVER
        verdict = EXCEEDS_LIMIT if exceeds else EATS_HEADROOM
        message = f"{title_of(server)} {verdict}: peak {peak}, budget {slots.budget}."
        findings.append(
            Finding(Kind.OVER, Rule.OVER_BUDGET, server.id, message, _largest_source(shares) or server.source)
        )
    quotas = [Demand(quota_peak(quota, server, loads, visitors), quota.limit) for quota in server.quotas]
    statuses = [status, *(_judge_quota(*each, server, findings) for each in zip(server.quotas, quotas, strict=True))]
    # What runs in the server's own pod, such as an exporter, is no sign that its clients were found.
    if server.expects_clients and all(_is_its_own(share, server) for share in shares):
        statuses.append(Status.INCOMPLETE)
        findings.append(_no_client(server))
    if _is_contested(server, shares, loads):
        statuses.append(Status.INCOMPLETE)
    figures = slots.admin, slots.usable, slots.budget, steady, peak
    result = ServerResult(server, worst(statuses), *figures, _largest_first(shares), verdict, (*demands, *quotas))
    return replace(result, is_over_budget=is_over_budget, held=held, needs=ceiling_needed(peak, held, server))


def judge_proxy(proxy: Proxy, loads: Loads, visitors: Sequence[Share], findings: list[Finding]) -> ProxyResult:
    shares = [*loads.shares(proxy.id), *visitors]
    steady, clients = loads.sums(shares)
    limit = ranges.constant(INFINITE, "client limit")
    if proxy.client_limit:
        # A rollout brings a sidecar with each pod, but a pooler's own extra pods cannot be counted on.
        pods = loads.at_peak(proxy.instances, proxy.instances + proxy.surge) if proxy.is_sidecar else proxy.instances
        limit = pods * proxy.client_limit
    server = ranges.total(loads.at_peak(*loads.through(proxy, position)) for position in range(len(proxy.outlets)))
    is_unread = any(each.kind is Kind.GAP and each.subject == proxy.id for each in loads.fleet.findings)
    status = worst((within(clients, limit), Status.INCOMPLETE if is_unread else Status.OK))
    if status is Status.OVER:
        message = f"{proxy.name} would refuse clients: peak {clients}, client limit {limit}."
        findings.append(Finding(Kind.OVER, Rule.POOLER_CLIENT_LIMIT, proxy.id, message, _largest_source(shares)))
    return ProxyResult(proxy, status, clients, limit, server, _largest_first(shares), steady=steady)


def quota_peak(quota: Quota, server: Server, loads: Loads, visitors: Sequence[Share]) -> Range:
    return quota_sums(quota, server, loads, visitors)[1]


def quota_sums(quota: Quota, server: Server, loads: Loads, visitors: Sequence[Share]) -> tuple[Range, ...]:
    """Steady and peak. Of `visitors`, only the loads of other environments can count."""
    fleet = loads.around(server.id)
    sure, unsure = ([each for each in visitors if (quota.key, is_sure) in each.quotas] for is_sure in (True, False))

    def sums_of(ids: frozenset[str], *others: Share) -> tuple[Range, Range]:
        own = Loads(replace(fleet, clients=tuple(each for each in fleet.clients if each.id in ids)), idle_proxies=False)
        return own.sums([*own.shares(server.id), *others])

    certain = sums_of(quota.clients, *sure)
    if not (quota.doubtful or unsure):
        return certain
    pairs = zip(certain, sums_of(quota.clients | quota.doubtful, *sure, *unsure), strict=True)
    return tuple(ranges.one_of(pair, "by who logs in this way") for pair in pairs)


def _is_its_own(share: Share, server: Server) -> bool:
    return share.client is not None and (share.id, share.client.source) == (server.id, server.source)


def _is_contested(server: Server, shares: Sequence[Share], loads: Loads) -> bool:
    """Whether its verdict rests on a declaration that the files contradict."""
    stale = {each.subject.rpartition("/")[0] for each in loads.fleet.findings if each.rule == Rule.STALE_DECLARATION}
    return server.id in stale or any(share.id in stale for share in shares)


def _at_end(end: Slots, server: Server, loads: Loads, extra: Sequence[Share]) -> tuple[Range, Held]:
    pinned = Loads(loads.around(server.id), {server.id: end.ceiling})
    shares = [*pinned.shares(server.id), *extra]
    return pinned.sums(shares)[1], pinned.held(shares, server)


def _agreed(peaks: Sequence[Range], limits: Sequence[Range]) -> Status:
    # The top end of an unknown ceiling is infinite, but no server holds an unlimited demand.
    verdicts = {
        Status.OVER if peak.is_unlimited else within(peak, limit) for peak, limit in zip(peaks, limits, strict=True)
    }
    return verdicts.pop() if len(verdicts) == 1 else Status.INCOMPLETE


def _with_acceptance(
    accept: Acceptance, server: Server, status: Status, peak: Range, today: date, findings: list[Finding]
) -> tuple[Status, str]:
    if accept.until and today > accept.until:
        message = f"The accepted peak of {accept.peak} for {title_of(server)} expired on {accept.until}."
        findings.append(Finding(Kind.NOTE, Rule.ACCEPTANCE_EXPIRED, server.id, message, accept.peak.source))
        return status, ""
    accepted = within(peak, accept.peak)
    if accepted is not Status.OK:
        return status if accepted is Status.OVER else Status.INCOMPLETE, ""
    until = f" until {accept.until}" if accept.until else ""
    return Status.OK, f"accepted up to {accept.peak}{until}: {accept.reason}"


def _judge_quota(quota: Quota, demand: Demand, server: Server, findings: list[Finding]) -> Status:
    peak = demand.peak
    status = within(peak, quota.limit)
    if quota.kind and status is not Status.OK:
        findings.append(_login_limit(quota, peak, status, server))
    elif status is Status.OVER:
        message = f"Quota {quota.name} of {title_of(server)} is exceeded: peak {peak}, limit {quota.limit}."
        findings.append(
            Finding(Kind.OVER, Rule.QUOTA_EXCEEDED, f"{server.id}/{quota.name}", message, quota.limit.source)
        )
    return status


def _login_limit(quota: Quota, peak: Range, status: Status, server: Server) -> Finding:
    subject, source = f"{server.id}/{quota.kind}/{quota.name}", quota.limit.source
    allows = f"The {quota.kind} {quota.name} of {title_of(server)} allows {quota.limit} connections"
    if status is Status.OVER:
        return Finding(Kind.OVER, Rule.LOGIN_LIMIT, subject, f"{allows}, and its peak is {peak}.", source)
    limit = quota.limit.low if quota.limit.is_exact else "N"
    answer = f"{{{json.dumps(quota.name)}: {{workloads: [<name>], limit: {limit}}}}}"
    closing = Declaration("databases", key_of(server), (("quotas", answer),))
    message = f"{allows}, and its peak is {peak}. Say which workloads use it."
    return Finding(Kind.QUESTION, Rule.LOGIN_LIMIT, subject, message, source, closing)


def _no_client(server: Server) -> Finding:
    message = f"No client of {title_of(server)} was found. Link its clients, list them under others, or ignore it."
    closing = Declaration("databases", key_of(server), (("others", "{<name>: N}"),))
    return gap(Rule.NO_CLIENT, server.id, message, server.source, closing)


def _largest_first(shares: Sequence[Share]) -> tuple[Share, ...]:
    def size(share: Share) -> tuple[object, ...]:
        own = share.alone or share.peak
        return -own.low, -own.high, -share.peak.low, -share.peak.high, share.name, share.id

    return tuple(sorted(shares, key=size))


def _largest_source(shares: Sequence[Share]) -> Source | None:
    return next((share.source for share in _largest_first(shares) if share.source), None)
