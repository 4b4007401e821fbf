"""The report for a terminal: one screen, or with --verbose everything."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from connguard.model.findings import Kind
from connguard.model.result import EnvironmentResult, Judged, Result, Status, worst
from connguard.model.rules import Rule
from connguard.report import hazards, terminal_findings, terminal_remedies
from connguard.report.breaking import Bounds, outlook, standing
from connguard.report.page import COLOURS, Page
from connguard.report.questions import Questions
from connguard.report.remarks import remarks
from connguard.report.room import SCREEN, Room, roomiest
from connguard.report.terminal_tables import Block, figures_of, headline, name_of
from connguard.report.text import View, counted

_IN_A_HEADLINE = (Rule.OVER_BUDGET, Rule.POOLER_CLIENT_LIMIT)


class _Line(NamedTuple):
    title: str
    status: Status
    standing: str
    figures: str


def render(result: Result, view: View, lines_above: int = 0) -> str:
    report = _Report(result, view)
    if view.verbose:
        return str(report.page(Room()))
    return str(report.page(roomiest(result.status, lambda room: len(report.page(room)) <= SCREEN - lines_above)))


def verdicts(result: Result, view: View) -> str:
    """A line for each environment, and for production when it breaks."""
    page = Page(view)
    for position, environment in enumerate(result.environments):
        headline(page, *_summary_of(environment, ranked := environment.worst_first))
        if ranked and not position:
            page.paragraph(outlook(ranked[0]), "  ")
    return str(page)


class _Report:
    """What does not depend on the room is worked out once."""

    def __init__(self, result: Result, view: View) -> None:
        self._result, self._view = result, view
        bounds = Bounds(result)
        self._questions = Questions(result, bounds, view.verbose)
        self._remarks = remarks(result, bounds, view.verbose)
        self._blocks: list[Block] = []
        self._lines: list[_Line] = []
        self._lead: _Line | None = None  # production, when another environment comes in full
        self._overruns = [
            each for each in result.findings if each.kind is Kind.OVER and each.rule not in _IN_A_HEADLINE
        ]
        self._offers = terminal_remedies.by_target(result)
        self._totals = _totals(result, view)
        if view.verbose:
            self._take_all()
        else:
            self._take_the_worst()

    def page(self, room: Room) -> Page:
        page = Page(self._view)
        if self._lead:
            headline(page, *self._lead)
        for block in self._blocks:
            block.write(page, room)
            if block is self._blocks[-1]:
                terminal_findings.overruns(page, self._overruns, room)
            terminal_remedies.write(page, block.result, self._offers.get(id(block.result.target), []), room)
        if not self._blocks:
            terminal_findings.overruns(page, self._overruns, room)
        self._write_lines(page, room)
        most = None if room.others is None else max(1, room.others // 2)
        hazards.write(page, "Pooler hazards", self._result.findings, most, room.message_lines)
        terminal_findings.questions(page, self._questions, room)
        terminal_findings.write_remarks(page, self._remarks, room)
        if self._view.verbose:
            terminal_findings.inventory(page, self._result)
            page.gap()
        status = self._result.status
        page.verdict(f"Status: {status}", COLOURS[status], self._totals)
        return page

    def _take_all(self) -> None:
        for env in self._result.environments:
            self._blocks += (Block(env, each) for each in env.judged if each.shares or each.status is Status.OVER)
            self._lines += (
                _line_of(env, each) for each in env.judged if not (each.shares or each.status is Status.OVER)
            )

    def _take_the_worst(self) -> None:
        """Production's worst comes in full, unless it fits and another environment is over."""
        ranked = [(env, env.worst_first) for env in self._result.environments]
        worst_of_each = [
            (env, own[0]) for env, own in ranked if own and (own[0].shares or own[0].status is Status.OVER)
        ]
        candidates = worst_of_each[:1]
        if candidates and candidates[0][1].status is Status.OK:
            candidates = [each for each in worst_of_each if each[1].status is Status.OVER][:1] or candidates
        self._blocks = [Block(*each) for each in candidates]
        home, in_full = candidates[0] if candidates else (ranked[0][0] if ranked else None, None)
        forms: dict[str, list[EnvironmentResult]] = defaultdict(list)  # of one deployment
        for env, _ in ranked:
            forms[env.fleet.site or env.name].append(env)
        further = {id(env) for own in forms.values() if own[2:] for env in own[1:]} - {id(home)}
        for position, (env, own) in enumerate(ranked):
            if env is home:
                self._lines += (_line_of(env, each) for each in own if each is not in_full)
            elif not position:
                self._lead = _summary_of(env, own)
            elif id(env) not in further:
                self._lines.append(_summary_of(env, own))
        for first, *others in forms.values():
            if statuses := [env.status for env in others if id(env) in further]:
                title = f"{counted(len(statuses), 'other form')} of {first.name}"
                self._lines.append(_Line(title, worst(statuses), worst(statuses), _tally(statuses)))

    def _write_lines(self, page: Page, room: Room) -> None:
        page.gap()
        lines = self._lines
        most = len(lines) if room.others is None or len(lines) <= room.others + 1 else room.others
        # Whatever else is left out, the screen shows why the status is over.
        is_told = any(block.result.status is Status.OVER for block in self._blocks)
        cause = None if is_told else next((line for line in lines if line.status is Status.OVER), None)
        by_need = sorted(range(len(lines)), key=lambda at: (lines[at] is not cause, lines[at].status is Status.OK))
        for at in sorted(by_need[:most]):
            headline(page, *lines[at], may_wrap=self._view.verbose)
        if left := [lines[at].status for at in by_need[most:]]:
            what = f"and {len(left):,} more" if most else f"{len(left):,} other databases or environments"
            page.paragraph(f"{what}: {_tally(left) if len(set(left)) > 1 else left[0]}", dim=True)


def _tally(statuses: Sequence[Status]) -> str:
    return ", ".join(f"{statuses.count(status):,} {status}" for status in reversed(Status) if status in statuses)


def _line_of(environment: EnvironmentResult, result: Judged) -> _Line:
    return _Line(f"{environment.name} · {name_of(result)}", result.status, standing(result), figures_of(result))


def _summary_of(environment: EnvironmentResult, ranked: Sequence[Judged]) -> _Line:
    if not ranked:
        return _Line(environment.name, environment.status, environment.status, "no database client")
    first = ranked[0]
    word = standing(first) if first.status is environment.status else environment.status
    others = f" (worst of {len(ranked):,})" if ranked[1:] else ""
    return _Line(
        environment.name, environment.status, word, hazards.beside(f"{figures_of(first)}{others}", environment.findings)
    )


def _totals(result: Result, view: View) -> str:
    everyone = {(client.unit, client.id): client for env in result.environments for client in env.fleet.clients}
    clients = sum(bool(client.connections) for client in everyone.values())
    uncounted = f", {len(everyone) - clients:,} not counted" if len(everyone) > clients else ""
    last = f"{counted(result.files_read, 'file')} read" if view.verbose else "more with --verbose"
    return f"{counted(clients, 'client')}{uncounted} · {last}"
