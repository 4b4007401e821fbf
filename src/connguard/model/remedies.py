"""Changes that bring a load within its limit."""

from collections.abc import Callable
from typing import NamedTuple

from connguard.model.ranges import Range, Role
from connguard.model.records import record
from connguard.model.source import Origin


class Edit(NamedTuple):
    setting: Range  # as it is now
    to: int

    def __str__(self) -> str:
        if self.setting.origin is Origin.DEFAULT:
            return f"set {self.setting.label} to {self.to}{self.setting.unit} (default {self.setting})"
        return f"{self.setting.label} {self.setting} → {self.to}{self.setting.unit}"


class Machine(NamedTuple):
    name: str
    ceiling: Range  # by default
    reserved: Range


class Provider(NamedTuple):
    """What can be had where a server runs."""

    name: str
    pooler: str  # its own, if the server is known to be there
    pooler_share: str  # the setting that gives that pooler a percentage of the ceiling, if it takes one
    highest_ceiling: int
    always_unreserved: int  # of an account's limit on functions
    smallest_machine: Callable[[int], Machine | None]  # that does as well as this max_connections


@record
class Remedy:
    kind: str  # "trim", "pool", "cap", "rollout", "pooler-size", "split", "pooler", "client-limit" or "ceiling"
    summary: str
    peak: Range  # with it applied
    edits: tuple[Edit, ...] = ()
    cautions: tuple[str, ...] = ()
    is_partial: bool = False  # it ends the overrun, but unknown figures keep the status from being ok
    starves: bool = False  # it leaves a process with fewer connections than threads

    @property
    def is_drastic(self) -> bool:
        """It leaves a pool or count less than a quarter of what it is, where that was in use."""
        cuts = (edit for edit in self.edits if edit.setting.role is not Role.OVERFLOW and not edit.setting.is_unlimited)
        return self.kind not in ("trim", "rollout") and any(4 * edit.to < edit.setting.low for edit in cuts)

    @property
    def names_its_edits(self) -> bool:
        return all(str(edit) in self.summary for edit in self.edits)

    @property
    def edits_literals(self) -> bool:
        """Whether it could be made by changing numbers that stand in deployment files or source."""
        return bool(self.edits) and all(
            edit.setting.origin is Origin.WRITTEN and edit.setting.source for edit in self.edits
        )
