"""How many instances a rollout adds, in the shapes that platforms share."""

from connguard.model import ranges
from connguard.model.facts import Surge
from connguard.model.ranges import Range
from connguard.model.source import Source


def doubling(why: Range) -> Surge:
    """A second full set. `why` is the 1 that says which setting, default or assumption brings it."""
    return lambda instances: instances * why


def up_to_percent(maximum_percent: Range) -> Surge:
    """The whole may grow to this percentage of the steady count, rounded down."""
    return lambda instances: ranges.percent_down(instances, ranges.less(maximum_percent, ranges.constant(100)))


def second_run(source: Source | None) -> Surge:
    """Of scheduled work that nothing keeps apart."""
    return doubling(ranges.assumed(1, "overlapping runs", "a run may overlap the next, but no more", source))
