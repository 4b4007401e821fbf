"""The peak when only so many rollouts are under way at once."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from connguard.model.ranges import INFINITE, Count, Operation


def _largest_overlaps(values: Sequence[Count]) -> Count:
    rollouts, steady, peak = values[0], values[1::2], values[2::2]
    if INFINITE in steady:
        return INFINITE
    overlaps = sorted((high - low for low, high in zip(steady, peak, strict=True)), reverse=True)
    return sum(steady) + sum(overlaps[: int(rollouts)])


# Of the number of rollouts, and then each share's steady and peak.
LARGEST_OVERLAPS = Operation("steady, plus the largest overlaps", _largest_overlaps)


class Overlaps:
    """That operation again with one share changed, without going through the others. All values are finite."""

    def __init__(self, values: Sequence[Count]) -> None:
        self._values, self._rollouts, self._steady = values, int(values[0]), sum(values[1::2])
        self._ascending = sorted(high - low for low, high in zip(values[1::2], values[2::2], strict=True))
        self._largest = [0, *accumulate(reversed(self._ascending))]

    @staticmethod
    def is_one_share(positions: Iterable[int]) -> bool:
        shares = {(position + 1) // 2 for position in positions}
        return len(shares) == 1 and 0 not in shares

    def after(self, changes: Mapping[int, Count]) -> Count:
        """By position among the operands, which are all one share's."""
        first = min(changes) - 1 + min(changes) % 2
        was_steady, was_peak = self._values[first : first + 2]
        steady, peak = changes.get(first, was_steady), changes.get(first + 1, was_peak)
        if steady == INFINITE:
            return INFINITE
        count, was = self._rollouts, was_peak - was_steady
        with_it = self._of_others(count - 1, was) + peak - steady if count else 0
        return self._steady - was_steady + steady + max(self._of_others(count, was), with_it)

    def _of_others(self, count: int, left_out: Count) -> Count:
        """The sum of that many of the largest, with one overlap left out."""
        size = len(self._ascending)
        is_among = size - bisect_left(self._ascending, left_out) <= count or count >= size
        return self._largest[min(count + 1, size)] - left_out if is_among else self._largest[count]
