"""The formats of a scan, with what only a live check has: each difference at its line, and the current sessions."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from connguard.model.census import Census, Row
from connguard.model.findings import Finding
from connguard.model.history import HighWater
from connguard.model.rules import Rule
from connguard.report import history, json_report, markdown_text
from connguard.report.content import Content
from connguard.report.declarations import closing_lines
from connguard.report.formats import FORMATS, Render
from connguard.report.page import Page, shortened
from connguard.report.text import clean, short

_SECTIONS = {
    "Right now": (Rule.SERVER_FULL, Rule.ABOVE_PREDICTION, Rule.UNKNOWN_CLIENT, Rule.IDLE_IN_TRANSACTION),
    "History": (Rule.OBSERVED_ABOVE_PREDICTION, Rule.NO_HISTORY),
    "Differences from the files": (Rule.DRIFT, Rule.NOT_IN_FILES, Rule.NOT_RUNNING),
}
_HEADINGS = ("application", "user", "state", "now", "client", "peak")
_ALIGNMENT = "lllrlr"
_ROWS_SHOWN = 20
_MARKDOWN_ROWS = 200
_LONGEST_CELL = 20


def formats(censuses: Sequence[Census], marks: Sequence[HighWater]) -> dict[str, Render]:
    """The other formats show the same findings as marks."""
    own = {"terminal": _terminal, "markdown": _markdown, "json": _json}
    return FORMATS | {name: partial(render, censuses, marks) for name, render in own.items()}


def _apart(content: Content) -> tuple[dict[str, list[Finding]], Content]:
    """The live findings by section, and the rest. The usual report would fold them into one line without a place."""
    result = content.result
    sections = {title: [each for each in result.findings if each.rule in rules] for title, rules in _SECTIONS.items()}
    taken = {rule for rules in _SECTIONS.values() for rule in rules}
    environments = tuple(
        replace(env, findings=tuple(each for each in env.findings if each.rule not in taken))
        for env in result.environments
    )
    rest = replace(content, result=replace(result, environments=environments))
    return {title: findings for title, findings in sections.items() if findings}, rest


def _summary(census: Census) -> str:
    return f"{census.name}: {census.connected:,} connected now, predicted peak {census.predicted}"


def _cells(row: Row) -> tuple[str, ...]:
    predicted = short(row.predicted) if row.predicted else ""
    return row.application, row.user, row.state, f"{row.number:,}", row.client, predicted


def _terminal(censuses: Sequence[Census], marks: Sequence[HighWater], content: Content) -> str:
    sections, rest = _apart(content)
    page = Page(content.view)
    for title, lines in history.ladders(content.result, marks):
        page.heading(title)
        for line in lines:
            page.line(f"  {line}")
    for census in censuses:
        page.heading(_summary(census))
        _table(page, census.rows)
    for title, findings in sections.items():
        page.heading(title)
        for finding in findings:
            page.bullet(finding.message, finding.source, closing_lines(finding))
    all_read = all(finding.rule != Rule.LIVE_UNREAD for finding in content.result.findings)
    if all_read and not sections.keys() - {"Right now", "History"}:
        page.gap()
        page.line("Nothing that was read differs from the files.")
    return f"{FORMATS['terminal'](rest)}\n{page}".rstrip() + "\n"


def _table(page: Page, rows: Sequence[Row]) -> None:
    if not rows:
        return
    shown = rows if page.view.verbose else rows[:_ROWS_SHOWN]
    lines = [[shortened(clean(cell), _LONGEST_CELL) for cell in cells] for cells in (_HEADINGS, *map(_cells, shown))]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for cells in lines:
        aligned = zip(cells, widths, _ALIGNMENT, strict=True)
        page.line("  " + "  ".join(cell.ljust(n) if side == "l" else cell.rjust(n) for cell, n, side in aligned))
    page.rest(len(rows), len(shown))


def _markdown(censuses: Sequence[Census], marks: Sequence[HighWater], content: Content) -> str:
    code, prose = markdown_text.code, markdown_text.prose
    sections, rest = _apart(content)
    blocks = [FORMATS["markdown"](rest).rstrip()]
    for title, lines in history.ladders(content.result, marks):
        blocks += f"#### {prose(title)}", "\n".join(("```", *lines, "```"))
    for census in censuses:
        rows = [list(map(code, _cells(row))) for row in census.rows[:_MARKDOWN_ROWS]]
        blocks.append(f"#### {prose(_summary(census))}")
        blocks.append(markdown_text.table(_HEADINGS, _ALIGNMENT, rows) if rows else "")
        blocks.append(markdown_text.rest(len(census.rows), _MARKDOWN_ROWS))
    view = content.view.from_root()
    for title, findings in sections.items():
        items = [markdown_text.cited(prose(each.message), each.source, view) for each in findings]
        blocks += f"#### {title}", markdown_text.bullets(items, _MARKDOWN_ROWS)
    return f"{markdown_text.joined(blocks)}\n"


def _json(censuses: Sequence[Census], marks: Sequence[HighWater], content: Content) -> str:
    view = content.view
    sessions = [
        {
            "target": clean(census.id),
            "connected": census.connected,
            "predicted": json_report.figure(census.predicted, view),
            "groups": [
                {
                    **{key: clean(getattr(row, key)) for key in ("application", "user", "state", "client")},
                    "connections": row.number,
                    "predicted": row.predicted and json_report.figure(row.predicted, view),
                }
                for row in census.rows
            ],
        }
        for census in censuses
    ]
    live = {"sessions": sessions, "observed": list(map(history.as_json, marks))}
    return f"{json.dumps(json_report.build(content.result, view) | live)}\n"
