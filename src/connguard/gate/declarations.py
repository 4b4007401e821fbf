"""What a change did to the figures behind the declarations of connguard.yaml."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from connguard.budget.compare.causes import paired_settings
from connguard.budget.compare.pairing import pair
from connguard.catalog.sizes import Sort
from connguard.model.fleet import Declared, Fleet
from connguard.model.ranges import Range
from connguard.model.source import Origin

STANDS_FOR = {
    "instances": Sort.INSTANCES | Sort.MAXIMUM | Sort.MINIMUM | Sort.SWITCH,
    "peak_instances": Sort.SURGE,
    "processes": Sort.PROCESSES,
    "pool": Sort.POOL | Sort.OVERFLOW | Sort.THREADS,
    "server_connections": Sort.POOL,
    "max_connections": Sort.CEILING | Sort.INSTANCE_CLASS,
    "client_connections": Sort.CEILING,
}


class Standing(NamedTuple):
    """One declaration, in the base and now."""

    before: Declared | None
    after: Declared

    @property
    def is_ceiling(self) -> bool:
        return Sort.CEILING in STANDS_FOR.get(self.after.key, Sort.NONE)

    def _is_worse(self, old: Range, new: Range) -> bool:
        old, new = (new, old) if self.is_ceiling else (old, new)
        return new.high > old.high or (new.high == old.high and new.low > old.low)

    @property
    def follows_suit(self) -> bool:
        """The change makes it, or takes it the way that does harm."""
        return self.before is None or self._is_worse(self.before.figure, self.after.figure)

    @property
    def has_a_new_reason(self) -> bool:
        return self.after.reason not in ("", self.before.reason if self.before else "")

    @property
    def is_amended(self) -> bool:
        """Whoever made the change has thought of it."""
        return self.follows_suit or self.has_a_new_reason

    @property
    def covers_the_files(self) -> bool:
        figure, found = self.after.figure, self.after.found
        return figure.high <= found.low if self.is_ceiling else figure.low >= found.high

    def allows(self, number: float | None) -> bool:
        figure = self.after.figure
        return number is None or (figure.high <= number if self.is_ceiling else figure.low >= number)

    def outgrown_by(self) -> tuple[Range | None, Range] | None:
        """The setting by which the files left it behind, as it was and as it is."""
        before, after = self
        if not before or self.has_a_new_reason or self.covers_the_files:
            return None
        settings = [(was, now) for was, now in paired_settings(before.found, after.found) if now and now.source]
        grown = [(was, now) for was, now in settings if was and self._is_worse(was, now)]
        # A setting within an open figure need not move either of its ends.
        if not (self._is_worse(before.found, after.found) or (grown and after.found.is_open)):
            return None
        added = [(None, now) for was, now in settings if not was]
        was, now = next(iter((*grown, *added)), (before.found, after.found))
        if self.follows_suit and (self.allows(now.low) or (was and _in_step(before.figure, after.figure, was, now))):
            return None
        return None if now.origin is Origin.DECLARED else (was, now)


def _in_step(declared: Range, now_declared: Range, was: Range, now: Range) -> bool:
    """The declaration moved by no smaller a factor than the files did."""
    theirs, ours = declared.low * now.low, now_declared.low * was.low
    return ours >= theirs if now.low > was.low else ours <= theirs


def standings(before: Sequence[Fleet], after: Sequence[Fleet]) -> Iterator[Standing]:
    everywhere = [each for fleet in before for each in fleet.declared]
    by_name = {fleet.name: fleet.declared for fleet in before}
    for fleet in after:
        pairs = pair(
            by_name.get(fleet.name, everywhere),
            fleet.declared,
            lambda each: (each.id, each.key, each.found.ends),
            lambda each: (each.id, each.key),
            lambda each: (each.name, each.key),
            lambda each: (each.key, each.figure.ends, each.found.ends),
        )
        # An old entry that takes in a new workload, as a glob does, is no new declaration.
        entries = {(each.key, each.figure.ends, each.reason): each for each in by_name.get(fleet.name, everywhere)}
        for was, now in pairs:
            if (
                now
                and not was
                and now.section == "workloads"
                and (old := entries.get((now.key, now.figure.ends, now.reason)))
            ):
                was = old._replace(found=replace(old.figure, high=max(old.figure.high, now.found.high)))
            if now:
                yield Standing(was, now)
