"""What to do about an overrun, in the terminal report."""

from collections import defaultdict
from collections.abc import Sequence

from connguard.model.result import Judged, Offer, Result, Status
from connguard.report import remedies
from connguard.report.page import Page
from connguard.report.room import Room


def by_target(result: Result) -> dict[int, list[Offer]]:
    """By the identity of the server or pooler, since environments reuse ids."""
    offers = defaultdict(list)
    for offer in result.offers:
        offers[id(offer.target)].append(offer)
    return offers


def write(page: Page, result: Judged, offers: Sequence[Offer], room: Room) -> None:
    if result.status is not Status.OVER:
        return
    page.gap()
    if shown := offers[: room.remedies]:
        more = f" ({len(shown)} of {len(offers)})" if offers[len(shown) :] else ""
        page.paragraph(f"{remedies.heading(offers)}{more}:", "  ")
    for offer in shown:
        _offer(page, offer, room)
    if commands := remedies.commands(result, offers):
        page.paragraph(commands, "  ")


def _offer(page: Page, offer: Offer, room: Room) -> None:
    remedy = offer.remedy
    page.cited_paragraph(
        remedy.summary, remedies.place_of(remedy) if room.has_details else None, f"  {offer.number:>2}. "
    )
    if remedy.edits[1:] and remedy.names_its_edits:
        for source in dict.fromkeys(edit.setting.source for edit in remedy.edits if room.edits != 0):
            page.place(source, 6)
    elif remedy.edits[1:] and room.edits != 0:
        for edit in (shown := remedy.edits[: room.edits]):
            page.cited(f"        {edit}", edit.setting.source, 10)
        if hidden := len(remedy.edits) - len(shown):
            page.line(f"        and {hidden:,} more", dim=True)
    if remedy.cautions:
        page.paragraph("; ".join(remedy.cautions), " " * 6, dim=True, most=room.message_lines)
