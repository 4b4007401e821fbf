"""Fleets to a Result. Pure: no files, and no platform names."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from connguard.budget import advice, hazards, questions
from connguard.budget.assumptions import assumptions
from connguard.budget.loads import Loads
from connguard.budget.rungs import at_rest, with_rungs
from connguard.budget.sharing import unknown_sharing, visiting_shares
from connguard.budget.verdicts import judge_proxy, judge_server
from connguard.model.findings import Declaration, Finding, Kind, gap
from connguard.model.fleet import Fleet
from connguard.model.result import EnvironmentResult, Result, Share, Status, worst
from connguard.model.rules import Rule

_Visitors = dict[str, list[Share]]

_STATUS_OF = {Kind.OVER: Status.OVER, Kind.GAP: Status.INCOMPLETE}


def judge(fleets: Sequence[Fleet], findings: Sequence[Finding], today: date) -> Result:
    """`findings` are those that belong to no environment."""
    loads = [Loads(fleet) for fleet in fleets]
    resting = [Loads(at_rest(fleet)) for fleet in fleets]
    each = zip(loads, visiting_shares(loads), resting, visiting_shares(resting), strict=True)
    environments = tuple(_judge_environment(*parts, today) for parts in each)
    if not any(env.servers or any(client.connections for client in env.fleet.clients) for env in environments):
        findings = (*findings, _nothing_found(sum(len(fleet.clients) for fleet in fleets)))
    return Result(status_of(environments, findings), environments, tuple(findings))


def status_of(environments: Sequence[EnvironmentResult], findings: Sequence[Finding]) -> Status:
    return worst([*(env.status for env in environments), *_statuses(findings)])


def _statuses(findings: Sequence[Finding]) -> list[Status]:
    return [_STATUS_OF.get(finding.kind, Status.OK) for finding in findings]


def _judge_environment(
    loads: Loads, visitors: _Visitors, resting: Loads, resting_visitors: _Visitors, today: date
) -> EnvironmentResult:
    fleet = loads.fleet
    findings = list(fleet.findings)
    servers = tuple(
        judge_server(server, loads, visitors.get(server.id, []), today, findings)
        for server in fleet.servers.values()
        if not server.ignored
    )
    proxies = tuple(judge_proxy(proxy, loads, visitors.get(proxy.id, []), findings) for proxy in fleet.proxies.values())
    servers = tuple(with_rungs(each, loads, resting, resting_visitors) for each in servers)
    proxies = tuple(with_rungs(each, loads, resting, resting_visitors) for each in proxies)
    findings += questions.ask(servers, proxies, fleet.findings)
    findings += unknown_sharing(servers)
    findings += hazards.findings_of(fleet, proxies)
    findings += assumptions(servers, proxies)
    findings += (tip for tip in advice.advise(fleet, proxies) if tip.rule not in fleet.muted)
    status = worst([*(server.status for server in servers), *(proxy.status for proxy in proxies), *_statuses(findings)])
    placed = tuple(replace(finding, environment=fleet.name) for finding in findings)
    return EnvironmentResult(fleet, status, servers, proxies, placed)


def _nothing_found(workloads: int) -> Finding:
    if not workloads:
        return gap(
            Rule.NOTHING_FOUND, "scan", "No workload was found. Scan the folder that holds the deployment files."
        )
    message = "No workload shows a sign of using a SQL database. Say which ones do."
    settings = (("database", "<database>"), ("pool", "N"))
    return gap(Rule.NOTHING_FOUND, "scan", message, closed_by=Declaration("workloads", "<name>", settings))
