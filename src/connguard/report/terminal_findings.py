"""Questions, assumptions, advice and notes in the terminal report."""

from collections.abc import Mapping, Sequence

from connguard.model.findings import Finding, Kind
from connguard.model.result import Result
from connguard.report.gaps import closing_config
from connguard.report.page import Page
from connguard.report.questions import Questions
from connguard.report.room import Room
from connguard.report.text import counted

_REMARKS = {Kind.ASSUMPTION: ("Assumed", "assumption"), Kind.ADVICE: ("Advice", "tip"), Kind.NOTE: ("Notes", "note")}


def overruns(page: Page, findings: Sequence[Finding], room: Room) -> None:
    """Those of limits that have no table, such as quotas."""
    shown = findings[: None if room.others is None else max(1, room.others // 2)]
    page.gap()
    for finding in shown:
        page.cited_paragraph(f"{finding.environment} · {finding.message}", finding.source, "  ", room.message_lines)
    page.rest(len(findings), len(shown))


def questions(page: Page, asked: Questions, room: Room) -> None:
    if not asked.all:
        return
    shown = asked.all if page.view.verbose else asked.nearest[: room.questions]
    if not shown:
        page.heading(f"{counted(len(asked.all), 'open question')}: connguard init asks them")
        return
    page.heading(
        "Not known" + f" ({len(shown)} of {len(asked.all)}; connguard init asks all)" * (len(shown) < len(asked.all))
    )
    for question in shown:
        source = question.findings[0].source if room.has_details else None
        rule = f" [{question.findings[0].rule}]" * page.view.verbose  # for `connguard explain`
        page.cited_paragraph(question.text + rule, source, "  • ", room.message_lines)
    groups = asked.groups_of(shown)
    if lines := closing_config(groups, room.entries, page.view.width - 2):
        page.paragraph("To answer, fill this in and add it to connguard.yaml", bold=True)
        if groups[1:] and any(each.section == "environments" for group in groups for each in group.declarations):
            lines.insert(0, "# Start with the lines that name files: those may answer the rest.")
        page.config(lines, 2)


def write_remarks(page: Page, texts: Mapping[Kind, Sequence[str]], room: Room) -> None:
    left = []
    for kind, (title, noun) in _REMARKS.items():
        if shown := texts[kind][: room.assumptions if kind is Kind.ASSUMPTION else room.remarks]:
            page.heading(title)
        for text in shown:
            page.cited_paragraph(text, None, "  • ", room.message_lines)
        if hidden := len(texts[kind]) - len(shown):
            left.append(counted(hidden, f"more {noun}" if shown else noun))
    page.gap()
    if left:
        page.paragraph(f"Not shown: {', '.join(left)}", dim=True)


def inventory(page: Page, result: Result) -> None:
    for environment in result.environments:
        page.heading(f"{environment.name} is made of")
        units = ("the top folder" + unit[1:] if unit.split(" ")[0] == "." else unit for unit in environment.fleet.units)
        page.paragraph(", ".join(units) or "the config alone", "  ")
        for client in environment.fleet.clients:
            if not client.connections:
                page.bullet(f"{client.name} is not counted: {client.why}.")
