"""For a figure that is unknown or assumed, the largest value that fits."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from connguard.budget.trials import Aim, Trials, most_that_fits
from connguard.model.findings import Finding
from connguard.model.fleet import Client, Proxy
from connguard.model.ranges import Count, Range
from connguard.model.result import EnvironmentResult
from connguard.model.rules import Rule
from connguard.model.source import Origin


class Threshold(NamedTuple):
    key: str  # as in connguard.yaml, or "per_instance" or "connections" where no one setting is in doubt
    most: Count  # infinite when any value fits
    is_certain: bool  # otherwise it holds with the other unknowns at their least


class Thresholds:
    def __init__(self, environment: EnvironmentResult) -> None:
        self._environment = environment

    def of(self, findings: Iterable[Finding]) -> Threshold | None:
        """For those that are about the same setting as the first, all at one value."""
        doubts = [doubt for finding in findings if (doubt := self._doubt(finding))]
        if not doubts:
            return None
        key = doubts[0][0]
        figures = {figure for its_key, figures in doubts if its_key == key for figure in figures}
        if not (figures := {figure for figure in figures if figure in self._trials.figures()}):
            return None
        test = self._trials.varying(figures, Aim.AT_BEST, everywhere=False)

        def held_to(value: Count) -> dict[Range, Count]:
            return {figure: max(value, figure.low) for figure in figures}

        if (most := most_that_fits(lambda value: test(held_to(value)), 1)) is None:
            return None
        is_certain = self._is_all_exact or self._trials.varying(figures, Aim.OK, everywhere=False)(held_to(most))
        return Threshold(key, most, is_certain)

    def _doubt(self, finding: Finding) -> tuple[str, Sequence[Range]] | None:
        keys = [key for key, _ in finding.closed_by.settings] if finding.closed_by else []
        if client := self._clients.get(finding.subject):
            if finding.rule == Rule.ASSUMED_PROCESSES:
                return "processes", [c.processes for c in client.connections if c.processes.origin is Origin.ASSUMED]
            return self._of_client(client, keys)
        proxy = self._environment.fleet.proxies.get(finding.subject.rpartition("/")[0])
        return _of_proxy(proxy, keys) if proxy else None

    def _of_client(self, client: Client, keys: Sequence[str]) -> tuple[str, Sequence[Range]] | None:
        if "instances" in keys and "pool" in keys:
            return "connections", self._peaks.get(client.id, ())
        if "instances" in keys or "nodes" in keys:
            return "instances", [client.instances]
        if "peak_instances" in keys:
            return "rollout", [client.surge]
        if "pool" in keys or "source" in keys:
            if pools := [each.pool for each in client.connections if not each.pool.is_exact]:
                return "pool", pools
            return "per_instance", [each.per_instance for each in client.connections if not each.per_instance.is_exact]
        if "processes" in keys or "node_cpus" in keys:
            return "processes", [each.processes for each in client.connections if not each.processes.is_exact]
        return None

    @cached_property
    def _clients(self) -> dict[str, Client]:
        return {client.id: client for client in self._environment.fleet.clients}

    @cached_property
    def _peaks(self) -> dict[str, list[Range]]:
        peaks: dict[str, list[Range]] = {}
        for share in (share for each in self._environment.judged for share in each.shares):
            peaks.setdefault(share.id, []).append(share.peak)
        return peaks

    @cached_property
    def _trials(self) -> Trials:
        return Trials([demand for each in self._environment.judged for demand in each.demands])

    @cached_property
    def _is_all_exact(self) -> bool:
        return all(figure.low == figure.high for figure in self._trials.figures())


def _of_proxy(proxy: Proxy, keys: Sequence[str]) -> tuple[str, Sequence[Range]] | None:
    if "server_connections" in keys:
        return "server_connections", [outlet.cap for outlet in proxy.outlets if outlet.cap and not outlet.cap.is_exact]
    # More instances raise its client limit too, so with one there is no single threshold.
    return ("instances", [proxy.instances]) if "instances" in keys and not proxy.client_limit else None
