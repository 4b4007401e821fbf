"""The sizes that a change raises, adds or lifts, and the ceilings that it lowers. It knows nothing of the fleet."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from connguard.budget.compare.pairing import pair
from connguard.catalog import table
from connguard.catalog.sizes import Sort
from connguard.catalog.words import split
from connguard.files.tree import Tree
from connguard.formats.sizes import Size
from connguard.gate.references import referred_to
from connguard.gate.relevance import may_hold_sizes, relevant_sizes
from connguard.gate.signs import shows
from connguard.gate.text import Text, text_of
from connguard.model.patterns import regex
from connguard.model.ranges import INFINITE

_MAY_BE_A_VALUE = regex(
    r"(?i)(?<![\w.])\d+(?!\w|\.\d+\.)|-[wc]\d|true|false|\b(?:on|off|yes|no)\b|class|type|tier|sku|size|plan|flavor"
)
_CONSTANT = regex(  # LIMIT = 25, or a number on a line of its own
    r"""\s*+(?:(?:[a-z]++ ){0,4}[A-Z_]{3,}+[: \w]{0,12}= *+|(?:const|default)\b.{0,40}?)?["']?\d++\W*+\Z"""
)
_LONGEST_LINE, _BULK = 2000, 200_000
_MACHINE_SIZES = ("NANO", "MICRO", "SMALL", "MEDIUM", "LARGE", "XLARGE")
_NUMBERED_PLAN = regex(r"-(\d{1,6})(?:gb)?\Z", re.IGNORECASE)  # business-16, db-s-4vcpu-8gb
_CAPS = Sort.POOL | Sort.MAXIMUM
_PER_MACHINE = Sort.PROCESSES | Sort.INSTANCES | Sort.POOL


class Raise(NamedTuple):
    before: Size | None  # None: it is added
    after: Size | None  # None: it was a cap, and is gone
    file: Text  # in the new tree

    @property
    def size(self) -> Size:
        size = self.after or self.before
        assert size
        return size


def raises_between(base: Tree, tree: Tree, changed: Sequence[str], scanned: Sequence[str]) -> list[Raise]:
    old: list[Size] = []
    new: list[Size] = []
    unfixed: list[Raise] = []
    files: dict[str, Text] = {}
    opened = tuple(tree.opened)  # as the scan left it
    for path in (path for path in changed if may_hold_sizes(path, scanned)):
        was, now = text_of(base, path), text_of(tree, path)
        gone, come = _rows_only_in(was, now), _rows_only_in(now, was)
        if _may_alter_a_size(path, was, now, gone + come):
            names = referred_to(tree, come, opened) if gone and not shows("source", path) else {}
            earlier, files[path] = Text(base, path, was, names), Text(tree, path, now, names)
            old += (sizes := relevant_sizes(earlier))
            new += relevant_sizes(files[path])
            unfixed += (Raise(size, None, files[path]) for size in sizes if _is_unfixed(size, earlier, come))
    found = (Raise(was, now, files[size.source.file]) for was, now in _paired(old, new) if (size := now or was))
    return [*filter(_is_worse, found), *unfixed]


def _rows_only_in(text: str, other: str) -> list[str]:
    return [row[:_LONGEST_LINE] for row in Counter(text.split("\n")) - Counter(other.split("\n"))]


def _is_unfixed(size: Size, earlier: Text, come: Sequence[str]) -> bool:
    """A number gives way to one that follows the machine."""
    rows = (row for row in come if size.key in row and shows("follows_the_machine", row))
    return bool(size.sort & _PER_MACHINE) and any(rows) and not shows("follows_the_machine", earlier.row_of(size))


def _may_alter_a_size(path: str, was: str, now: str, differing: Sequence[str]) -> bool:
    """At a glance, since most changes alter none. In source and in bulk data, a size's line has to look like one."""
    rows = [row for row in differing if _MAY_BE_A_VALUE.search(row)]
    if not shows("source", path) and len(now) < _BULK:
        return bool(rows) or (not differing and was != now)  # two values may have changed places
    if path.endswith(".sql"):
        return any(shows("resizes", row) for row in rows)
    if shows("test_source", path) and not shows("infrastructure", now):
        return False
    return any(shows("size_lines", row) or _CONSTANT.match(row) for row in rows)


def _paired(old: Sequence[Size], new: Sequence[Size]) -> Iterator[tuple[Size | None, Size | None]]:
    """A size that is renamed or moved continues itself, but never in place of one that stayed where it was."""

    def name(size: Size) -> str:
        return size.source.file.rpartition("/")[2]

    yield from pair(
        old,
        new,
        lambda size: (size.source.file, size.path, size.source.line, size.text),
        lambda size: (size.source.file, size.path, size.text),
        lambda size: (size.source.file, size.path),
        lambda size: (name(size), size.path, size.text),
        lambda size: (size.source.file, size.key, size.text),
        lambda size: (size.key, size.text),
        lambda size: (name(size), size.path),
        lambda size: (size.sort, size.text),
        lambda size: (size.source.file, size.key),
    )


def _is_worse(change: Raise) -> bool:
    was, now = change.before, change.after
    if now is None:
        return _is_lifted(change.size, change.file)
    if was is None and now.sort & (Sort.CEILING | Sort.INSTANCE_CLASS):
        return shows("resizes", change.file.command_of(now)) or shows("resizes", change.file.path)
    if now.sort is Sort.INSTANCE_CLASS:
        return was is not None and _is_smaller(was.text, now.text)
    if now.sort is Sort.SWITCH:
        return was is not None and was.number != now.number == _harmful_position(now)
    if now.sort is Sort.CEILING:
        return was is not None and 0 < (now.number or 0) < (was.number or 0)
    if was:
        return amount(now) > amount(was)
    if change.file.is_application and not (change.file.names_sql or shows("runners", change.file.text)):
        return False  # a new constant, which nothing ties to a database
    return amount(now) > 1 or (amount(now) == 1 and now.sort is Sort.POOL and change.file.names_sql)


def amount(size: Size) -> float:
    """Most libraries take a pool of 0 for no limit, and most platforms a maximum of -1."""
    number = size.number or 0
    is_unlimited = number < 0 or (number == 0 and size.sort is Sort.POOL)
    return INFINITE if is_unlimited and size.sort & (_CAPS | Sort.OVERFLOW) else number


def _is_lifted(cap: Size, file: Text) -> bool:
    """What it capped is still there, and no number of its name is."""
    is_still_set = any(size.path == cap.path for size in file.all_sizes.found)
    if cap.sort is Sort.CEILING:
        is_above_a_default = amount(cap) > int(min(table("ceilings")["engines"].values()))
        return bool(file.text) and shows("resizes", file.path) and not is_still_set and is_above_a_default
    is_a_cap = cap.sort & _CAPS or (cap.sort is Sort.INSTANCES and cap.number == 0)
    if not is_a_cap or amount(cap) == INFINITE or cap.is_fallback or not file.text:
        return False
    holder = cap.path[:-2] if {"POOL", "SCALING"} & {*split("".join(cap.path[-2:-1]))} else cap.path[:-1]
    is_placed = file.is_application or len(holder) > 0 or cap.key.startswith("-")
    return is_placed and not is_still_set and (not holder or file.all_sizes.has(holder))


def _harmful_position(switch: Size) -> int:
    """Scaling and workers do harm when they are on, and a pooler when it is off."""
    name = " ".join(switch.path[-2:])
    protects = shows("poolers", name) or bool({"POOL", "POOLING", "SUSPEND"} & {*split(name)})
    return int(protects == ("disable" in name.lower()))


def _is_smaller(old: str, new: str) -> bool:
    from connguard.capacity.ceilings import ceiling_of

    if old == new:
        return False
    was, now = (ceiling_of(name, None, None) or ceiling_of(f"db.{name}", None, None) for name in (old, new))
    if was and now:
        return now.max_connections.ends < was.max_connections.ends
    if all(numbered := [_NUMBERED_PLAN.search(name) for name in (old, new)]):
        was_number, now_number = (int(each[1]) for each in numbered if each)
        return now_number < was_number
    return 0 <= _rank(new) < _rank(old)


def _rank(machine: str) -> int:
    found = re.search(r"(\d*)(nano|micro|small|medium|x?large)(\d*)\Z", machine, re.IGNORECASE)
    return _MACHINE_SIZES.index(found[2].upper()) + int(found[1][:3] or found[3][:3] or 0) if found else -1
