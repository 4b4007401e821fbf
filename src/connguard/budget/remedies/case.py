"""One overrun, and the check that every remedy for it has to pass."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date

from connguard.budget.loads import Loads
from connguard.budget.rewriting import rewritten
from connguard.budget.sharing import visiting_shares
from connguard.budget.verdicts import judge_proxy, judge_server
from connguard.model.fleet import Client, Fleet
from connguard.model.names import some_of
from connguard.model.ranges import Range
from connguard.model.remedies import Edit, Remedy
from connguard.model.result import EnvironmentResult, Judged, ProxyResult, Result, Share, Status

Setting = tuple[object, ...]


def setting_of(leaf: Range) -> Setting:
    """Equal for all figures that one literal or one default gives."""
    return (leaf.source, leaf.low) if leaf.source else (leaf.label, leaf.note, leaf.low)


class Case:
    def __init__(self, result: Result, environment: EnvironmentResult, target: str, today: date) -> None:
        self.judged = next(each for each in environment.judged if each.target.id == target)
        self.is_partial = any(demand.peak.is_open or demand.limit.is_open for demand in self.judged.demands)
        self._environment, self._today = environment, today
        self._others = [env.fleet for env in result.environments if env is not environment]
        listener = environment.fleet.servers.get(target) or environment.fleet.proxies.get(target)
        self._sharing = self._others if listener and listener.shared_as else []
        self._proxies = {each.proxy.id: each for env in (*result.environments, environment) for each in env.proxies}

    def shares(self) -> Iterator[Share]:
        """Its own, and those behind its proxies."""
        pending, seen = list(self.judged.shares), set()
        for share in pending:
            yield share
            if share.proxy and share.id not in seen:
                seen.add(share.id)
                pending += self._proxies[share.id].shares

    def rejudged(self, change: Callable[[Fleet], Fleet], everywhere: bool = False) -> Judged:
        """Runs the calculator on the changed fleet."""
        others = map(change, self._sharing) if everywhere else self._sharing
        loads = [Loads(fleet) for fleet in (change(self._environment.fleet), *others)]
        fleet, id = loads[0].fleet, self.judged.target.id
        visitors = visiting_shares(loads)[0].get(id, [])
        if id in fleet.proxies:
            return judge_proxy(fleet.proxies[id], loads[0], visitors, [])
        return judge_server(fleet.servers[id], loads[0], visitors, self._today, [])

    def is_cured(self, judged: Judged) -> bool:
        return judged.status is Status.OK or (self.is_partial and judged.status is not Status.OVER)

    def remedy(self, kind: str, summary: str, after: Judged) -> Iterator[Remedy]:
        if self.is_cured(after):
            peak = after.clients if isinstance(after, ProxyResult) else after.peak
            yield Remedy(kind, summary, peak, is_partial=after.status is not Status.OK)

    def editing(self, kind: str, edits: Sequence[Edit], summary: str = "") -> Iterator[Remedy]:
        targets = {setting_of(edit.setting): edit.to for edit in edits}
        values = {edit.setting.low for edit in edits}

        def is_edited(figure: Range) -> bool:
            return figure.low in values and not figure.operands and figure.is_exact and setting_of(figure) in targets

        def swap(figure: Range) -> Range:
            if not is_edited(figure):
                return figure
            to = targets[setting_of(figure)]
            return replace(figure, low=to, high=to, operation=None, operands=())

        fleet = self._environment.fleet
        changed = rewritten(fleet, swap)
        after = self.rejudged(lambda each: changed if each is fleet else rewritten(each, swap), everywhere=True)
        for remedy in self.remedy(kind, summary or ", ".join(map(str, edits)), after):
            resized = [new for old, new in zip(fleet.clients, changed.clients, strict=True) if new is not old]
            elsewhere = [other.name for other in self._others if any(map(is_edited, _settings(other)))]
            yield replace(remedy, edits=tuple(edits), cautions=tuple(_cautions(kind, resized, elsewhere)))


def _settings(fleet: Fleet) -> Iterator[Range]:
    figures = [server.max_connections for server in fleet.servers.values()]
    for client in fleet.clients:
        figures += client.instances, client.surge, *(each.per_instance for each in client.connections)
    for proxy in fleet.proxies.values():
        caps = (figure for outlet in proxy.outlets for figure in (outlet.cap, outlet.share))
        figures += filter(None, (proxy.instances, proxy.client_limit, *caps))
    return (leaf for figure in figures for leaf in figure.leaves())


def _cautions(kind: str, resized: Sequence[Client], elsewhere: Sequence[str]) -> Iterator[str]:
    if len(resized) > 1 and kind != "split":
        yield f"sizes {len(resized):,} workloads"
    starved = [
        client.name for client in resized if any(c.threads and c.pool.high < c.threads.low for c in client.connections)
    ]
    if starved and kind in ("pool", "split"):
        yield f"leaves {some_of(starved)} with fewer connections than threads"
    if elsewhere:
        yield f"also changes {some_of(elsewhere)}"
