"""The tree of figures behind a number, down to source lines."""

from collections.abc import Callable, Sequence

from connguard.budget.room import room_left
from connguard.model import ranges
from connguard.model.fleet import Client
from connguard.model.ranges import INFINITE, ONE_OF, PRODUCT, SUM, Range
from connguard.model.result import EnvironmentResult, Judged, ServerResult
from connguard.model.source import Origin
from connguard.report.breaking import outlook, standing
from connguard.report.page import Page
from connguard.report.terminal_tables import headline
from connguard.report.text import short

Quote = Callable[[Range], tuple[str, int, int] | None]  # a figure's line, with its number's start and length

_SYMBOLS = {SUM: " + ", PRODUCT: " × ", ONE_OF: " or "}
_ORIGINS = {Origin.DEFAULT: "default of {}", Origin.ASSUMED: "assumed: {}", Origin.UNKNOWN: "{}"}
_OPERANDS_IN_A_FORMULA = 6


class Explanation:
    def __init__(self, page: Page, quote: Quote) -> None:
        self._page, self._quote = page, quote
        self._shown: set[Range] = set()
        self._names: dict[Range, str] = {}

    def workload(self, environment: EnvironmentResult, client: Client) -> None:
        page = self._page
        page.gap()
        page.cited(f"{environment.name} · {client.name}, {client.kind}", client.source)
        page.paragraph(f"{'Counted' if client.connections else 'Not counted'}: {client.why}.")
        if why := environment.fleet.placements.get(client.unit):
            page.paragraph(f"In {environment.name}, because {why}.")
        if not client.connections:
            page.paragraph(
                "If it does use a database, say so in connguard.yaml under workloads, with database and pool."
            )
            return
        if client.code:
            page.paragraph(f"Its source was read from {page.view.path(client.code)}.")
        self._name_parts(client)
        if client.rest:
            self._section("instances at rest", client.at_rest().instances)
        self._section("instances at peak", client.peak_instances)
        if (most := room_left(environment, [client]).get(client.id)) is not None:
            page.paragraph(
                "It could scale without bound." if most == INFINITE else f"It could scale to {most:,} instances."
            )
        names = {each.target.id: each.target.name for each in environment.judged}
        for connection in client.connections:
            page.gap()
            targets = " or ".join(names.get(target, target) for target in connection.link.targets)
            page.paragraph(
                f"Linked to {targets}{' (assumed)' if connection.link.assumed else ''}: {connection.link.why}."
            )
            self._section("connections of one instance", connection.per_instance)

    def judged(self, environment: EnvironmentResult, result: Judged) -> None:
        self._page.gap()
        title = f"{environment.name} · {result.target.name}"
        if isinstance(result, ServerResult):
            headline(self._page, title, result.status, standing(result), f"peak {result.peak}, budget {result.budget}")
            figures = {"budget": result.budget, "peak": result.peak}
        else:
            headline(
                self._page,
                title,
                result.status,
                standing(result),
                f"clients {result.clients}, limit {result.client_limit}",
            )
            figures = {
                "client limit": result.client_limit,
                "server connections": result.server,
                "clients": result.clients,
            }
        self._page.paragraph(outlook(result), "  ")
        for share in result.shares:
            if share.client:
                self._name_parts(share.client)
        for name, figure in figures.items():
            self._section(name, figure)

    def _name_parts(self, client: Client) -> None:
        parts = {client.instances: "instances", client.surge: "rollout"}
        self._names |= {figure: name for figure, name in parts.items() if figure.operands}

    def _section(self, name: str, figure: Range) -> None:
        self._page.gap()
        self._node(figure, "", "", name)

    def _node(self, figure: Range, lead: str, indent: str, name: str = "") -> None:
        label = (
            f"{name}, {figure.label}"
            if name and figure.label and not figure.operands
            else name or self._names.get(figure, figure.label)
        )
        repeated = figure in self._shown and bool(figure.operands or figure.source)
        self._shown.add(figure)
        detail = (
            "as above"
            if repeated
            else _formula(figure.operation, figure.operands)
            if figure.operation
            else _origin(figure)
        )
        text = f"{f'{label}: ' if label else ''}{figure}{f'  ({detail})' if detail else ''}"
        self._page.paragraph(text, lead, f"{indent}  ")
        if repeated:
            return
        if not figure.operands:
            self._cite(figure, indent)
        operands = [
            each for each in figure.operands if each.operands or each.label or each.origin is not Origin.COMPUTED
        ]
        for position, operand in enumerate(operands, 1):
            branch, trunk = ("└ ", "  ") if position == len(operands) else ("├ ", "│ ")
            self._node(operand, indent + branch, indent + trunk)

    def _cite(self, figure: Range, indent: str) -> None:
        if not figure.source:
            return
        page = self._page
        page.line(f"{indent}--> {page.view.place(figure.source)}", dim=True)
        if quoted := self._quote(figure):
            text, start, length = quoted
            gutter = f"{figure.source.line} | "
            page.line(f"{indent}{gutter}{text}")
            page.painted(indent, "| ".rjust(len(gutter)), " " * start, page.paint("^" * length, "cyan"))


def _formula(operation: ranges.Operation, operands: Sequence[Range]) -> str:
    if len(operands) > _OPERANDS_IN_A_FORMULA:
        return operation.name
    figures = [short(operand) for operand in operands]
    symbol = _SYMBOLS.get(operation)
    return symbol.join(figures) if symbol else f"{operation.name}: {', '.join(figures)}"


def _origin(figure: Range) -> str:
    if figure.origin in _ORIGINS and figure.note:
        return _ORIGINS[figure.origin].format(figure.note)
    return figure.origin if figure.origin in (Origin.DECLARED, Origin.LIVE) else ""
