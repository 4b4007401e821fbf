"""Workloads, unread modules and config entries, each as a client or as not counted."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

from connguard.assemble.amendments import Amendment
from connguard.assemble.circumstances import Circumstances
from connguard.assemble.connections import Opener, connections_of, refusals, session_uses_of
from connguard.assemble.declarations import Section
from connguard.assemble.doubts import gaps_about, unseen_in
from connguard.assemble.inventory import Inventory
from connguard.assemble.linking import Caller, Linker
from connguard.assemble.pods import Pod
from connguard.assemble.scaling import Size
from connguard.assemble.unread import Remotes, may_run_an_application, sizes_of
from connguard.clients.settings.by_convention import usage_among
from connguard.clients.settings.unread_inputs import endpoints_among
from connguard.clients.usage import UsageReader
from connguard.config import Config
from connguard.model import ranges
from connguard.model.containers import Endpoint, Pool, Runtime, Stage, Usage
from connguard.model.facts import Unread, no_surge
from connguard.model.findings import Finding
from connguard.model.fleet import Client, Link
from connguard.model.ranges import INFINITE, Count, Range, Role
from connguard.model.values import ABSENT, Value, merged

RULED_OUT = "the config says that it uses no database"
UNSEEN = "and its inputs show no sign of SQL"
HOLDS = "it only holds the settings of another module"
_Maker = Callable[[Pod, Circumstances | None], tuple[Client, list[Usage]]]


class Clients:
    def __init__(self, config: Config, layers: Sequence[Value], reader: UsageReader, linker: Linker) -> None:
        self.section = Section(layers, "workloads")
        self.findings: list[Finding] = []
        self._config, self._reader, self._linker = config, reader, linker
        self._own: dict[int, Usage] = {}  # of the containers that show a sign themselves, by identity
        cpus = reduce(merged, layers).child("node_cpus")
        self._node_cpus = cpus.count("node_cpus").playing(Role.CLUSTER) if cpus.present else None

    def of_all(self, pods: Sequence[Pod], inventory: Inventory) -> list[Client]:
        """The pods' come first. Containers that show no sign of their own are looked at again, beside those that do."""
        remotes = Remotes(inventory.unread)
        makers: list[tuple[Pod, _Maker]] = [(pod, self._of_pod) for pod in pods]
        for unread in map(remotes.with_settings, inventory.unread):
            pod = remotes.pod_of(unread, inventory.unit_of[unread.id])
            makers.append((pod, partial(self._of_unread, unread, remotes.only_holds_settings(unread))))
        first = [(pod, make, *make(pod, None)) for pod, make in makers]
        around = Circumstances(inventory, [(pod, usages) for pod, *_, usages in first if usages], self._config.tree)
        return [
            client if usages and not self._has_more_clients(pod, around) else make(pod, around)[0]
            for pod, make, client, usages in first
        ]

    def _has_more_clients(self, pod: Pod, around: Circumstances) -> bool:
        return bool(pod.runtimes[1:]) and any(self._lead(pod, runtime, around) for runtime in pod.runtimes)

    def _lead(self, pod: Pod, runtime: Runtime, around: Circumstances) -> Endpoint | None:
        beside = [each for each in pod.runtimes if id(each) in self._own]
        return None if id(runtime) in self._own else around.lead(pod, runtime, beside)

    def _of_pod(self, pod: Pod, around: Circumstances | None) -> tuple[Client, list[Usage]]:
        workload = pod.workload
        client = Client(workload.id, workload.name, workload.kind, workload.source, pod.size.instances, unit=pod.unit)
        client.is_function, client.requests, client.aliases = workload.is_function, workload.requests, workload.aliases
        amendment = self._amendment(client, pod.runtimes)
        amendment.only_serves = bool(pod.listeners) and not pod.runtimes
        code = self._code(amendment)
        client.settings = tuple(value for runtime in pod.runtimes for value in _handed_to(runtime))
        usages = [
            (runtime.stage, usage)
            for runtime in ([] if amendment.rules_it_out else pod.runtimes)
            if (usage := self._usage(runtime, pod, code, around, self._reader))
        ]
        usages = usages if pod.runtimes else self._by_source(client, amendment)
        if around and not (usages or amendment.makes_a_client) and pod.size.instances.high:
            self.findings += gaps_about(pod, self._linker, self._reader)
        client.why = "it runs a database or pooler" if pod.listeners else "it shows no sign of SQL"
        caller = Caller(workload.namespace, pod.unit, tuple(pod.listeners))
        return self._finish(client, pod.size, usages, amendment, caller), [usage for _, usage in usages]

    def _usage(
        self, runtime: Runtime, pod: Pod, code: str | None, around: Circumstances | None, reader: UsageReader
    ) -> Usage | None:
        if around is None and (own := reader.read(runtime, pod.workload, code, self._node_cpus)):
            self._own[id(runtime)] = own
        if around is None or not (lead := self._lead(pod, runtime, around)):
            return self._own.get(id(runtime))
        # An attachment would be put down to a container that has a sign of its own.
        signed = {each.name for each in pod.runtimes if id(each) in self._own} - {runtime.name}
        others = tuple(each for each in pod.workload.containers if each.name not in signed)
        usage = reader.read(
            runtime, replace(pod.workload, attachments=(lead,), containers=others), code, self._node_cpus
        )
        if usage and not usage.code:  # it may open nothing at all
            usage.pools = tuple(replace(pool, size=_perhaps_none(pool.size, pod)) for pool in usage.pools)
        return usage and replace(usage, sign=lead.label)

    def _of_unread(
        self, unread: Unread, only_holds_settings: bool, pod: Pod, around: Circumstances | None
    ) -> tuple[Client, list[Usage]]:
        client = Client(unread.id, unread.name, unread.kind, unread.source, pod.size.instances, unit=pod.unit)
        client.why, client.settings = HOLDS if only_holds_settings else f"{unread.why}, {UNSEEN}", (unread.inputs,)
        amendment, caller = self._amendment(client, pod.runtimes), Caller(unread.namespace, pod.unit)
        (runtime,), code, reader = pod.runtimes, self._code(amendment), self._reader.of_remotes
        endpoints = () if only_holds_settings else endpoints_among(unread.inputs)
        usage = None
        if amendment.rules_it_out:
            pass
        elif endpoints or amendment.makes_a_client or code:
            sign = "its inputs name a database" if endpoints else "the config says so"
            usage = (
                reader.of_source(client, code, unread.inputs, endpoints, self._node_cpus)
                if code
                else reader.read(runtime, pod.workload, None, self._node_cpus)
            )
            usage = replace(usage or _unsized(client, endpoints or [Endpoint()], unread.why, sign)[1], sign=sign)
        elif may_run_an_application(unread, runtime, by_its_source=around is None):
            usage = self._usage(runtime, pod, None, around, reader)
        if usage is None:
            return self._finish(client, pod.size, [], amendment, caller), []
        # A chart adds variables of its own. A module runs any image, with what it is given.
        usage = usage_among(usage, sizes_of(unread), runtime.env, unread.why, bool(code) or unread.kind == "module")
        return self._finish(client, pod.size, [(Stage.MAIN, usage)], amendment, caller), [usage]

    def _code(self, amendment: Amendment) -> str | None:
        folder = amendment.entry.child("source")
        return self._config.path(folder) if folder.present else None

    def _by_source(self, client: Client, amendment: Amendment) -> list[tuple[Stage, Usage]]:
        """What `source:` tells of a workload whose containers are not in sight."""
        if not (code := self._code(amendment)) or amendment.rules_it_out or amendment.only_serves:
            return []
        return [(Stage.MAIN, self._reader.of_source(client, code, ABSENT, (), self._node_cpus))]

    def of_entry(self, name: str) -> Client:
        """A workload that has no manifest."""
        source = self.section.entries[name].source
        client = Client(
            name, name, "declared workload", source, ranges.unknown("instances", "it is not declared", source)
        )
        client.unit = str(source)  # one entry is one deployment, however many environments it is part of
        amendment = self._amendment(client)
        usages = self._by_source(client, amendment)
        return self._finish(client, Size(client.instances, no_surge), usages, amendment, Caller())

    def _after_failover(self, pools: Sequence[tuple[Pool, Link]], caller: Caller) -> list[tuple[Pool, Link]]:
        return [
            (pool, link)
            for pool, first in pools
            for link in dict.fromkeys(self._linker.link(each, caller) for each in pool.endpoint.standbys)
            if link.targets != first.targets
        ]

    def _amendment(self, client: Client, runtimes: Sequence[Runtime] = ()) -> Amendment:
        return Amendment(client, self.section.entry_for(client), runtimes, self.section, self._config)

    def _finish(
        self, client: Client, size: Size, usages: list[tuple[Stage, Usage]], amendment: Amendment, caller: Caller
    ) -> Client:
        client.instances = amendment.figure("instances", size.instances)
        client.surge, client.fewest = size.surge(client.instances), size.fewest
        client.account, client.rest = size.account, size.rest
        client.rest_surge = size.surge(size.rest) if size.rest and size.rest.high else ranges.ZERO
        client.shares_limit = size.shares_limit and client.instances is size.instances
        if amendment.entry.child("peak_instances").present:
            peak = amendment.figure("peak_instances", client.peak_instances)
            client.surge = ranges.less(_in_proportion(peak, client.instances), client.instances, "rollout")
        if amendment.rules_it_out:
            return replace(client, why=RULED_OUT)
        if not usages and amendment.makes_a_client:
            usages = [_unsized(client, [Endpoint()], "no pool size is in sight", "the config says so")]
        if not usages:
            return client
        openers = [Opener(stage, usage, amendment.link(usage.pools, self._linker, caller)) for stage, usage in usages]
        openers = list(amendment.resize(openers, self._linker)) if amendment.entry.present else openers
        for opener in () if amendment.entry.child("database").present else openers:
            opener.pools += self._after_failover(opener.pools, caller)
        client.connections = connections_of(openers)
        client.session_uses = session_uses_of(openers)
        self.findings += refusals(client)
        main = max(usages, key=lambda each: each[0] is Stage.MAIN)[1]
        self.findings += (
            replace(each, subject=f"{client.id}/{each.subject}", message=f"{client.name}: {each.message}")
            for _, usage in usages
            for each in usage.findings
        )
        if any(each.per_instance.is_open for each in client.connections) or client.instances.is_open:
            from connguard.clients.settings.likely_numbers import pointers_of

            client.pointers = pointers_of(client, amendment.runtimes, self._config)
        client.why, client.code, client.code_candidates = main.sign, main.code, main.code_candidates
        return client


def _in_proportion(peak: Range, instances: Range) -> Range:
    """A declared peak, as a figure that grows with the count when a larger one is tried."""
    count = instances.low
    if not instances.is_exact or count in (0, INFINITE):
        return peak

    def scaled(values: Sequence[Count]) -> Count:
        return INFINITE if INFINITE in values else max(values[0], -(-values[0] * values[1] // count))

    return ranges.compute(ranges.Operation(f"as declared for {count:,}", scaled), (peak, instances))


def _handed_to(runtime: Runtime) -> tuple[Value, ...]:
    words = *runtime.entrypoint, *runtime.arguments
    return runtime.image, *runtime.env.values(), *runtime.unread_env, *words, *runtime.files.values()


def _perhaps_none(size: Range, pod: Pod) -> Range:
    return replace(size, low=0, note=unseen_in(pod) or size.note) if size.is_open else size


def _unsized(client: Client, endpoints: Sequence[Endpoint], why: str, sign: str) -> tuple[Stage, Usage]:
    pools = tuple(Pool(endpoint, ranges.unknown("pool", why, client.source)) for endpoint in endpoints)
    return Stage.MAIN, Usage(pools, ranges.one_process(), sign)
