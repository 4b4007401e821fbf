"""The pull request's comment and the job summary. Each is a list of sections, cut down until it fits."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from connguard.budget.compare.loads import loads_of
from connguard.model.change import Load
from connguard.model.findings import OPEN_KINDS, Finding, Kind
from connguard.model.names import title_of
from connguard.model.result import Judged, Status
from connguard.report import changes, hazards, markdown_remedies, mermaid
from connguard.report.breaking import Bounds
from connguard.report.content import Content
from connguard.report.gaps import Group, grouped
from connguard.report.markdown_tables import SIGNS, all_loads, breaking, changed_loads, shares_of
from connguard.report.markdown_text import bullets, cited, code, fenced, folded, joined, prose, rest
from connguard.report.questions import Ranking
from connguard.report.remarks import remarks
from connguard.report.rows import derivation
from connguard.report.text import View, clean, counted

COMMENT_BYTES = 65_000  # of GitHub's 65,536, which leaves room for the marker
SUMMARY_BYTES = 1_000_000

Section = Callable[[Content, int], str]  # given the most rows that any one list may have

_CAUSES_SHOWN = 5
_OUTLOOKS_SHOWN = 2
_DECLARED_SHOWN = 8
_VERDICTS = {
    Status.OK: "Every database is within its connection budget.",
    Status.INCOMPLETE: "The connection budget cannot be judged in full.",
    Status.OVER: "The fleet can open more connections than its budget allows.",
}


def render(content: Content, limit: int = COMMENT_BYTES) -> str:
    """The whole report."""
    figures = (*_LEAD, _whole_budget) if content.comparison else (_verdict, _outlook, _whole_budget, _remedies)
    sections = (*figures, _hazards, _declared, _picture, _unread, _remarks, _footer)
    return _fitted(content, sections, limit, 5000)


def comment(content: Content, run_url: str = "") -> str:
    link = f"[The whole budget]({run_url})" if run_url else ""
    sections = (
        *_LEAD,
        _declared,
        _evidence,
        _unread,
        lambda *arguments: " · ".join(filter(None, (_footer(*arguments), link))),
    )
    return _fitted(content, sections, COMMENT_BYTES, 20)


def failure(cause: str) -> str:
    return f"### {SIGNS[Status.INCOMPLETE]} connguard could not judge this change\n\nIt stopped: {prose(cause)}\n"


def _fitted(content: Content, sections: Sequence[Section], limit: int, most: int) -> str:
    content = replace(content, view=content.view.from_root())
    while most:
        text = f"{joined(section(content, most) for section in sections)}\n"
        if len(text.encode()) <= limit:
            return text
        most //= 3
    return f"{_verdict(content, 1)}\n"


def _verdict(content: Content, most: int) -> str:
    if not (comparison := content.comparison):
        tally = hazards.tally(content.result.findings)
        return f"### {SIGNS[content.status]} {_VERDICTS[content.status]}" + f" It has {tally}." * bool(tally)
    with_caveat = comparison.loosenings or comparison.after.status is not Status.OK
    sign = SIGNS[Status.INCOMPLETE if with_caveat and content.status is Status.OK else content.status]
    return f"### {sign} {prose(changes.headline(comparison))}"


def _changes(content: Content, most: int) -> str:
    if not (comparison := content.comparison):
        return ""
    causes = dict.fromkeys(
        cited(f"{code(cause.subject)}: {prose(changes.detail(cause))}", cause.source, content.view)
        for change in comparison.changes
        for cause in change.causes
    )
    return joined((changed_loads(comparison.changes, most), bullets(list(causes), min(most, _CAUSES_SHOWN))))


def _outlook(content: Content, most: int) -> str:
    """When each database breaks: with a base, those that the change is blamed for, and otherwise production's worst."""
    if content.comparison:
        blamed = (change.after for change in content.comparison.changes if change.blame is not Status.OK)
        told: list[tuple[str, Judged]] = [
            (changes.title(each), each.database) for each in blamed if each and each.database
        ]
    else:
        told = [
            (f"{env.name} · {title_of(each.target)}", each)
            for env in content.result.environments[:1]
            for each in env.worst_first[:1]
        ]
    return joined(breaking(title, each) for title, each in told[: min(most, _OUTLOOKS_SHOWN)])


def _remedies(content: Content, most: int) -> str:
    return markdown_remedies.listing(content.offers, content.view, most)


def _new_hazards(content: Content, most: int) -> str:
    new = content.comparison.new_hazards if content.comparison else ()
    return _hazard_list("New pooler hazards", new, content.view, most)


def _hazards(content: Content, most: int) -> str:
    new = content.comparison.new_hazards if content.comparison else ()
    return _hazard_list(
        "Pooler hazards", (each for each in content.result.findings if each not in new), content.view, most
    )


def _hazard_list(title: str, findings: Iterable[Finding], view: View, most: int) -> str:
    items = [cited(f"{prose(each.message)} (`{each.rule}`)", each.source, view) for each in hazards.listed(findings)]
    return f"**{title}**\n\n{bullets(items, most)}" if items else ""


def _new_gaps(content: Content, most: int) -> str:
    groups = grouped(content.result, *OPEN_KINDS, findings=content.comparison.new_gaps if content.comparison else ())
    return joined(("**New gaps**", *_gap_blocks(groups, content, most))) if groups else ""


def _loosenings(content: Content, most: int) -> str:
    edits = [
        cited(f"{code(loosening.setting)}: {prose(loosening.edit)}", loosening.source, content.view)
        for loosening in (content.comparison.loosenings if content.comparison else ())
    ]
    return f"**This change loosens the config**\n\n{bullets(edits, most)}" if edits else ""


def _notes(content: Content, most: int) -> str:
    notes = content.comparison.notes if content.comparison else ()
    return joined(f"> Note: {prose(note)}" for note in notes[:most])


_LEAD: tuple[Section, ...] = (_verdict, _new_hazards, _changes, _outlook, _remedies, _new_gaps, _loosenings, _notes)


def _evidence(content: Content, most: int) -> str:
    changed = content.comparison.changes if content.comparison else ()
    return _sums([change.after for change in changed if change.after], content.view, most)


def _declared(content: Content, most: int) -> str:
    figures = changes.declared_figures(content.result)
    most = min(most, _DECLARED_SHOWN)
    listed = "; ".join(filter(None, (*map(prose, figures[:most]), rest(len(figures), most))))
    return f"Declared in `connguard.yaml`, not read from the files: {listed}." if figures else ""


def _whole_budget(content: Content, most: int) -> str:
    loads = [load for env in content.result.environments for load in loads_of(env)]
    loads.sort(key=lambda load: -load.status.severity)
    heading = "#### The whole budget" if content.comparison and loads else ""
    return joined((heading, all_loads(loads, most), _sums(loads, content.view, most)))


def _sums(loads: Sequence[Load], view: View, most: int) -> str:
    blocks = (joined((_basis(load, view), shares_of(load, view, most))) for load in loads[:most] if load.shares)
    return folded("How the peak adds up", blocks)


def _basis(load: Load, view: View) -> str:
    """Its name and, for a database whose ceiling is known, where its budget comes from."""
    name = code(changes.title(load))
    if load.database is None or (ceiling := load.database.server.max_connections).is_open:
        return name
    place = f" ({code(view.place(ceiling.source))})" if ceiling.source else ""
    verb = "is " if load.status is Status.OK else ""
    verdict = f" The peak {verb}{prose(load.verdict)}." if load.verdict else ""
    return f"{name} has a budget of {load.budget}: {derivation(load.database)}{place}.{verdict}"


def _picture(content: Content, most: int) -> str:
    lines = mermaid.flowchart(content.result, most)
    return fenced("mermaid", lines) if lines else ""


def _unread(content: Content, most: int) -> str:
    new = set(map(id, content.comparison.new_gaps if content.comparison else ()))
    earlier = [
        finding for finding in content.background.findings if finding.kind in OPEN_KINDS and id(finding) not in new
    ]
    groups = grouped(content.result, *OPEN_KINDS, findings=sorted(earlier, key=Ranking(content.result).rank))
    title, blocks = f"What was not read ({counted(len(earlier), 'gap')})", _gap_blocks(groups, content, most)
    return folded(title, blocks, is_open=content.status is Status.INCOMPLETE and not content.comparison)


def _gap_blocks(groups: Sequence[Group], content: Content, most: int) -> list[str]:
    blocks, bounds = [], Bounds(content.result)
    for group in groups[:most]:
        place = code(content.view.place(group.first.source))
        blocks.append(f"{place} {prose(group.message)} {prose(bounds.text(group.findings))}".strip())
        if lines := group.config_lines(most):
            blocks.append(fenced("yaml", ["# connguard.yaml", *map(clean, lines[: most + 4])]))
    return [*blocks, rest(len(groups), most)]


def _remarks(content: Content, most: int) -> str:
    titles, texts = {Kind.ASSUMPTION: "Assumed", Kind.ADVICE: "Advice"}, remarks(content.result, Bounds(content.result))
    return joined(folded(title, [bullets(list(map(prose, texts[kind])), most)]) for kind, title in titles.items())


def _footer(content: Content, most: int) -> str:
    base = f" · compared with {code(content.comparison.base)}" if content.comparison else ""
    return f"connguard · {counted(content.result.files_read, 'file')} read{base}"
