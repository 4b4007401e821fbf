"""Quick answers to "would it fit if these figures were different?", for searching."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, auto

from connguard.budget.overlaps import LARGEST_OVERLAPS, Overlaps
from connguard.model.ranges import INFINITE, ONE_OF, SUM, Count, Range
from connguard.model.result import Demand

Test = Callable[[Mapping[Range, Count]], bool]

_BEYOND_ANY_FLEET = 1_000_000


class Aim(Enum):
    OK = auto()  # the top of each peak within the bottom of its limit
    NOT_OVER = auto()  # its bottom within the top
    AT_BEST = auto()  # ok, if all other unknowns are at their least


class Trials:
    """Recomputes only what depends on the changed figures, at one end of their ranges."""

    def __init__(self, demands: Sequence[Demand], aim: Aim = Aim.OK) -> None:
        self._aim = aim
        self._position: dict[Range, int] = {}
        self._users: dict[Range, list[Range]] = defaultdict(list)
        self._demands: dict[Range, list[Demand]] = defaultdict(list)
        self._sorted: dict[Range, tuple[Overlaps, Mapping[Range, list[int]]]] = {}
        for demand in demands:
            for figure in demand:
                self._add(figure)
                self._demands[figure].append(demand)
        self._failing = {demand for demand in demands if not self._holds(demand, {})}

    def figures(self) -> Iterable[Range]:
        return self._position

    def varying(self, figures: Iterable[Range], everywhere: bool = True) -> Test:
        """A test that takes new values for `figures`. Unless `everywhere`, only limits that they bear on count."""
        changed_operands: dict[Range, list[Range]] = defaultdict(list)
        given = set(figures)
        pending = list(given)
        while pending:
            operand = pending.pop()
            for user in self._users.get(operand, ()):
                if user not in changed_operands and user not in given:
                    pending.append(user)
                changed_operands[user].append(operand)
        affected = sorted(changed_operands.keys() - given, key=self._position.__getitem__)
        demands = {demand for figure in (*given, *affected) for demand in self._demands.get(figure, ())}
        is_hopeless = everywhere and not self._failing <= demands

        def fits(new: Mapping[Range, Count]) -> bool:
            values = dict(new)
            for figure in affected:
                values[figure] = self._value(figure, changed_operands[figure], values)
            return not is_hopeless and all(self._holds(demand, values) for demand in demands)

        return fits

    def _add(self, figure: Range) -> None:
        if figure not in self._position:
            for operand in figure.operands:
                self._users[operand].append(figure)
                self._add(operand)
            self._position[figure] = len(self._position)

    def _end(self, figure: Range) -> Count:
        return figure.high if self._aim is Aim.OK else figure.low

    def _value(self, figure: Range, changed: Sequence[Range], values: Mapping[Range, Count]) -> Count:
        operation = figure.operation
        assert operation
        if operation is SUM and self._end(figure) != INFINITE:
            return self._end(figure) + sum(values[operand] - self._end(operand) for operand in changed)
        if operation is LARGEST_OVERLAPS and self._end(figure) != INFINITE:
            overlaps, places = self._overlaps(figure)
            if (peak := overlaps.after({at: values[each] for each in changed for at in places[each]})) is not None:
                return peak
        operands = [values[each] if each in values else self._end(each) for each in figure.operands]
        return min(operands) if operation is ONE_OF and self._aim is Aim.NOT_OVER else operation.apply(operands)

    def _overlaps(self, figure: Range) -> tuple[Overlaps, Mapping[Range, list[int]]]:
        if figure not in self._sorted:
            places = defaultdict(list)
            for position, operand in enumerate(figure.operands):
                places[operand].append(position)
            self._sorted[figure] = Overlaps(list(map(self._end, figure.operands))), places
        return self._sorted[figure]

    def _holds(self, demand: Demand, values: Mapping[Range, Count]) -> bool:
        limit = values.get(demand.limit, demand.limit.high if self._aim is Aim.NOT_OVER else demand.limit.low)
        return values.get(demand.peak, self._end(demand.peak)) <= limit


def largest_fitting(fits: Callable[[int], bool], lowest: int, highest: int) -> int | None:
    if lowest > highest or not fits(lowest):
        return None
    while lowest < highest:
        middle = (lowest + highest + 1) // 2
        lowest, highest = (middle, highest) if fits(middle) else (lowest, middle - 1)
    return lowest


def most_that_fits(fits: Callable[[int], bool], lowest: int) -> Count | None:
    """As `largest_fitting`, with no top to search from."""
    if not fits(lowest):
        return None
    while fits(further := 2 * lowest + 1):
        if (lowest := further) > _BEYOND_ANY_FLEET:
            return INFINITE
    return largest_fitting(fits, lowest, further)
