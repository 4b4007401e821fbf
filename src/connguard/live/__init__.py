"""The budget checked against what is running. The clients' libraries are imported only when a flag asks for them."""

from dataclasses import replace

from connguard import config
from connguard.files.tree import Tree
from connguard.live import unwritten_workloads
from connguard.live.differences import differences, paired_clients
from connguard.live.measures import FULL, measured
from connguard.live.merging import Merge
from connguard.live.snapshot import Snapshot
from connguard.live.sources import Sources
from connguard.model.address import Address
from connguard.model.census import Census
from connguard.model.errors import UsageError
from connguard.model.facts import Environment, Workload
from connguard.model.findings import Finding, Kind
from connguard.model.fleet import Client, Fleet
from connguard.model.request import Request
from connguard.model.result import EnvironmentResult, Result, Status
from connguard.scan import scan
from connguard.units import read_environments


class LiveScan:
    """Scans the files when it is made, and contacts the sources when `request` is scanned."""

    def __init__(self, tree: Tree, request: Request, sources: Sources) -> None:
        self._tree, self._plain, self._sources = tree, request, sources
        self._before = _only_fleet(scan(tree, replace(request, with_remedies=False)))
        self._merge: Merge | None = None
        self.censuses: list[Census] = []
        self.request = replace(request, revise_facts=self._revise_facts, revise_fleets=self._revise_fleets)

    def result(self) -> Result:
        result = scan(self._tree, self.request)
        return replace(result, environments=tuple(map(self._finished, result.environments)))

    def _revise_facts(self, environments: list[Environment]) -> list[Environment]:
        environments = self._plain.revise_facts(environments)
        if not (self._sources.cluster or self._sources.account):
            return environments
        name = self._before.name
        written = next((each for each in environments if each.name == name), Environment(name, ()))
        settings = config.load(self._tree, self._plain.paths, self._plain.config)
        clients = {client.id: client for client in self._before.clients}
        self._merge = Merge(written, self._snapshot(), clients, self._deployed_elsewhere(settings))
        merged = self._merge.environment(settings.settings(written.configured_as, name))
        return [merged, *(each for each in environments if each is not written)]

    def _snapshot(self) -> Snapshot:
        sources, snapshot = self._sources, Snapshot()
        if sources.cluster:
            from connguard.live.kubernetes import read_cluster

            self._plain.progress("the Kubernetes cluster")
            snapshot += read_cluster(sources.cluster, sources.timeout)
        if sources.account:
            from connguard.live.aws import read_account

            self._plain.progress("the AWS account")
            snapshot += read_account(sources.account, sources.timeout)
        return snapshot

    def _deployed_elsewhere(self, settings: config.Config) -> set[Address]:
        if not self._plain.environments:
            return set()
        environments, _ = read_environments(self._tree, settings, replace(self._plain, environments=()))
        units = (unit for each in environments if each.name != self._before.name for unit in each.units)
        return {fact.identity for unit in units for fact in unit.facts if isinstance(fact, Workload) and fact.identity}

    def _revise_fleets(self, fleets: list[Fleet]) -> list[Fleet]:
        before = self._before
        fleet = next((each for each in fleets if each.name == before.name), before)
        others = [each for each in fleets if each is not fleet]
        if self._merge:
            fleet = unwritten_workloads.with_known_names(fleet, before, self._merge.confirmed)
            fleet = unwritten_workloads.without_replaced_releases(fleet, self._merge.releases())
            fleet = unwritten_workloads.without_strangers(fleet, before)
        fleet, self.censuses = measured(fleet, self._sources.servers, self._sources.timeout)
        findings = (*fleet.findings, *differences(before, fleet))
        heard = tuple(each for each in findings if not (each.kind is Kind.ADVICE and each.rule in fleet.muted))
        return self._plain.revise_fleets([replace(fleet, findings=heard), *others])

    def _finished(self, environment: EnvironmentResult) -> EnvironmentResult:
        full = {finding.subject for finding in environment.findings if finding.rule == FULL}
        unwritten = {
            client.name: client for client, twin in paired_clients(self._before, environment.fleet) if not twin
        }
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
