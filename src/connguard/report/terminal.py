"""The report for a terminal."""

from collections.abc import Sequence

from connguard.model.findings import OPEN_KINDS, Finding, Kind
from connguard.model.result import EnvironmentResult, Judged, Offer, ProxyResult, Result, ServerResult, Status
from connguard.model.rules import Rule
from connguard.report import remedies
from connguard.report.folding import Folded, by_trouble, fold
from connguard.report.gaps import Group, by_topic, closing_config, grouped, message_of
from connguard.report.page import Page
from connguard.report.terminal_tables import figures_of, headline, name_of, proxy_block, server_block
from connguard.report.text import View, counted

NOTES_SHOWN = 4
ENTRIES_SHOWN = 12  # in each section of the config


def render(result: Result, view: View) -> str:
    page = Page(view)
    _environments(page, result)
    _gaps(page, grouped(result, *OPEN_KINDS))
    _remarks(page, "What is assumed", grouped(result, Kind.ASSUMPTION, findings=_not_asked(result.findings)))
    _remarks(page, "Advice", grouped(result, Kind.ADVICE))
    _remarks(page, "Notes", grouped(result, Kind.NOTE), None if view.verbose else NOTES_SHOWN)
    if view.verbose:
        _inventory(page, result)
    page.gap()
    page.paragraph(_totals(result, view))
    return str(page)


def _environments(page: Page, result: Result) -> None:
    offers = result.offers
    lines: list[Folded] = []
    folds = fold(result.environments)
    for folded in folds:
        environment = folded.environment
        if page.view.verbose or (environment.status is Status.OK and not result.environments[1:]):
            _environment(page, environment, environment.judged, offers)
        elif folded.full or not result.environments[1:]:
            _environment(page, environment, folded.full, offers)
        else:
            lines.append(folded)
    page.gap()
    for environment, _, like in lines:
        figures = f"the same figures as {like}" if like else _in_brief(environment)
        headline(page, environment.name, environment.status, figures)
        _quotas(page, environment)
    troubled = sum(each.status is not Status.OK for env in result.environments for each in by_trouble(env))
    if not page.view.verbose and troubled > sum(len(folded.full) for folded in folds):
        page.line("--verbose shows each of these in full, with any remedies", dim=True)


def _environment(page: Page, environment: EnvironmentResult, full: Sequence[Judged], offers: list[Offer]) -> None:
    brief: list[Judged] = []
    for each in environment.judged:
        if isinstance(each, ProxyResult) and not (page.view.verbose or each.clients.high or each.server.high):
            continue
        if not any(each is other for other in full) or (isinstance(each, ServerResult) and not each.shares):
            brief.append(each)
            continue
        if isinstance(each, ServerResult):
            server_block(page, environment, each)
        else:
            proxy_block(page, environment, each)
        _remedies(page, [offer for offer in offers if offer.target is each.target])
    page.gap()
    for each in brief:
        is_idle_replica = isinstance(each, ServerResult) and each.server.primary and not each.peak.high
        if page.view.verbose or each.status is not Status.OK or not is_idle_replica:
            headline(page, f"{environment.name} · {name_of(each)}", each.status, figures_of(each))
    _quotas(page, environment)


def _quotas(page: Page, environment: EnvironmentResult) -> None:
    for finding in environment.findings:
        if finding.rule == Rule.QUOTA_EXCEEDED:
            page.gap()
            page.paragraph(finding.message, "  ")
            page.place(finding.source, 4)


def _remedies(page: Page, offers: list[Offer]) -> None:
    if not offers:
        return
    page.gap()
    page.line(f"  {remedies.heading(offers)}")
    for offer in offers:
        remedy = offer.remedy
        lead = f"  {offer.number:>2}. "
        if len(lead + remedy.summary) > page.view.width:
            page.paragraph(remedy.summary, lead, " " * 6)
            page.place(remedies.place_of(remedy), 6)
        else:
            page.cited(lead + remedy.summary, remedies.place_of(remedy), 6)
        if remedy.edits[1:]:
            shown = remedy.edits[: None if page.view.verbose else remedies.EDITS_SHOWN]
            for edit in shown:
                page.cited(f"        {edit}", edit.setting.source, 10)
            if hidden := len(remedy.edits) - len(shown):
                page.line(f"        and {hidden:,} more", dim=True)
        if remedy.cautions:
            page.paragraph("; ".join(remedy.cautions), " " * 6, dim=True)


def _in_brief(environment: EnvironmentResult) -> str:
    loaded = by_trouble(environment)
    if not loaded:
        return "no database client"
    others = f", and {counted(len(loaded) - 1, 'other')}" if loaded[1:] else ""
    return f"{name_of(loaded[0])}: {figures_of(loaded[0])}{others}"


def _gaps(page: Page, groups: list[Group]) -> None:
    if not groups:
        return
    page.heading("Not known")
    for findings in by_topic(groups, page.view.verbose):
        page.bullet(message_of(findings), findings[0].source)
    if lines := closing_config(groups, None if page.view.verbose else ENTRIES_SHOWN):
        page.heading("To close these gaps, fill this in and add it to connguard.yaml")
        if groups[1:] and any(each.section == "environments" for group in groups for each in group.declarations):
            lines.insert(0, "# Start with the lines that name files: those may answer the rest.")
        page.config(lines, 2)


def _not_asked(findings: list[Finding]) -> list[Finding]:
    """A process count that the config lines ask for is not listed again as assumed."""
    asked = {each.subject for each in findings if each.closed_by and ("processes", "N") in each.closed_by.settings}
    return [each for each in findings if each.rule != Rule.ASSUMED_PROCESSES or each.subject not in asked]


def _remarks(page: Page, title: str, groups: list[Group], most: int | None = None) -> None:
    if not groups:
        return
    page.heading(title)
    for group in groups[:most]:
        rule = f" [{group.first.rule}]" if group.first.kind is Kind.ADVICE else ""
        page.bullet(f"{group.message}{rule}")
    page.rest(len(groups), most)


def _inventory(page: Page, result: Result) -> None:
    for environment in result.environments:
        page.heading(f"{environment.name} is made of")
        units = ("the top folder" + unit[1:] if unit.split(" ")[0] == "." else unit for unit in environment.fleet.units)
        page.paragraph(", ".join(units) or "the config alone", "  ")
        for client in environment.fleet.clients:
            if not client.connections:
                page.bullet(f"{client.name} is not counted: {client.why}.")


def _totals(result: Result, view: View) -> str:
    everyone = {(client.unit, client.id): client for env in result.environments for client in env.fleet.clients}
    clients = sum(bool(client.connections) for client in everyone.values())
    parts = [f"{counted(result.files_read, 'file')} read", counted(clients, "client")]
    if others := len(everyone) - clients:
        parts.append(f"{counted(others, 'workload')} not counted{'' if view.verbose else ' (--verbose lists them)'}")
    return " · ".join(parts)
