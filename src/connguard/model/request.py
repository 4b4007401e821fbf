"""What one scan is asked to do."""

from collections.abc import Callable
from dataclasses import field
from datetime import date

from connguard.model.records import frozen_record

STANDARD_INPUT = "<stdin>"  # the path of manifests that were piped in


def _silently(step: str) -> None:
    pass


@frozen_record
class Request:
    paths: tuple[str, ...]  # in the tree
    config: str | None = None  # in the tree; None: look for one
    max_connections: int | None = None
    environments: tuple[str, ...] = ()  # only these; none: all
    fail_on: str | None = None  # None: as the config says
    allow_remote: bool = False
    with_remedies: bool = True
    only_worst_remedies: bool = False  # for the one overrun that a first screen shows in full
    searches_for_hazards: bool = True  # that a pooler would bring, where one is a remedy
    today: date = field(default_factory=date.today)
    progress: Callable[[str], None] = _silently  # told what is being read
