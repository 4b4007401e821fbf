"""The table of who loads a server or pooler, and where its figures are set."""

import re
from collections.abc import Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple

from connguard.model.fleet import Connection
from connguard.model.ranges import Range, Role
from connguard.model.result import EnvironmentResult, Judged, Share
from connguard.model.source import Origin, Source
from connguard.report.page import Page, shortened
from connguard.report.room import Room
from connguard.report.rows import HEADINGS, cells_of, cells_of_the_rest, overlap_among
from connguard.report.text import clean, short

LONGEST_NAME = 36
SHORTEST_NAME = 12
_NARROW_HEADINGS = ("workload", "count", "roll", "procs", "pool", "peak")
_BEHIND_A_POOLER = "└ "
_SET_IN_A_FILE = (Origin.WRITTEN, Origin.DECLARED, Origin.LIVE)


class _Row(NamedTuple):
    lead: str
    cells: Sequence[str]
    share: Share | None  # None: it stands for the rest

    @property
    def source(self) -> Source | None:
        return self.share.source if self.share else None


def write(page: Page, environment: EnvironmentResult, result: Judged, room: Room) -> None:
    rows = list(_rows(environment, result, room.rows))
    names, (heading, *lines) = _aligned(rows, page.view.width)
    has_room = all(len(heading) + 3 + len(page.view.place(row.source)) <= page.view.width for row in rows)
    page.gap()
    page.line(heading, dim=True)
    for line, row in zip(lines, rows, strict=True):
        page.cited(line, row.source if has_room else None)
    if room.has_details:
        page.paragraph(overlap_among(result.shares), "  ", dim=True)
    shares = [(name, row.share) for name, row in zip(names, rows, strict=True) if row.share]
    counts = [(name, holder.instances, "") for name, share in shares if (holder := share.client or share.proxy)]
    counts = [each for each in counts if not has_room and (each[1].high > 1 or room.settings is None)]
    pools = [(name, share.connection.pool, _overflow(share.connection)) for name, share in shares if share.connection]
    for figures in (counts, pools):
        _settings(page, figures, len(shares), room.settings)


def _rows(environment: EnvironmentResult, result: Judged, most: int | None) -> Iterator[_Row]:
    """On a first screen a pooler has no table of its own, so its largest clients follow its row."""
    behind = {each.proxy.id: each.shares for each in environment.proxies if most}
    tipping = result.tipping.client.id if result.tipping else None
    for row in _largest(result.shares, most, tipping):
        yield row
        if most and row.share and row.share.proxy and not row.share.environment:
            yield from _largest(behind.pop(row.share.id, ()), most // 2, tipping, _BEHIND_A_POOLER)


def _largest(shares: Sequence[Share], most: int | None, wanted: str | None, lead: str = "") -> Iterator[_Row]:
    """With the one whose id is `wanted` among them."""
    shown, hidden = list(shares), []
    if most and len(shares) > most + 1:
        shown, hidden = shown[:most], shown[most:]
        if (at := next((at for at, each in enumerate(hidden) if each.id == wanted), None)) is not None:
            shown.append(hidden.pop(at))
    yield from (_Row(lead, _cells(share, shown), share) for share in shown)
    if hidden:
        yield _Row(lead, cells_of_the_rest(hidden), None)


def _cells(share: Share, shares: Sequence[Share]) -> tuple[str, ...]:
    """What tells a long name from a namesake in another table gives way before the name itself."""
    name, *figures = cells_of(share)
    if len(name) > LONGEST_NAME and (client := share.client) and client.qualifier and not share.environment:
        has_namesake = any(each is not share and each.client and each.client.name == client.name for each in shares)
        name = name if has_namesake else client.name
    return name, *figures


def _aligned(rows: Sequence[_Row], width: int) -> tuple[list[str], list[str]]:
    """The names as shown, and the lines. Where there is no room for all columns, those that only multiply go."""
    for headings, columns in ((HEADINGS, range(1, 6)), (_NARROW_HEADINGS, range(1, 6)), (_NARROW_HEADINGS, (5,))):
        table = [headings, *(row.cells for row in rows)]
        widths = {column: max(len(cells[column]) for cells in table) + 2 for column in columns}
        if (spare := width - 2 - sum(widths.values())) >= SHORTEST_NAME:
            break
    names = _names(rows, min(LONGEST_NAME, spare))
    firsts = [headings[0], *(row.lead + name for row, name in zip(rows, names, strict=True))]
    longest = max(map(len, firsts))
    return names, [
        f"  {first.ljust(longest)}{''.join(cells[at].rjust(size) for at, size in widths.items())}"
        for first, cells in zip(firsts, table, strict=True)
    ]


def _names(rows: Sequence[_Row], width: int) -> list[str]:
    """Names that are too long first lose the words that all of them start with."""
    own = [clean(row.cells[0]) for row in rows if row.share]
    is_tight = any(len(row.lead + row.cells[0]) > width for row in rows)
    common = re.match(r".{4,}[-_./]", commonprefix(own)) if is_tight and len(set(own)) > 1 else None
    names = (f"…{clean(row.cells[0])[common.end() :]}" if common and row.share else row.cells[0] for row in rows)
    return [shortened(name, width - len(row.lead)) for name, row in zip(names, rows, strict=True)]


def _overflow(connection: Connection) -> str:
    """Such as " + max_overflow 10"."""
    found = [each for each in connection.per_instance.leaves() if each.role is Role.OVERFLOW and each.high]
    if len(found) != 1 or connection.pool.operands:
        return ""
    label, size = found[0].label, short(found[0])
    return f" + unknown ({label})" if size == "?" else f" + {label} {size}"


def _settings(page: Page, figures: Sequence[tuple[str, Range, str]], rows: int, most: int | None) -> None:
    """Each figure comes with its row's name and what is added to it. One that sizes a single row says which."""
    owners: dict[tuple[str, Source | None], dict[str, None]] = {}
    for name, figure, added in figures:
        for leaf in figure.chosen().leaves():
            text = f"{leaf.label} {short(leaf)}{added}"
            if leaf.origin is Origin.DEFAULT and leaf.high > 1:
                owners.setdefault((f"{text}, default of {leaf.note}", None), {})[name] = None
            elif leaf.source and leaf.origin in _SET_IN_A_FILE:
                owners.setdefault((text, leaf.source), {})[name] = None
    told: set[str] = set()
    for (text, source), (name, *others) in owners.items():
        if most is None or (text not in told and len(told) < most):
            told.add(text)
            is_named = rows > 1 and not others and len(f"  {name}: {text}") <= page.view.width
            page.cited(f"  {name}: {text}" if is_named else f"  {shortened(text, page.view.width - 2)}", source)
