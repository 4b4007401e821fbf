"""What a change did, ahead of the terminal report."""

from connguard.model.change import Change, Comparison
from connguard.model.findings import OPEN_KINDS
from connguard.model.result import Status
from connguard.report import changes, hazards
from connguard.report.breaking import outlook
from connguard.report.declarations import closing_lines
from connguard.report.gaps import grouped
from connguard.report.page import COLOURS, Page
from connguard.report.text import View

_SHOWN = 3


def render(comparison: Comparison, view: View) -> str:
    page = Page(view)
    most = None if view.verbose else _SHOWN
    page.line(f"Compared with {comparison.base}", bold=True)
    page.paragraph(changes.headline(comparison))
    for note in comparison.notes:
        page.bullet(note)
    for change in comparison.changes[:most]:
        _change(page, change, most)
    page.rest(len(comparison.changes), most)
    hazards.write(page, "New pooler hazards", comparison.new_hazards, most)
    if comparison.new_gaps:
        page.heading("New gaps")
    groups = grouped(comparison.after, *OPEN_KINDS, findings=comparison.new_gaps)
    for group in groups[:most]:
        page.bullet(group.message, group.first.source, closing_lines(group.first))
    page.rest(len(groups), most)
    if comparison.loosenings:
        page.heading("This change loosens the config")
    for loosening in comparison.loosenings:
        page.cited(f"  {changes.loosening_text(loosening)}", loosening.source)
    page.heading("The whole budget")
    return str(page)


def last_word(comparison: Comparison, view: View) -> str:
    """A report must not end in "ok" when the change is at fault."""
    if not comparison.decides or comparison.blame is Status.OK or comparison.after.status is not Status.OK:
        return ""
    page = Page(view)
    page.verdict(f"This change: {comparison.blame}", COLOURS[comparison.blame], "see the top of this report")
    return str(page)


def _change(page: Page, change: Change, most: int | None) -> None:
    page.gap()
    name, standing = changes.title(change.load), changes.standing(change).upper()
    page.painted(page.paint(name, bold=True), "   ", page.paint(standing, COLOURS[change.blame], bold=True))
    page.paragraph(f"peak {changes.peaks(change)}, budget {changes.budgets(change)}", "  ")
    if change.blame is Status.OVER and change.load.database:
        page.paragraph(outlook(change.load.database), "  ")
    for cause in change.causes[:most]:
        page.cited(f"  {changes.explanation(cause)}", cause.source)
    page.rest(len(change.causes), most)
