"""Quick answers to "would it fit if these figures were different?", for searching."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import partial
from operator import itemgetter

from connguard.budget.overlaps import LARGEST_OVERLAPS, Overlaps
from connguard.model.ranges import INFINITE, ONE_OF, SUM, Count, Range
from connguard.model.result import Demand

Test = Callable[[Mapping[Range, Count]], bool]

# A function, and its operands with the values that they have unless they change.
_Step = tuple[Callable[[Sequence[Count]], Count], list[tuple[Range, Count]]]

_BEYOND_ANY_FLEET = 1_000_000


class Aim(Enum):
    OK = auto()  # the top of each peak within the bottom of its limit
    NOT_OVER = auto()  # its bottom within the top
    AT_BEST = auto()  # ok, if all other unknowns are at their least

    def of(self, figure: Range) -> Count:
        return figure.high if self is Aim.OK else figure.low

    def of_limit(self, limit: Range) -> Count:
        return limit.high if self is Aim.NOT_OVER else limit.low


class Trials:
    """Recomputes only what depends on the changed figures, at one end of their ranges."""

    def __init__(self, demands: Sequence[Demand]) -> None:
        self._position: dict[Range, int] = {}  # each comes after its operands
        self._users: dict[Range, list[Range]] = defaultdict(list)
        self._demands: dict[Range, list[Demand]] = defaultdict(list)
        self._sorted: dict[tuple[Range, Aim], tuple[Overlaps, Mapping[Range, list[int]]]] = {}
        for demand in demands:
            for figure in demand:
                if figure not in self._position:
                    self._add(figure)
                self._demands[figure].append(demand)
        self._failing = {aim: {each for each in demands if aim.of(each.peak) > aim.of_limit(each.limit)} for aim in Aim}

    def figures(self) -> Iterable[Range]:
        return self._position

    def varying(self, figures: Iterable[Range], aim: Aim = Aim.OK, everywhere: bool = True) -> Test:
        """A test that takes new values for `figures`. Unless `everywhere`, only limits that they bear on count."""
        given = set(figures)
        changed_operands = self._downstream(given)
        cells = {figure: cell for cell, figure in enumerate((*given, *changed_operands))}
        start = list(map(aim.of, cells))

        def cell_of(figure: Range, otherwise: Count) -> int:
            if figure in cells:
                return cells[figure]
            start.append(otherwise)
            return len(start) - 1

        steps = []
        for figure in sorted(changed_operands, key=self._position.__getitem__):
            apply, operands = self._shortcut(figure, changed_operands[figure], aim) or _in_full(figure, aim)
            inputs = [cell_of(*operand) for operand in operands]
            steps.append((cells[figure], apply, itemgetter(*inputs) if inputs[1:] else _only(inputs[0])))
        demands = {demand for figure in cells.keys() & self._demands.keys() for demand in self._demands[figure]}
        checks = [(cell_of(peak, aim.of(peak)), cell_of(limit, aim.of_limit(limit))) for peak, limit in demands]
        is_hopeless = everywhere and not self._failing[aim] <= demands

        def fits(new: Mapping[Range, Count]) -> bool:
            values = start.copy()
            for figure, value in new.items():
                values[cells[figure]] = value
            for cell, apply, operands_in in steps:
                values[cell] = apply(operands_in(values))
            return not is_hopeless and all(values[peak] <= values[limit] for peak, limit in checks)

        return fits

    def _add(self, figure: Range) -> None:
        for operand in figure.operands:
            if operand not in self._position:
                self._add(operand)
            self._users[operand].append(figure)
        self._position[figure] = len(self._position)

    def _downstream(self, given: set[Range]) -> dict[Range, list[Range]]:
        """Each figure that depends on these, with the operands through which it does."""
        found: dict[Range, list[Range]] = {}
        pending = list(given)
        for operand in pending:
            for user in self._users.get(operand, ()):
                if user in found:
                    found[user].append(operand)
                elif user not in given:
                    found[user] = [operand]
                    pending.append(user)
        return found

    def _shortcut(self, figure: Range, changed: Sequence[Range], aim: Aim) -> _Step | None:
        """For a sum over a whole fleet, a step that reads only the operands that change."""
        if figure.operation not in (SUM, LARGEST_OVERLAPS) or aim.of(figure) == INFINITE:
            return None
        operands = [(each, aim.of(each)) for each in changed]
        if figure.operation is SUM:
            others = aim.of(figure) - sum(value for _, value in operands)
            return partial(_sum_onto, others), operands
        if (figure, aim) not in self._sorted:
            positions = defaultdict(list)
            for position, operand in enumerate(figure.operands):
                positions[operand].append(position)
            self._sorted[figure, aim] = Overlaps(list(map(aim.of, figure.operands))), positions
        overlaps, places = self._sorted[figure, aim]
        if not overlaps.is_one_share(at for each in changed for at in places[each]):
            return None

        def peak(values: Sequence[Count]) -> Count:
            return overlaps.after({at: new for each, new in zip(changed, values, strict=True) for at in places[each]})

        return peak, operands


def _in_full(figure: Range, aim: Aim) -> _Step:
    operation = figure.operation
    assert operation
    apply = min if operation is ONE_OF and aim is Aim.NOT_OVER else operation.apply
    return apply, [(each, aim.of(each)) for each in figure.operands]


def _sum_onto(others: Count, values: Sequence[Count]) -> Count:
    return others + sum(values)


def _only(cell: int) -> Callable[[list[Count]], Sequence[Count]]:
    return itemgetter(slice(cell, cell + 1))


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
