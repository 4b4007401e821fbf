"""One environment on its way from facts to a fleet."""

from collections.abc import Collection
from dataclasses import replace
from functools import reduce

from connguard.assemble.clients import Clients
from connguard.assemble.databases import percentage
from connguard.assemble.inventory import Inventory
from connguard.assemble.linking import Caller, Linker
from connguard.assemble.misnamed import find_misnamed
from connguard.assemble.pods import open_pod
from connguard.assemble.poolers import link_poolers
from connguard.assemble.references import References
from connguard.assemble.scaling import Scaling
from connguard.assemble.targets import Targets
from connguard.assemble.trails import Trails
from connguard.clients.usage import UsageReader
from connguard.config import Config, texts
from connguard.model.facts import Environment
from connguard.model.findings import Finding, Kind
from connguard.model.fleet import Fleet, Proxy
from connguard.model.names import names_of, qualifiers
from connguard.model.ranges import Range
from connguard.model.values import merged


class Draft:
    """Its steps are apart because each needs to know what the one before found in every environment."""

    def __init__(self, environment: Environment, config: Config) -> None:
        self.environment, self._config = environment, config
        self._layers = [*config.layers(environment.configured_as, environment.name), environment.overrides]
        self.settings = reduce(merged, self._layers)
        self._inventory = inventory = Inventory(environment)
        self._references = References(inventory)
        self._scaling = Scaling(inventory, self._references, self.settings)
        self._pods = [
            open_pod(workload, inventory, self._references, self._scaling) for workload in inventory.workloads
        ]

    def discovered_names(self) -> set[str]:
        names = [*map(names_of, self._inventory.databases), *map(names_of, self._inventory.poolers)]
        return {name for spellings in names for name in spellings}

    def link_clients(self, reader: UsageReader, discovered: Collection[str], ceiling: int | None) -> None:
        inventory = self._inventory
        self._trails = Trails(inventory, self._references)
        self.targets = Targets(inventory, self._trails, self._layers, discovered, ceiling)
        self._linker = Linker(self.targets, self._trails)
        self.maker = Clients(self._config, self._layers, reader, self._linker, inventory.findings)
        self.clients = [self.maker.of_pod(pod) for pod in self._pods]
        doubted = [
            pod.workload
            for pod, client in zip(self._pods, self.clients, strict=True)
            if client.connections and not self.maker.section.entry_for(client).child("instances").present
        ]
        inventory.findings += self._scaling.strays(doubted)
        self.clients += [self.maker.of_unread(unread, inventory.unit_of[unread.id]) for unread in inventory.unread]

    def fleet(self) -> Fleet:
        findings = self._inventory.findings
        clients = tuple(sorted(self.clients, key=lambda client: client.id))
        proxies = self._proxies(findings)
        findings += find_misnamed(self.targets, self.maker.section)
        servers = self.targets.servers(clients, findings)
        for named in (clients, servers.values(), proxies.values()):
            namesakes = qualifiers(named)
            for each in named if namesakes else ():
                each.qualifier = namesakes.get(each.id, "")
        muted = frozenset(texts(self.settings.child("mute")))
        kept = {(each.rule, each.subject): each for each in findings if not self._is_settled(each, muted)}
        units = tuple(sorted(unit.label for unit in self.environment.units))
        return Fleet(
            self.environment.name, clients, servers, proxies, self._rollouts(), tuple(kept.values()), units, muted
        )

    def _proxies(self, findings: list[Finding]) -> dict[str, Proxy]:
        homes = {listener.id: pod for pod in self._pods for listener in pod.listeners}
        callers = {id: Caller(pod.workload.namespace, pod.unit, tuple(pod.listeners)) for id, pod in homes.items()}
        by_id = {client.id: client for client in self.clients}
        for id, pooler in self.targets.poolers.items():
            if id in homes:  # a `workloads` entry may have changed its pod's count
                self.targets.poolers[id] = replace(pooler, instances=by_id[homes[id].workload.id].instances)
        proxies = link_poolers(self._linker, callers, findings)
        for proxy in proxies.values():  # what stands behind one public name is one server too
            for target in (target for outlet in proxy.outlets for target in outlet.link.targets):
                self.targets.public_hosts[target] |= self.targets.public_hosts[proxy.id]
        users: dict[str, list[str]] = {id: [] for id in proxies if id in homes}
        for client in self.clients if users else ():
            for connection in client.connections:
                users.get(connection.link.targets[0], []).append(client.id)
        for id, clients in users.items():
            if set(clients) == {homes[id].workload.id}:
                host = by_id[clients[0]]
                proxies[id] = replace(proxies[id], is_sidecar=True, instances=host.instances, surge=host.surge)
        return proxies

    def _rollouts(self) -> Range | None:
        written = self.settings.child("rollouts")
        if written.spelling() in ("", "all"):
            return None
        return percentage(written, "rollouts") if written.spelling().endswith("%") else written.count("rollouts")

    def _is_settled(self, finding: Finding, muted: Collection[str]) -> bool:
        """Muted advice, or an adapter's gap about a pooler that the config goes on to describe."""
        closing = finding.closed_by
        if closing and closing.section == "poolers" and "server_connections" in dict(closing.settings):
            entries = [self.targets.entries[each.id] for each in self.targets.named(closing.name)]
            return any(entry.child("server_connections").present for entry in entries)
        return finding.kind is Kind.ADVICE and finding.rule in muted
