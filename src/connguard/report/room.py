"""How much of each part a terminal report shows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from connguard.model.records import frozen_record
from connguard.model.result import Status

SCREEN = 40  # lines


@frozen_record
class Room:
    """The most of each. None is all."""

    rows: int | None = None
    settings: int | None = None  # of counts, and of pools
    remedies: int | None = None
    edits: int | None = None  # of one remedy
    others: int | None = None  # databases and environments that get a line
    questions: int | None = None
    entries: int | None = None  # in each section of the config
    assumptions: int | None = None
    remarks: int | None = None  # of advice, and of notes
    message_lines: int | None = None
    has_ladder: bool = True
    has_details: bool = True  # the budget's derivation, the room left, and the places of questions and remedies


_Steps = tuple[dict[str, Any], ...]

_BAREST = Room(0, 0, 0, 0, 0, 0, 1, 0, 0, 3, has_ladder=False, has_details=False)
_FIGURES: _Steps = ({"has_ladder": True}, {"rows": 2}, {"others": 2}, {"has_details": True})
_ESSENTIALS: dict[Status, _Steps] = {
    Status.OVER: ({"remedies": 2}, *_FIGURES, {"edits": 2}, {"remedies": 3}, {"questions": 1}),
    Status.INCOMPLETE: (
        {"questions": 1},
        {"entries": 2},
        {"message_lines": 5},
        {"questions": 2},
        *_FIGURES,
        {"questions": 3},
    ),
    Status.OK: (*_FIGURES, {"assumptions": 3}),
}
_THE_REST: _Steps = (
    *({"settings": 1}, {"rows": 4}, {"entries": 3}, {"message_lines": 6}, {"assumptions": 1}, {"others": 4}),
    *({"questions": 2}, {"questions": 3}, {"remedies": 4}, {"entries": 5}, {"assumptions": 3}, {"remarks": 1}),
    *({"settings": 3}, {"rows": 6}, {"edits": 5}, {"others": 12}, {"rows": 8}, {"entries": 8}, {"remarks": 3}),
    {"remedies": 6},
)


def roomiest(status: Status, fits: Callable[[Room], bool]) -> Room:
    """Takes each step that fits, in the order in which a reader with this verdict needs them."""
    room, steps = _BAREST, (*_ESSENTIALS[status], *_THE_REST)
    most_of = {part: max(step.get(part, 0) for step in steps) for part in set().union(*steps)}
    if fits(fullest := replace(room, **most_of)):
        return fullest
    for step in steps:
        if all(getattr(room, part) < most for part, most in step.items()) and fits(larger := replace(room, **step)):
            room = larger
    return room
