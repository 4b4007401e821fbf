"""Remedies that lower the demand: a smaller pool, cap or rollout, or a share of each."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from connguard.budget.remedies.case import Case, setting_of
from connguard.budget.remedies.knobs import Knob, knobs_of
from connguard.budget.trials import Aim, Trials, largest_fitting
from connguard.model import ranges
from connguard.model.fleet import Fleet
from connguard.model.names import some_of
from connguard.model.ranges import Count, Range
from connguard.model.remedies import Edit, Remedy

_KINDS = ("pool", "cap", "rollout", "pooler-size")
_TRIED_OF_A_KIND = 12
_OFFERED_OF_A_KIND = 2
_STEPS = 1000  # in which a split is searched
_TOPPED_UP = 30  # the most settings of a split that then each get what is left


def shrink(case: Case) -> Iterator[Remedy]:
    search = _Search(case)
    found = False
    for kind in _KINDS:
        for remedy in islice(search.of_kind(kind), _OFFERED_OF_A_KIND):
            found = True
            yield remedy
    yield from _cap_the_uncapped(case, search.top)
    if not found:
        yield from search.split()


class _Search:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._trials = Trials(case.judged.demands, Aim.NOT_OVER if case.is_partial else Aim.OK)
        knobs = knobs_of(case.shares())
        self._knobs = sorted(knobs.values(), key=lambda knob: (-knob.weight, -knob.leaf.low))
        self._leaves: dict[Knob, list[Range]] = defaultdict(list)
        for figure in self._trials.figures():
            if not figure.operands and (knob := knobs.get(setting_of(figure))) and figure.is_exact:
                self._leaves[knob].append(figure)
        limits = [demand.limit.low for demand in case.judged.demands if not demand.limit.is_unlimited]
        self.top = int(max(limits, default=0)) + 1  # no setting without a limit fits at this value

    def of_kind(self, kind: str) -> Iterator[Remedy]:
        knobs = [knob for knob in self._knobs if knob.kind == kind]
        offered: set[Knob] = set()
        for knob in knobs[:_TRIED_OF_A_KIND]:
            if knob not in offered and (edits := self._lowered(together := [knob, *knob.rivals])):
                offered.update(together)
                yield from self._case.editing(kind, edits, f"{knob.owner}: {', '.join(map(str, edits))}")
        if kind == "rollout" and knobs and not offered:
            alike = [
                knob for knob in knobs if (knob.leaf.label, knob.leaf.unit) == (knobs[0].leaf.label, knobs[0].leaf.unit)
            ]
            if edits := self._lowered(alike):
                setting = edits[0].setting
                yield from self._case.editing(
                    kind, edits, f"{setting.label} at most {edits[0].to}{setting.unit} everywhere"
                )

    def split(self) -> Iterator[Remedy]:
        """Every pool gives up the same part; if that is not enough, every cap does too."""
        for kinds, what in ((("pool", "pooler-size"), "pool"), (("pool", "pooler-size", "cap"), "pool and cap")):
            knobs = [knob for knob in self._knobs if knob.kind in kinds]
            if knobs and (values := self._in_proportion(knobs)) and (edits := _edits(values)):
                yield from self._case.editing("split", edits, f"a fair split, in which every {what} shrinks alike")
                return

    def _test(self, knobs: Sequence[Knob]) -> Callable[[Mapping[Knob, Count]], bool]:
        fits = self._trials.varying(leaf for knob in knobs for leaf in self._leaves[knob])
        return lambda values: fits({leaf: value for knob, value in values.items() for leaf in self._leaves[knob]})

    def _now(self, knob: Knob) -> int:
        return self.top if knob.leaf.is_unlimited else int(knob.leaf.low)

    def _lowered(self, knobs: Sequence[Knob]) -> list[Edit]:
        """All held to one maximum."""
        fits = self._test(knobs)

        def held_to(most: int) -> dict[Knob, int]:
            return {knob: min(most, self._now(knob)) for knob in knobs}

        lowest = max(knob.lowest for knob in knobs)
        most = largest_fitting(lambda most: fits(held_to(most)), lowest, max(map(self._now, knobs)))
        return _edits(held_to(most)) if most is not None and all(_still_rolls(knob, most) for knob in knobs) else []

    def _in_proportion(self, knobs: Sequence[Knob]) -> dict[Knob, int]:
        fits, current = self._test(knobs), {knob: self._now(knob) for knob in knobs}

        def scaled(step: int) -> dict[Knob, int]:
            return {knob: min(now, max(knob.lowest, now * step // _STEPS)) for knob, now in current.items()}

        step = largest_fitting(lambda step: fits(scaled(step)), 0, _STEPS)
        if step is None:
            return {}
        values = scaled(step)
        if len(knobs) <= _TOPPED_UP:
            for knob in reversed(knobs):
                values[knob] = _topped_up(knob, values, current[knob], fits)
        return values


def _topped_up(knob: Knob, values: Mapping[Knob, int], now: int, fits: Callable[[Mapping[Knob, Count]], bool]) -> int:
    return largest_fitting(lambda value: fits({**values, knob: value}), values[knob], now) or values[knob]


def _edits(values: Mapping[Knob, int]) -> list[Edit]:
    return [Edit(knob.leaf, value) for knob, value in values.items() if value < knob.leaf.low]


def _still_rolls(knob: Knob, value: int) -> bool:
    """A rollout with no room for one more instance may never start."""
    lower = ranges.constant(min(value, knob.leaf.low))
    setting = setting_of(knob.leaf)
    return all(
        not surge.low
        or surge.substitute(lambda each: lower if not each.operands and setting_of(each) == setting else each).low
        for surge in knob.surges
    )


def _cap_the_uncapped(case: Case, top: int) -> Iterator[Remedy]:
    uncapped = {share.id: share.name for share in case.shares() if share.client and share.client.shares_limit}

    def capped_at(count: int) -> Callable[[Fleet], Fleet]:
        cap = ranges.constant(count)
        return lambda fleet: replace(
            fleet,
            clients=tuple(
                replace(c, instances=cap, shares_limit=False) if c.id in uncapped else c for c in fleet.clients
            ),
        )

    if uncapped and (most := largest_fitting(lambda count: case.is_cured(case.rejudged(capped_at(count))), 1, top)):
        each = " each" if len(uncapped) > 1 else ""
        summary = f"{some_of(uncapped.values())}: reserve a concurrency of {most:,}{each}"
        yield from case.remedy("cap", summary, case.rejudged(capped_at(most)))
