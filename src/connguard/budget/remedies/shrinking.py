"""Remedies that lower the demand: first what costs nothing, then an even cut, then one setting at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from connguard.budget.remedies.case import Case
from connguard.budget.remedies.knobs import Knob, setting_of
from connguard.budget.trials import Aim, Trials, largest_fitting
from connguard.model import ranges
from connguard.model.ranges import Count, Range, Role
from connguard.model.remedies import Edit, Remedy
from connguard.model.source import Origin

Values = Mapping[Knob, int]

_KINDS = ("pool", "cap", "rollout", "pooler-size")
_TRIED_OF_A_KIND = 12
_OFFERED_OF_A_KIND = 2
_STEPS = 1000  # in which an even cut is searched
_NEARLY_AS_GENTLE = 0.75  # a cut of fewer settings is preferred while it keeps this much of what one of all would
_TOPPED_UP = 30  # the most settings of a cut that then each get what is left
_MODEST = 2  # an even cut stops here if it can: one instance has no standby, and one connection serialises
_USUAL_POOL = 10  # where an even cut of a pool without a limit starts


class _Scale(NamedTuple):
    """A setting in an even cut takes a part of `start`, and stays between `floor` and `now`."""

    floor: int
    start: int
    now: int


def shrink(case: Case) -> Iterator[Remedy]:
    search = _Search(case)
    singles = (remedy for kind in _KINDS for remedy in islice(search.of_kind(kind), _OFFERED_OF_A_KIND))
    seen = set()
    for remedy in chain(search.costless() or search.even_cut(), singles):
        if (edits := frozenset((setting_of(edit.setting), edit.to) for edit in remedy.edits)) not in seen:
            seen.add(edits)
            yield remedy


class _Search:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._trials = Trials(case.judged.demands)
        self._leaves: dict[Knob, list[Range]] = defaultdict(list)
        knob_of: dict[Range, Knob] = {}
        for figure in self._trials.figures():
            if not figure.operands and (knob := case.knobs.get(figure)) and knob.kind in _KINDS:
                self._leaves[knob].append(figure)
                knob_of[figure] = knob
        self._tests: dict[tuple[Knob, ...], Callable[[Values], bool]] = {}
        self._owners: dict[Knob, str] = {}  # the largest workload or pooler that it sizes
        weights: dict[Knob, Count] = defaultdict(int)
        for share in case.shares:
            figures = (share.each, share.client.peak_instances) if share.client and share.each else (share.peak,)
            for knob in {knob_of.get(leaf) for figure in figures for leaf in figure.leaves()}:
                if knob and (share.client or knob.kind == "pooler-size"):
                    self._owners.setdefault(knob, share.name)
                    weights[knob] += share.peak.low
        listed = (knob for knob in self._leaves if knob in self._owners)
        self._knobs = sorted(listed, key=lambda knob: (-weights[knob], _KINDS.index(knob.kind), -knob.leaf.low))
        limits = [demand.limit.low for demand in case.judged.demands if not demand.limit.is_unlimited]
        self._top = int(max(limits, default=0)) + 1  # no setting without a limit fits at this value

    def costless(self) -> list[Remedy]:
        """As few pools as will do come down to what they can use at once. Or else those without a limit get one."""
        roomy = [knob for knob in self._knobs if self._trimmed(knob) < self._now(knob)]
        fits = self._test(roomy)

        def first(count: int) -> Values:
            return {knob: self._trimmed(knob) if at < count else self._now(knob) for at, knob in enumerate(roomy)}

        too_few = largest_fitting(lambda count: not fits(first(count)), 0, len(roomy)) or 0
        if too_few < len(roomy):
            edits = _edits({knob: self._trimmed(knob) for knob in roomy[: too_few + 1]})
            return self._offer(
                "trim", edits, "trim {} pools to what they can use at once", ", all that it can use at once"
            )
        unlimited = [knob for knob in self._knobs if knob.leaf.is_unlimited]
        remedies = self._offer("pool", self._lowered(unlimited), "limit {} pools") if unlimited else []
        return [each for each in remedies if not each.starves]

    def even_cut(self) -> list[Remedy]:
        """Pools and caps each give up the same part: those of the heaviest workloads, or else all."""
        knobs = [knob for knob in self._knobs if knob.kind != "rollout"]
        written = [knob for knob in knobs if knob.leaf.origin is Origin.WRITTEN]
        for floor in (self._modest, self._workable, lambda knob: knob.lowest):
            scales = {knob: self._scale(knob, floor(knob)) for knob in knobs}
            if (best := self._step(knobs, scales)) is None:
                continue
            for some in (*self._heaviest(written), *self._heaviest(knobs)):
                step = best if len(some) == len(knobs) else self._step(some, scales)
                if step is not None and step >= best * _NEARLY_AS_GENTLE:
                    values = self._topped_up(some, _scaled(some, scales, step))
                    return self._offer("split", _edits(values), "an even cut across {} settings")
        return []

    def of_kind(self, kind: str) -> Iterator[Remedy]:
        knobs = [knob for knob in self._knobs if knob.kind == kind]
        offered: set[Knob] = set()
        for knob in knobs[:_TRIED_OF_A_KIND]:
            together = [knob, *(rival for rival in knob.rivals if rival in self._owners)]
            if knob not in offered and (edits := self._lowered(together)):
                offered.update(together)
                yield from self._offer(kind, edits, "lower {} counts")
        if kind == "rollout" and knobs and not offered:
            first = knobs[0].leaf
            if edits := self._lowered([k for k in knobs if (k.leaf.label, k.leaf.unit) == (first.label, first.unit)]):
                yield from self._case.editing(
                    kind, edits, f"{first.label} at most {edits[0].to}{first.unit} everywhere"
                )

    def _offer(self, kind: str, edits: Sequence[Edit], of_many: str, ending: str = "") -> list[Remedy]:
        owners = [self._owners[knob] for edit in edits if (knob := self._case.knobs.get(edit.setting))]
        if edits[2:]:
            summary = of_many.format(f"{len(edits):,}")
        elif len(set(owners)) == 1:
            summary = f"{owners[0]}: {' and '.join(map(str, edits))}{ending}"
        else:
            summary = ", and ".join(f"{owner}: {edit}" for owner, edit in zip(owners, edits, strict=True))
        return list(self._case.editing(kind, edits, summary)) if edits else []

    def _test(self, knobs: Sequence[Knob]) -> Callable[[Values], bool]:
        if (key := tuple(knobs)) not in self._tests:
            leaves = self._leaves
            aim = Aim.NOT_OVER if self._case.is_partial else Aim.OK
            fits = self._trials.varying((leaf for knob in knobs for leaf in leaves[knob]), aim)
            self._tests[key] = lambda values: fits({leaf: to for knob, to in values.items() for leaf in leaves[knob]})
        return self._tests[key]

    def _now(self, knob: Knob) -> int:
        return self._top if knob.leaf.is_unlimited else int(knob.leaf.low)

    def _trimmed(self, knob: Knob) -> int:
        return int(min(self._now(knob), max(knob.lowest, knob.ample))) if knob.kind == "pool" else self._now(knob)

    def _workable(self, knob: Knob) -> int:
        return int(max(knob.lowest, min(knob.needed, self._top)))

    def _modest(self, knob: Knob) -> int:
        return max(self._workable(knob), 0 if knob.leaf.role is Role.OVERFLOW else _MODEST)

    def _lowered(self, knobs: Sequence[Knob]) -> list[Edit]:
        """All held to one maximum."""
        fits = self._test(knobs)

        def held_to(most: int) -> Values:
            return {knob: min(most, self._now(knob)) for knob in knobs}

        lowest = max(knob.lowest for knob in knobs)
        most = largest_fitting(lambda most: fits(held_to(most)), lowest, max(map(self._now, knobs)))
        return _edits(held_to(most)) if most is not None and all(_still_rolls(knob, most) for knob in knobs) else []

    def _heaviest(self, knobs: Sequence[Knob]) -> Iterator[Sequence[Knob]]:
        """Those of the one heaviest owner, of two, of eight, and of all."""
        owners = list(dict.fromkeys(self._owners[knob] for knob in knobs))
        for count in (count for count in (1, 2, 8) if count < len(owners)):
            yield [knob for knob in knobs if self._owners[knob] in owners[:count]]
        yield knobs

    def _scale(self, knob: Knob, floor: int) -> _Scale:
        if knob.leaf.is_unlimited:
            start = min(self._trimmed(knob), max(_USUAL_POOL, floor))
        else:
            start = max(self._trimmed(each) for each in (knob, *knob.rivals))
        return _Scale(floor, start, self._now(knob))

    def _step(self, knobs: Sequence[Knob], scales: Mapping[Knob, _Scale]) -> int | None:
        fits = self._test(knobs)
        return largest_fitting(lambda step: fits(_scaled(knobs, scales, step)), 0, _STEPS)

    def _topped_up(self, knobs: Sequence[Knob], values: dict[Knob, int]) -> Values:
        """Rounding down leaves room. Pools that were larger than their threads get none of it."""
        fits = self._test(knobs)
        for knob in reversed(knobs) if len(knobs) <= _TOPPED_UP else ():
            values[knob] = _most_for(knob, values, self._trimmed(knob), fits)
        return values


def _scaled(knobs: Sequence[Knob], scales: Mapping[Knob, _Scale], step: int) -> dict[Knob, int]:
    at_step = {each: min(each.now, max(each.floor, each.start * step // _STEPS)) for each in set(scales.values())}
    return {knob: at_step[scales[knob]] for knob in knobs}


def _most_for(knob: Knob, values: Values, top: int, fits: Callable[[Values], bool]) -> int:
    return largest_fitting(lambda value: fits({**values, knob: value}), values[knob], top) or values[knob]


def _edits(values: Values) -> list[Edit]:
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
