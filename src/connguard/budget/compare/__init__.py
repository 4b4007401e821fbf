"""Two results to a Comparison. A change answers for what it made worse, never for a debt that it found."""

from collections.abc import Iterator, Mapping, Sequence

from connguard.budget.compare.blame import blame_for, factors_of
from connguard.budget.compare.causes import causes_of
from connguard.budget.compare.gaps import compare_gaps
from connguard.budget.compare.hazards import new_hazards
from connguard.budget.compare.loads import loads_of
from connguard.budget.compare.pairing import ancestors_of, pair_loads, pair_shares
from connguard.model.change import Change, Comparison, Load
from connguard.model.ranges import Count
from connguard.model.result import EnvironmentResult, Result, Share, Status


def compare(before: Result, after: Result, moves: Mapping[str, str] | None = None) -> Comparison:
    """`moves` has the new path of each file that was moved."""
    ancestors = ancestors_of(before.environments, after.environments)
    changes = [
        _change(old, new)
        for old, new in _pairs(before, after, ancestors)
        if old is None or new is None or _figures(old) != _figures(new)
    ]
    changes.sort(key=lambda change: -change.blame.severity)
    gaps = compare_gaps(before, after, ancestors, moves or {})
    return Comparison(before, after, tuple(changes), *gaps, new_hazards=new_hazards(after, ancestors))


def _pairs(
    before: Result, after: Result, ancestors: dict[str, list[EnvironmentResult]]
) -> Iterator[tuple[Load | None, Load | None]]:
    earlier = {env.name: loads_of(env) for env in before.environments}
    continued = set()
    for env in after.environments:
        candidates = [load for ancestor in ancestors[env.name] for load in earlier[ancestor.name]]
        for old, new in pair_loads(candidates, loads_of(env)):
            if new:
                continued.add(id(old))
                yield old, new
    yield from ((load, None) for loads in earlier.values() for load in loads if id(load) not in continued)


def _figures(load: Load) -> Sequence[object]:
    """Names are left out: a renamed workload changes nothing."""
    shares = sorted((share.peak.ends, _sizes(share)) for share in load.shares)
    return load.status, load.peak.ends, load.budget.ends, shares


def _sizes(share: Share) -> list[tuple[Count, Count]]:
    parts = (sorted(leaf.ends for leaf in each.leaves()) if each.is_open else [each.ends] for each in factors_of(share))
    return [ends for part in parts for ends in part]


def _change(before: Load | None, after: Load | None) -> Change:
    if after is None:
        return Change(before, None, (), Status.OK)
    shares = pair_shares(before.shares if before else (), after.shares)
    return Change(before, after, causes_of(before, after, shares), blame_for(before, after, shares))
