"""One server or pooler in the terminal report: its verdict, its rungs and who loads it."""

from functools import cache

from connguard.budget.room import room_left
from connguard.budget.verdicts import within
from connguard.model.names import title_of
from connguard.model.ranges import INFINITE
from connguard.model.result import EnvironmentResult, Judged, ProxyResult, ServerResult, Status
from connguard.model.rules import Rule
from connguard.model.source import Origin
from connguard.report import hazards, terminal_rows
from connguard.report.breaking import outlook, rungs_of, standing
from connguard.report.page import COLOURS, Page, shortened
from connguard.report.room import Room
from connguard.report.rows import headroom_of
from connguard.report.terminal_rows import LONGEST_NAME, SHORTEST_NAME
from connguard.report.text import bar, short

_ROOMY_CLIENTS = 3


def headline(page: Page, title: str, status: Status, word: str, figures: str, may_wrap: bool = True) -> None:
    """`word` starts with the status."""
    word = status.upper() + word.removeprefix(status)
    spare = page.view.width - len(word) - 6
    if not may_wrap and spare - len(figures) >= LONGEST_NAME:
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
    if result.server.max_connections.is_open and result.peak.low and not result.needs.is_unlimited:
        return f"peak {short(result.peak)}, needs {short(result.needs)}"
    return f"peak {short(result.peak)}, budget {short(result.budget)}"


class Block:
    def __init__(self, environment: EnvironmentResult, result: Judged) -> None:
        self.environment, self.result = environment, result
        self._outlook = outlook(result)
        self._room_left = cache(self._room_to_scale)  # a page is laid out many times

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
        if room.has_details:
            text = self._room_left(None if page.view.verbose else _ROOMY_CLIENTS)
            page.paragraph(text, "  ", "    ", most=room.message_lines)
        if room.has_ladder and result.shares:
            page.gap()
            _ladder(page, result)
        if isinstance(result, ServerResult) and room.has_details:
            _basis(page, result)
        if room.rows != 0 and result.shares:
            terminal_rows.write(page, self.environment, result, room)
        if (rollouts := self.environment.fleet.rollouts) and room.has_details:
            page.cited(f"  rollouts {rollouts}: only that many overlaps count", rollouts.source)

    def _room_to_scale(self, most: int | None) -> str:
        doubted = (each.subject for each in self.environment.findings if each.rule == Rule.CEILING_ABOVE_MEMORY)
        if self.result.status is not Status.OK or self.result.target.id in doubted:
            return ""
        clients = [share.client for share in self.result.shares if share.client and not share.environment]
        room = room_left(self.environment, clients, most)
        names = {each.id: each.name for each in clients}
        counts = [
            f"{names[id]} without bound" if count == INFINITE else f"{names[id]} to {count:,}{' instances' * (not at)}"
            for at, (id, count) in enumerate(room.items())
        ]
        return f"Room to scale{', one at a time' * bool(counts[1:])}: {', '.join(counts)}" if counts else ""


def _ladder(page: Page, result: Judged) -> None:
    rungs = rungs_of(result)
    names, figures = max(len(name) for name, _ in rungs), max(len(short(figure)) for _, figure in rungs)
    budget = result.budget if isinstance(result, ServerResult) else result.limit
    width = min(45, page.view.width - names - figures - 6)
    bars = [bar(each, budget, result.limit, width, rungs[-1].figure) * (width > SHORTEST_NAME) for _, each in rungs]
    page.line(f"  {'connections':<{names + figures + 2}}  {_legend(bars[0])}", dim=True)
    for (name, figure), drawn in zip(rungs, bars, strict=True):
        colour = COLOURS[within(figure, budget)]
        page.painted(page.paint(f"  {name:<{names}}  {short(figure):>{figures}}  "), page.paint(drawn, colour))


def _legend(drawn: str) -> str:
    """The names of a bar's marks, each beside its mark."""
    zones = [len(zone) for zone in drawn.split("│")]
    if len(zones) < 3:
        return f"{'limit':>{zones[0]}}│" if zones[1:] and zones[0] >= len("limit") else ""
    if zones[0] < len("budget"):
        return ""
    is_inside = zones[1] > len("limit") > zones[2]
    return f"{'budget':>{zones[0]}}│{'limit' * is_inside:>{zones[1]}}│{'limit' * (not is_inside)}"


def _basis(page: Page, result: ServerResult) -> None:
    server, ceiling = result.server, result.server.max_connections
    if ceiling.is_open:
        return
    whose = f", default of {ceiling.note}" if ceiling.origin is Origin.DEFAULT and ceiling.note else ""
    whose = whose if page.view.verbose else whose.partition(", between")[0]
    page.cited_paragraph(f"max_connections {short(ceiling)}{whose}", ceiling.source, "  ")
    limit = f"less {short(server.reserved)} reserved and {short(result.admin)} admin: limit {short(result.limit)}"
    budget = f"less {headroom_of(result)}: budget {short(result.budget)}" if server.headroom.high else ""
    both = "; ".join(filter(None, (limit, budget)))
    for line in (both,) if 2 + len(both) <= page.view.width else (limit, budget):
        page.paragraph(line, "  ", "    ")
