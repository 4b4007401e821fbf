"""One overrun, and the check that every remedy for it has to pass."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from connguard.budget.loads import Loads
from connguard.budget.questions import shares_behind
from connguard.budget.remedies.knobs import Knobs, setting_of
from connguard.budget.rewriting import Swap, rewritten
from connguard.budget.verdicts import judge_proxy, judge_server
from connguard.model.fleet import Fleet
from connguard.model.names import some_of
from connguard.model.ranges import Range
from connguard.model.remedies import Edit, Remedy
from connguard.model.request import Request
from connguard.model.result import EnvironmentResult, Judged, ProxyResult, Status


class Case:
    def __init__(
        self, judged: Judged, environment: EnvironmentResult, loads: Loads, knobs: Knobs, request: Request
    ) -> None:
        self.judged, self.knobs, self.request = judged, knobs, request
        self.fleet = loads.around(judged.target.id)
        self.is_partial = any(demand.peak.is_open or demand.limit.is_open for demand in judged.demands)
        self._visitors = [share for share in judged.shares if share.environment]
        shares = (*shares_behind(judged.shares, environment.proxies), *self._visitors)
        self.shares = sorted(shares, key=lambda share: -share.peak.low)  # with those behind its poolers

    def rejudged(self, change: Callable[[Fleet], Fleet], swap: Swap | None = None) -> Judged:
        """Runs the calculator on the changed fleet. `swap` changes what other environments add."""
        loads, id = Loads(change(self.fleet)), self.judged.target.id
        visitors = [
            replace(share, steady=share.steady.substitute(swap), peak=share.peak.substitute(swap)) if swap else share
            for share in self._visitors
        ]
        if id in loads.fleet.proxies:
            return judge_proxy(loads.fleet.proxies[id], loads, visitors, [])
        return judge_server(loads.fleet.servers[id], loads, visitors, self.request.today, [])

    def is_cured(self, judged: Judged) -> bool:
        return judged.status is Status.OK or (self.is_partial and judged.status is not Status.OVER)

    def remedy(self, kind: str, summary: str, after: Judged) -> Iterator[Remedy]:
        if self.is_cured(after):
            peak = after.clients if isinstance(after, ProxyResult) else after.peak
            yield Remedy(kind, summary, peak, is_partial=after.status is not Status.OK)

    def editing(self, kind: str, edits: Sequence[Edit], summary: str = "") -> Iterator[Remedy]:
        targets = {setting_of(edit.setting): edit.to for edit in edits}

        def swap(figure: Range) -> Range:
            if figure.operands or not figure.is_exact or (to := targets.get(setting_of(figure))) is None:
                return figure
            return replace(figure, low=to, high=to)

        after = self.rejudged(lambda fleet: rewritten(fleet, swap), swap)
        for remedy in self.remedy(kind, summary or ", ".join(map(str, edits)), after):
            turned = [(knob, edit.to) for edit in edits if (knob := self.knobs.get(edit.setting))]
            starved = dict.fromkeys(knob.neediest for knob, to in turned if to < knob.needed)
            sizing = (knob for knob, _ in turned if knob.kind in ("pool", "cap", "rollout"))
            sized = max((len(knob.clients.get(self.fleet.name, ())) for knob in sizing), default=0)
            elsewhere = dict.fromkeys(name for knob, _ in turned for name in knob.clients if name != self.fleet.name)
            cautions = [f"applies to {sized:,} workloads"] * (sized > 1 and not edits[2:])
            cautions += [f"leaves {some_of(starved)} with fewer connections than threads"] * bool(starved)
            cautions += [f"also changes {some_of(elsewhere, 2)}"] * bool(elsewhere)
            yield replace(remedy, edits=tuple(edits), cautions=tuple(cautions), starves=bool(starved))
