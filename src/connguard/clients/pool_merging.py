"""The pools that an application's source opens, put together with what its manifest says."""

from collections.abc import Sequence
from dataclasses import replace

from connguard.clients.settings.connections import Target, combined
from connguard.clients.settings.pool_sizes import Sizes
from connguard.clients.source import Application
from connguard.model import ranges
from connguard.model.containers import Pool
from connguard.model.ranges import Count
from connguard.model.source import Origin


def merged_pools(application: Application, sizes: Sizes) -> list[Pool]:
    targets = sizes.targets
    rest = sizes._replace(variables=[v for v in sizes.variables if v.name not in application.consumed])
    claimed = [(pool, _claimed_by(pool, targets)) for pool in application.pools]
    pairs = [(pool, target) for pool, target in claimed if target]
    loose = [pool for pool, target in claimed if not target]
    free = [target for target in targets if target not in [taken for _, taken in pairs]]
    free = [target for target in free if not target.is_for_migrations] or ([] if pairs else free)
    if not loose:
        unread = [sizes.pool(target) for target in free if not application.ignores(target.names)]
        return [_settled(pool, target, application, rest) for pool, target in pairs] + unread
    if len(free) > 1:
        pairs += ((_any_of(loose, len(free), application.smallest), target) for target in free)
    else:
        pairs += ((pool, (free or targets)[0]) for pool in loose)
    return [_settled(pool, target, application, rest) for pool, target in pairs]


def _claimed_by(pool: Pool, targets: Sequence[Target]) -> Target | None:
    endpoint = pool.endpoint
    if named := next((target for target in targets if endpoint.label and endpoint.label in target.names), None):
        return named
    if not (endpoint.host or endpoint.addresses):
        return None
    same = (target for target in targets if endpoint.host and target.endpoint.host == endpoint.host)
    return next(same, None) or (Target(endpoint) if any(target.names for target in targets) else None)


def _any_of(pools: Sequence[Pool], connections: int, smallest: Count) -> Pool:
    """The source does not show which pool goes with which connection."""
    sizes, overflows = [pool.size for pool in pools], [pool.overflow for pool in pools]
    terms = [term for size in sizes if size.operation is ranges.SUM for term in size.operands]
    if terms:  # several that were added up, as none showed where it leads
        sizes, overflows = [*terms, ranges.total(sizes)], [ranges.ZERO, ranges.total(overflows)]
    elif len(pools) > connections:
        sizes, overflows = [*sizes, ranges.total(sizes)], [*overflows, ranges.total(overflows)]
    size = sizes[0] if len({size.ends for size in sizes}) == 1 else ranges.one_of(sizes)
    if size.low > smallest and not size.operands:  # it may get only the smallest part of a sum
        size, overflows = replace(size, low=smallest), [ranges.ZERO, *overflows]
    return replace(pools[0], size=size, overflow=ranges.one_of(overflows))


def _settled(pool: Pool, target: Target, application: Application, rest: Sizes) -> Pool:
    """A pool variable that the source was not seen to read may be ignored, or be read in some way that was missed."""
    is_spelled = bool(target.names) or not pool.endpoint.host
    endpoint = combined(target.endpoint, pool.endpoint) if is_spelled else combined(pool.endpoint, target.endpoint)
    if target not in rest.targets:
        return pool
    url_was_read = not application.consumed.isdisjoint(target.names)
    stated = rest.stated(target, pool.library, with_parameters=not url_was_read)
    size = pool.size
    if stated:
        is_sure = not size.is_open and size.origin is not Origin.ASSUMED
        # The variable does not bound a pool in a damaged file, one for each request, or a larger one that is in sight.
        files = {figure.source.file for figure in (size, *size.leaves()) if figure.source}
        is_reported = any(finding.source and finding.source.file in files for finding in application.findings)
        stands = is_sure or is_reported or size.low > stated.high
        why = f"its source was not seen to read {stated.label or 'these variables'}"
        size = ranges.undecided((stated, size), stated.label, why, stated.source) if stands else stated
    return replace(pool, endpoint=endpoint, size=size, overflow=rest.overflow(target) or pool.overflow)
