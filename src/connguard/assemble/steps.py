"""One environment from facts to a fleet. The steps are apart because each needs all environments' previous one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from connguard.assemble.accounts import Accounts
from connguard.assemble.clients import Clients
from connguard.assemble.databases import percentage
from connguard.assemble.declarations import Section
from connguard.assemble.inventory import Inventory
from connguard.assemble.linking import Caller, Linker
from connguard.assemble.misnamed import find_misnamed
from connguard.assemble.pods import Pod, open_pod
from connguard.assemble.poolers import circles, link_poolers
from connguard.assemble.references import References
from connguard.assemble.scalers import Scalers
from connguard.assemble.scaling import Scaling
from connguard.assemble.targets import Targets
from connguard.assemble.trails import Trails
from connguard.capacity.login_limits import with_login_limits
from connguard.clients.usage import UsageReader
from connguard.config import Config, texts
from connguard.model.facts import Environment
from connguard.model.findings import Finding, Kind, distinct
from connguard.model.fleet import Client, Fleet, Proxy
from connguard.model.names import known_name, names_of, qualifiers
from connguard.model.ranges import Range
from connguard.model.values import Value, merged


class Opened(NamedTuple):
    """Its workloads are sized and their containers resolved."""

    environment: Environment
    layers: list[Value]
    settings: Value
    inventory: Inventory
    references: References
    scalers: Scalers
    pods: list[Pod]

    def discovered_names(self) -> set[str]:
        names = [*map(names_of, self.inventory.databases), *map(names_of, self.inventory.poolers)]
        return {name for spellings in names for name in spellings}


class Linked(NamedTuple):
    """Its clients know where they connect."""

    opened: Opened
    linker: Linker
    maker: Clients
    clients: tuple[Client, ...]

    @property
    def sections(self) -> tuple[Section, ...]:
        return self.maker.section, self.linker.targets.database_section, self.linker.targets.pooler_section


def open_environment(environment: Environment, config: Config) -> Opened:
    layers = [*config.layers(environment.configured_as, environment.name), environment.overrides]
    settings, inventory = reduce(merged, layers), Inventory(environment)
    references = References(inventory)
    scalers = Scalers(inventory, references)
    scaling = Scaling(scalers, Accounts(inventory.workloads, settings), settings)
    pods = [open_pod(workload, inventory, references, scaling) for workload in inventory.workloads]
    return Opened(environment, layers, settings, inventory, references, scalers, pods)


def link_clients(
    opened: Opened, config: Config, reader: UsageReader, discovered: Collection[str], ceiling: int | None
) -> Linked:
    inventory = opened.inventory
    trails = Trails(inventory, opened.references)
    linker = Linker(Targets(inventory, trails, opened.layers, discovered, ceiling), trails)
    maker = Clients(config, opened.layers, reader, linker)
    return Linked(opened, linker, maker, tuple(maker.of_all(opened.pods, inventory)))


def fleet_of(linked: Linked) -> Fleet:
    environment, settings, targets = linked.opened.environment, linked.opened.settings, linked.linker.targets
    clients = tuple(sorted(linked.clients, key=lambda client: client.id))
    proxies = _proxies(linked.opened.pods, linked.clients, linked.linker)
    servers = with_login_limits(targets.servers(clients), linked.opened.inventory.login_limits, clients, proxies)
    findings = [*_findings_of(linked), *circles(proxies)]
    renamed = {}
    for named in (clients, servers.values(), proxies.values()):
        for each in named:
            renamed[each.name] = each.name = known_name(each)
        namesakes = qualifiers(named)
        for each in named if namesakes else ():
            each.qualifier = namesakes.get(each.id, "")
    muted = frozenset(texts(settings.child("mute")))
    kept = distinct(_under_its_name(each, renamed) for each in findings if not _is_settled(each, targets, muted))
    units = tuple(sorted(unit.label for unit in environment.units))
    declared = tuple(each for section in linked.sections for each in section.declared)
    fleet = Fleet(environment.name, clients, servers, proxies, _rollouts(settings), tuple(kept), units, muted)
    placements = {unit.label: unit.why for unit in environment.units}
    return replace(fleet, declared=declared, site=environment.site, placements=placements)


def _findings_of(linked: Linked) -> Iterator[Finding]:
    opened, maker = linked.opened, linked.maker
    yield from opened.inventory.findings
    yield from maker.findings
    yield from opened.scalers.stray_gaps(
        pod.workload
        for pod, client in zip(opened.pods, linked.clients, strict=False)
        if client.connections and not maker.section.entry_for(client).child("instances").present
    )
    yield from (finding for section in linked.sections for finding in section.findings)
    yield from find_misnamed(linked.linker.targets, maker.section)


def _proxies(pods: Sequence[Pod], clients: Sequence[Client], linker: Linker) -> dict[str, Proxy]:
    targets = linker.targets
    homes = {listener.id: pod for pod in pods for listener in pod.listeners}
    callers = {id: Caller(pod.workload.namespace, pod.unit, tuple(pod.listeners)) for id, pod in homes.items()}
    by_id = {client.id: client for client in clients}
    for id, pooler in targets.poolers.items():
        if id in homes:  # a `workloads` entry may have changed its pod's count
            targets.poolers[id] = replace(pooler, instances=by_id[homes[id].workload.id].instances)
    proxies = link_poolers(linker, callers)
    for proxy in proxies.values():  # what stands behind one public name is one server too
        for target in proxy.targets:
            targets.public_hosts[target] |= targets.public_hosts[proxy.id]
    users: dict[str, set[str]] = {id: set() for id in proxies if id in homes}
    for client in clients if users else ():
        for connection in client.connections:
            users.get(connection.link.targets[0], set()).add(client.id)
    for id, ids in users.items():
        if ids == {homes[id].workload.id}:
            host = by_id[homes[id].workload.id]
            proxies[id] = replace(proxies[id], is_sidecar=True, instances=host.instances, surge=host.surge)
    return proxies


def _under_its_name(finding: Finding, renamed: Mapping[str, str]) -> Finding:
    name, colon, rest = finding.message.partition(": ")
    return finding if renamed.get(name, name) == name else replace(finding, message=renamed[name] + colon + rest)


def _rollouts(settings: Value) -> Range | None:
    written = settings.child("rollouts")
    if written.spelling() in ("", "all"):
        return None
    return percentage(written, "rollouts") if written.spelling().endswith("%") else written.count("rollouts")


def _is_settled(finding: Finding, targets: Targets, muted: Collection[str]) -> bool:
    """Muted advice, or an adapter's gap about a pooler that the config goes on to describe."""
    closing = finding.closed_by
    if closing and closing.section == "poolers" and "server_connections" in dict(closing.settings):
        return any(targets.entries[each.id].child("server_connections").present for each in targets.named(closing.name))
    return finding.kind is Kind.ADVICE and finding.rule in muted
