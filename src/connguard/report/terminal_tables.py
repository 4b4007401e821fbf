"""One server or pooler in the terminal report: its verdict, its rungs and who loads it."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

from connguard.budget.room import room_left
from connguard.budget.verdicts import within
from connguard.model import ranges
from connguard.model.names import title_of
from connguard.model.ranges import INFINITE, ZERO, Range
from connguard.model.result import EnvironmentResult, Judged, ProxyResult, ServerResult, Share, Status
from connguard.model.rules import Rule
from connguard.model.source import Origin, Source
from connguard.report import hazards
from connguard.report.breaking import outlook, rungs_of, standing
from connguard.report.page import COLOURS, Page, shortened
from connguard.report.room import Room
from connguard.report.rows import HEADINGS, cells_of, derivation, peak_cell
from connguard.report.text import bar, counted, short

_LONGEST_NAME = 36
_SHORTEST_NAME = 12
_NARROW_HEADINGS = ("workload", "count", "roll", "procs", "pool", "peak")
_ROOMY_CLIENTS = 3


def headline(page: Page, title: str, status: Status, word: str, figures: str, may_wrap: bool = True) -> None:
    """`word` starts with the status."""
    word = status.upper() + word.removeprefix(status)
    spare = page.view.width - len(word) - 6
    if not may_wrap and spare - len(figures) >= _LONGEST_NAME:
        title = shortened(title, spare - len(figures))
    title = shortened(title, spare + 3)
    start = (page.paint(title, bold=True), "   ", page.paint(word, COLOURS[status], bold=True))
    if len(title) + len(figures) <= spare:
        page.painted(*start, "   ", page.paint(figures))
    else:
        page.painted(*start)
        page.paragraph(figures, "  ")


def name_of(result: Judged) -> str:
    return f"{'pooler ' if isinstance(result, ProxyResult) else ''}{title_of(result.target)}"


def figures_of(result: Judged) -> str:
    if isinstance(result, ProxyResult):
        limit = "" if result.client_limit.is_unlimited else f" of {short(result.client_limit)}"
        clients = f"clients {short(result.clients)}{limit}" if result.shares else "no client in sight"
        return f"{clients}, opens {short(result.server)}"
    if not result.shares:
        return "no client"
    if result.server.max_connections.is_open and result.needs.low and not result.needs.is_unlimited:
        return f"peak {short(result.peak)}, needs {short(result.needs)}"
    return f"peak {short(result.peak)}, budget {short(result.budget)}"


class Block:
    def __init__(self, environment: EnvironmentResult, result: Judged) -> None:
        self.environment, self.result = environment, result
        self._outlook = outlook(result)

    def write(self, page: Page, room: Room) -> None:
        result = self.result
        page.gap()
        headline(
            page,
            f"{self.environment.name} · {name_of(result)}",
            result.status,
            standing(result),
            hazards.beside(figures_of(result), self.environment.findings),
        )
        page.paragraph(self._outlook, "  ", most=room.message_lines)
        if room.has_details and (counts := self._room_left(None if page.view.verbose else _ROOMY_CLIENTS)):
            page.paragraph(f"Room to scale, for any one of: {', '.join(counts)}", "  ", "    ", most=room.message_lines)
        if room.has_ladder and result.shares:
            page.gap()
            _ladder(page, result)
        if isinstance(result, ServerResult) and room.has_details:
            _basis(page, result)
        if room.rows != 0 and result.shares:
            _table(page, result.shares, room)
        if (rollouts := self.environment.fleet.rollouts) and room.has_details:
            page.cited(f"  rollouts {rollouts}: only that many overlaps count", rollouts.source)

    @cached_property
    def _room_left(self) -> Callable[[int | None], list[str]]:
        return cache(self._room_of_first)  # a page is laid out many times

    def _room_of_first(self, most: int | None) -> list[str]:
        doubted = (each.subject for each in self.environment.findings if each.rule == Rule.CEILING_ABOVE_MEMORY)
        if self.result.status is not Status.OK or self.result.target.id in doubted:
            return []
        clients = [share.client for share in self.result.shares if share.client and not share.environment]
        room = room_left(self.environment, clients, most)
        return [
            f"{each.name} {'without bound' if room[each.id] == INFINITE else f'to {room[each.id]:,}'}"
            for each in clients
            if each.id in room
        ][:most]


def _ladder(page: Page, result: Judged) -> None:
    rungs = rungs_of(result)
    names, figures = (
        max(len(text) for text in column) for column in zip(*((n, short(f)) for n, f in rungs), strict=True)
    )
    budget = result.budget if isinstance(result, ServerResult) else result.limit
    width = min(45, page.view.width - names - figures - 6)
    for name, figure in rungs:
        drawn = bar(figure, budget, result.limit, width, rungs[-1].figure) if width > _SHORTEST_NAME else ""
        colour = COLOURS[within(figure, budget)]
        page.painted(page.paint(f"  {name:<{names}}  {short(figure):>{figures}}  "), page.paint(drawn, colour))


def _basis(page: Page, result: ServerResult) -> None:
    ceiling = result.server.max_connections
    if ceiling.is_open:
        return
    page.paragraph(f"budget {short(result.budget)} │ limit {short(result.limit)}: {derivation(result)}", "  ", "    ")
    whose = f", default of {ceiling.note}" if ceiling.origin is Origin.DEFAULT and ceiling.note else ""
    whose = whose if page.view.verbose else whose.partition(", between")[0]
    page.cited_paragraph(f"max_connections {short(ceiling)}{whose}", ceiling.source, "  ")


def _table(page: Page, shares: Sequence[Share], room: Room) -> None:
    shown = shares
    if room.rows and len(shares) > room.rows + 1:
        shown = shares[: room.rows]
    rows: list[tuple[Sequence[str], Source | None]] = [(_cells(share, shown), share.source) for share in shown]
    if hidden := shares[len(shown) :]:
        rest = peak_cell(ranges.total(share.peak for share in hidden))
        rows.append(((counted(len(hidden), "other"), "", "", "", "", rest), None))
    heading, *lines = _aligned([cells for cells, _ in rows], page.view.width)
    has_room = all(len(heading) + 3 + len(page.view.place(source)) <= page.view.width for _, source in rows)
    page.gap()
    page.line(heading, dim=True)
    for line, (_, source) in zip(lines, rows, strict=True):
        page.cited(line, source if has_room else None)
    if room.has_details and any(share.peak is ZERO and share.client and share.client.account for share in shares):
        page.paragraph("above: functions fill the account's limit once, so one row counts them all.", "  ", dim=True)
    counts = [] if has_room else [holder.instances for share in shown if (holder := share.client or share.proxy)]
    counts = [each for each in counts if each.high > 1 or room.settings is None]
    for figures in (counts, [share.connection.pool for share in shown if share.connection]):
        _settings(page, figures, room.settings)


def _aligned(rows: Sequence[Sequence[str]], width: int) -> list[str]:
    """Under their headings. Where there is no room for all columns, those that only multiply are left out."""
    for headings, columns in ((HEADINGS, range(1, 6)), (_NARROW_HEADINGS, range(1, 6)), (_NARROW_HEADINGS, (5,))):
        table = [headings, *rows]
        widths = {column: max(len(cells[column]) for cells in table) + 2 for column in columns}
        if (spare := width - 2 - sum(widths.values())) >= _SHORTEST_NAME:
            break
    names = min(max(len(cells[0]) for cells in table), _LONGEST_NAME, spare)
    return [
        f"  {shortened(cells[0], names).ljust(names)}{''.join(cells[at].rjust(size) for at, size in widths.items())}"
        for cells in table
    ]


def _cells(share: Share, shares: Sequence[Share]) -> tuple[str, ...]:
    """What tells a long name from a namesake in another table gives way before the name itself."""
    name, *figures = cells_of(share)
    if len(name) > _LONGEST_NAME and (client := share.client) and client.qualifier and not share.environment:
        has_namesake = any(each is not share and each.client and each.client.name == client.name for each in shares)
        name = name if has_namesake else client.name
    return name, *figures


def _settings(page: Page, figures: Sequence[Range], most: int | None) -> None:
    """Where the figures are set, as those lines have them, and each once however many rows it sizes."""
    settings: dict[tuple[str, Source | None], None] = {}
    for figure in (leaf for each in figures for leaf in each.chosen().leaves()):
        if figure.origin is Origin.DEFAULT and figure.high > 1:
            settings[f"{figure.label} {short(figure)}, default of {figure.note}", None] = None
        elif figure.source and figure.origin in (Origin.WRITTEN, Origin.DECLARED, Origin.LIVE):
            settings[f"{figure.label} {short(figure)}", figure.source] = None
    for text, source in list(settings)[:most]:
        page.cited(f"  {shortened(text, page.view.width - 2)}", source)
