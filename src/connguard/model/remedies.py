"""Changes that bring a load within its limit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from connguard.model.ranges import Range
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
    highest_ceiling: int
    always_unreserved: int  # of an account's limit on functions
    smallest_machine: Callable[[int], Machine | None]  # that does as well as this max_connections


@dataclass(slots=True)
class Remedy:
    kind: str  # "pool", "cap", "rollout", "pooler-size", "split", "pooler", "client-limit" or "ceiling"
    summary: str
    peak: Range  # with it applied
    edits: tuple[Edit, ...] = ()
    cautions: tuple[str, ...] = ()
    is_partial: bool = False  # it ends the overrun, but unknown figures keep the status from being ok

    @property
    def names_its_edits(self) -> bool:
        return all(str(edit) in self.summary for edit in self.edits)

    @property
    def edits_literals(self) -> bool:
        """Whether it could be made by changing numbers that stand in deployment files or source."""
        return bool(self.edits) and all(
            edit.setting.origin is Origin.WRITTEN and edit.setting.source for edit in self.edits
        )
