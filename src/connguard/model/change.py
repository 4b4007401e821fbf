"""Two results side by side: what a change did to each ceiling, and whether it is to blame."""

from typing import NamedTuple

from connguard.model.findings import Finding
from connguard.model.ranges import INFINITE, Count, Range
from connguard.model.records import record
from connguard.model.result import Result, ServerResult, Share, Status, worst
from connguard.model.source import Source


@record
class Load:
    """A database, a pooler's client limit or a quota, with what presses on it."""

    kind: str  # "database", "pooler" or "quota"
    id: str
    name: str
    environment: str
    source: Source | None
    status: Status
    peak: Range
    budget: Range
    limit: Range  # the budget before headroom
    shares: tuple[Share, ...]
    target: str  # the id of the database or pooler whose remedies are this load's
    database: ServerResult | None = None  # when it is one

    @property
    def verdict(self) -> str:
        return self.database.verdict if self.database else ""

    @property
    def ceiling(self) -> Range | None:
        return self.database.server.max_connections if self.database else None


@record
class Cause:
    """One setting that changed, or with no label a workload that came or went, whose peak is then the figure."""

    subject: str  # the workload, or the load itself
    label: str
    before: Range | None
    after: Range | None
    effect: Count  # infinite when a bound was lost or gained
    source: Source | None  # in the new tree
    on_budget: bool = False  # the effect is on the budget, not the peak

    @property
    def harm(self) -> Count:
        return -self.effect if self.on_budget else self.effect

    @property
    def is_doubt(self) -> bool:
        """It loses a bound, and proves nothing."""
        return bool(self.label and self.after and self.after.is_open and self.harm == INFINITE)


@record
class Change:
    """`blame` is OVER if an overrun is new or larger, and INCOMPLETE if what cannot be judged got tighter."""

    before: Load | None
    after: Load | None
    causes: tuple[Cause, ...]  # the most harmful first
    blame: Status

    @property
    def load(self) -> Load:
        load = self.after or self.before
        assert load
        return load


class Loosening(NamedTuple):
    """An edit to connguard.yaml that makes the check easier to pass."""

    setting: str  # "databases.orders.headroom"
    edit: str  # "20 → 0"
    source: Source | None
    path: tuple[str, ...] = ()  # in the config, where it is one setting there


@record
class Comparison:
    before: Result
    after: Result
    changes: tuple[Change, ...]  # only loads that differ, the most blamed first
    new_gaps: tuple[Finding, ...] = ()
    closed_gaps: tuple[Finding, ...] = ()
    loosenings: tuple[Loosening, ...] = ()
    base: str = ""  # what `before` is, as a person would name it
    notes: tuple[str, ...] = ()  # how `before` had to be adapted
    decides: bool = True  # False for a what-if or a live reading, where nobody is to blame
    new_hazards: tuple[Finding, ...] = ()

    @property
    def blame(self) -> Status:
        """What the change did, which decides the exit status in place of the result's own status."""
        if self.new_hazards:
            return Status.OVER
        return worst((Status.INCOMPLETE if self.new_gaps else Status.OK, *(change.blame for change in self.changes)))

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.new_gaps or self.closed_gaps or self.new_hazards or self.loosenings)
