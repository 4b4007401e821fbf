"""Facts to fleets: joins scalers and secrets to workloads, sizes their pools, applies the config and links."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from connguard.assemble.clients import Clients
from connguard.assemble.steps import Linked, fleet_of, link_clients, open_environment
from connguard.assemble.unread import container_of
from connguard.capacity.login_limits import share_login_limits
from connguard.clients.settings.by_convention import runs_something
from connguard.clients.usage import UsageReader
from connguard.config import Config, listed
from connguard.files.tree import is_within
from connguard.model.errors import UsageError
from connguard.model.facts import Environment, Unread, Workload
from connguard.model.findings import Declaration, Finding, Kind, gap
from connguard.model.fleet import Client, Fleet, reached_from
from connguard.model.names import is_glob
from connguard.model.request import Request
from connguard.model.rules import Rule
from connguard.model.values import Value


def fleets_of(
    environments: Sequence[Environment], findings: Sequence[Finding], config: Config, request: Request
) -> tuple[list[Fleet], list[Finding]]:
    """`findings` are those that belong to no environment, and come back with any that were added."""
    opened = [open_environment(each, config) for each in environments or [Environment("default", ())]]
    facts = [fact for environment in environments for unit in environment.units for fact in unit.facts]
    remote = [container_of(fact)[1] for fact in facts if isinstance(fact, Unread) and runs_something(fact.inputs)]
    reader = UsageReader(config.tree, [fact for fact in facts if isinstance(fact, Workload)], remote)
    discovered = {name for each in opened for name in each.discovered_names()}
    linked = [link_clients(each, config, reader, discovered, request.max_connections) for each in opened]
    strays = [stray for each in linked if each.opened.environment.unassigned for stray in _unassigned(each.clients)]
    all_read = not any(isinstance(fact, Finding) and fact.kind is Kind.GAP for fact in (*facts, *findings))
    is_whole = all_read and _is_covered(config, request.paths)
    matched = {name for each in linked for name in each.maker.section.used}
    linked = [
        each._replace(clients=(*each.clients, *_declared_workloads(each.maker, matched, is_whole)))
        for each in linked
        if not each.opened.environment.unassigned
    ]
    fleets = [fleet_of(each) for each in linked]
    if any(fleet.proxies for fleet in fleets):
        from connguard.assemble.hazards import with_hazards

        pairs = zip(linked, fleets, strict=True)
        fleets = [with_hazards(fleet, each.linker.targets.entries, config) for each, fleet in pairs]
    if fleets[1:]:
        from connguard.assemble.sameness import mark_shared_servers

        mark_shared_servers(linked, fleets)
        share_login_limits(fleets)
    return _without_idle_declarations(linked, fleets), [*findings, *strays]


def _is_covered(config: Config, scanned: Sequence[str]) -> bool:
    """Whether the scan took in all that the config speaks of."""
    paths = [entry.child("paths") for entry in config.top.child("environments").entries().values()]
    configured = [config.path(path) for each in paths for path in listed(each)]
    wanted = configured if configured and all(each.present for each in paths) else [config.folder]
    return all(any(is_within(path, folder) for folder in scanned) for path in wanted)


def _declared_workloads(maker: Clients, matched: set[str], whole_tree_read: bool) -> Iterator[Client]:
    for name, entry in maker.section.entries.items():
        if name in matched:
            continue
        if _is_full(name, entry):
            yield maker.of_entry(name)
        elif whole_tree_read:
            cause = f"workloads has an entry {name} that matches no workload."
            raise UsageError(
                f"{cause} Rename or remove it, or give instances, and pool or source, to add it.", entry.source
            )


def _is_full(name: str, entry: Value) -> bool:
    is_sized = entry.child("pool").present or entry.child("source").present
    return not is_glob(name) and entry.child("instances").present and is_sized


def _unassigned(clients: Sequence[Client]) -> list[Finding]:
    closing = Declaration("environments", "<name>", (("paths", '["<its folder>"]'),))
    return [
        gap(
            Rule.CLIENT_IN_NO_ENVIRONMENT, client.id, f"{client.name}: it is in no environment.", client.source, closing
        )
        for client in clients
        if client.connections
    ]


def _without_idle_declarations(linked: Sequence[Linked], fleets: Sequence[Fleet]) -> list[Fleet]:
    """A database that is declared for all environments need not have clients in each."""
    in_use = [_targets_in_use(fleet) for fleet in fleets]
    anywhere = set().union(*in_use)
    kept = []
    for each, fleet, used in zip(linked, fleets, in_use, strict=True):
        idle = anywhere.intersection(each.linker.targets.declared_only) - used
        proxies = {id: proxy for id, proxy in fleet.proxies.items() if id not in idle}
        idle -= {target for proxy in proxies.values() for target in proxy.targets}
        servers = {id: server for id, server in fleet.servers.items() if id not in idle}
        if fleet.clients or servers or fleet.findings:
            kept.append(replace(fleet, servers=servers, proxies=proxies))
    return kept


def _targets_in_use(fleet: Fleet) -> set[str]:
    return reached_from({target for client in fleet.clients for target in client.targets}, fleet.proxies)
