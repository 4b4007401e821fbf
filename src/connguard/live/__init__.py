"""The budget checked against what is running. The clients' libraries are imported only when a flag asks for them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from connguard.budget import status_of
from connguard.files.tree import Tree
from connguard.live import tidying
from connguard.live.differences import differences, paired_clients
from connguard.live.history import History, compared
from connguard.live.measures import measured, target_named
from connguard.live.merging import Merge
from connguard.live.snapshot import Snapshot
from connguard.live.sources import Sources
from connguard.model.census import Census
from connguard.model.errors import UsageError
from connguard.model.facts import Database, Environment, Pooler, Workload
from connguard.model.findings import Finding, Kind
from connguard.model.fleet import Client, Fleet
from connguard.model.history import HighWater
from connguard.model.request import Request
from connguard.model.result import EnvironmentResult, Result, Status
from connguard.model.rules import Rule
from connguard.scan import Assembly, Facts, assemble, judge, read


class LiveResult(NamedTuple):
    result: Result
    censuses: list[Census]
    marks: list[HighWater]


def live_scan(tree: Tree, request: Request, sources: Sources) -> LiveResult:
    facts = read(tree, request)
    assembly = assemble(facts)
    before = _only_fleet(judge(assembly, with_remedies=False))
    fleet, new_ids = before, dict[str, str]()
    if sources.cluster or sources.account:
        assembly, fleet, new_ids = _overlaid(facts, before, _snapshot(sources, request))
    fleet, censuses = measured(fleet, sources.servers, sources.timeout)
    history = _history(sources, assembly, fleet, new_ids)
    findings = (*fleet.findings, *differences(before, fleet), *history.findings)
    heard = tuple(each for each in findings if not (each.kind is Kind.ADVICE and each.rule in fleet.muted))
    others = [each for each in assembly.fleets if each.name != before.name]
    result = judge(assembly._replace(fleets=[replace(fleet, findings=heard), *others]))
    environments = tuple(compared(_finished(each, before), history.marks) for each in result.environments)
    status = status_of(environments, result.scan_findings)
    return LiveResult(replace(result, status=status, environments=environments), censuses, history.marks)


def _history(sources: Sources, assembly: Assembly, fleet: Fleet, new_ids: Mapping[str, str]) -> History:
    history, progress = History(), assembly.facts.request.progress
    if sources.account and sources.days:
        from connguard.live.history.cloudwatch import read_cloudwatch

        progress("CloudWatch")
        facts = (fact for unit in assembly.facts.environments[0].units for fact in unit.facts)
        by_id = {new_ids.get(each.id, each.id): each for each in facts if isinstance(each, Database | Pooler)}
        history += read_cloudwatch(sources.account, by_id, fleet, sources.days, sources.timeout)
    if sources.prometheus:
        from connguard.live.history.prometheus import read_prometheus

        progress("Prometheus")
        chosen = {target_named(fleet, name, "--series").id: labels for name, labels in sources.prometheus.series}
        history += read_prometheus(sources.prometheus, chosen, fleet, sources.days, sources.timeout)
    return history


def _snapshot(sources: Sources, request: Request) -> Snapshot:
    snapshot = Snapshot()
    if sources.cluster:
        from connguard.live.kubernetes import read_cluster

        request.progress("the Kubernetes cluster")
        snapshot += read_cluster(sources.cluster, sources.timeout)
    if sources.account:
        from connguard.live.aws import read_account

        request.progress("the AWS account")
        snapshot += read_account(sources.account, sources.timeout)
    return snapshot


def _overlaid(facts: Facts, before: Fleet, snapshot: Snapshot) -> tuple[Assembly, Fleet, dict[str, str]]:
    """All fleets with the snapshot laid over one; that one; and the written ids that running servers have taken."""
    name = before.name
    written = next((each for each in facts.environments if each.name == name), Environment(name, ()))
    others = [each for each in facts.environments if each is not written]
    deployed = (fact for each in others if facts.request.environments for unit in each.units for fact in unit.facts)
    elsewhere = {fact.identity for fact in deployed if isinstance(fact, Workload) and fact.identity}
    merge = Merge(written, snapshot, {client.id: client for client in before.clients}, elsewhere)
    merged = merge.environment(facts.config.settings(written.configured_as, name))
    assembly = assemble(facts._replace(environments=[merged, *others]))
    fleet = next((each for each in assembly.fleets if each.name == name), before)
    fleet, new_ids = tidying.with_known_names(fleet, before, merge.confirmed)
    fleet = tidying.without_replaced_releases(fleet, merge.releases())
    return assembly, tidying.without_strangers(fleet, before), new_ids


def _finished(environment: EnvironmentResult, before: Fleet) -> EnvironmentResult:
    full = {finding.subject for finding in environment.findings if finding.rule is Rule.SERVER_FULL}
    unwritten = {client.name: client for client, twin in paired_clients(before, environment.fleet) if not twin}
    return replace(
        environment,
        servers=tuple(replace(s, status=Status.OVER) if s.server.id in full else s for s in environment.servers),
        proxies=tuple(replace(p, status=Status.OVER) if p.proxy.id in full else p for p in environment.proxies),
        findings=tuple(_closed_in_full(finding, unwritten) for finding in environment.findings),
    )


def _only_fleet(result: Result) -> Fleet:
    if result.environments[1:]:
        names = ", ".join(environment.name for environment in result.environments)
        raise UsageError(f"the files describe several environments. Say which one is live with --env: {names}.")
    return result.environments[0].fleet if result.environments else Fleet("default", (), {})


def _closed_in_full(finding: Finding, unwritten: dict[str, Client]) -> Finding:
    """A plain scan does not see these clients, and takes an entry for one only if it has a count and a pool."""
    closing = finding.closed_by
    if not (closing and closing.section == "workloads" and (client := unwritten.get(closing.name))):
        return finding
    count = str(client.instances.low) if client.instances.is_exact else "N"
    settings = {"instances": count, "pool": "N"} | dict(closing.settings)
    return replace(finding, closed_by=closing._replace(settings=tuple(settings.items())))
