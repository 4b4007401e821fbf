"""Remedies in Markdown."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from connguard.model.fleet import Server
from connguard.model.names import title_of
from connguard.model.result import Offer
from connguard.report import remedies
from connguard.report.markdown_text import bullets, cited, code, fenced, joined, prose, rest
from connguard.report.text import View


def listing(offers: Sequence[Offer], view: View, most: int) -> str:
    by_target = defaultdict(list)
    for offer in offers:
        by_target[offer.environment, offer.target.id].append(offer)
    blocks = (_block(own, view, most) for own in islice(by_target.values(), most))
    accept = "To live with an overrun, and fail only on growth: `connguard accept --reason TEXT`"
    return joined(
        (*blocks, rest(len(by_target), most), accept * any(isinstance(each.target, Server) for each in offers))
    )


def _block(offers: list[Offer], view: View, most: int) -> str:
    heading = f"**{remedies.heading(offers)}** ({code(_title(offers[0]))})"
    return joined((heading, bullets([_item(offer, view) for offer in offers], most)))


def _title(offer: Offer) -> str:
    return f"{offer.environment} · {title_of(offer.target)}"


def _item(offer: Offer, view: View) -> str:
    remedy = offer.remedy
    lines = [cited(prose(remedies.in_full(remedy)), remedies.place_of(remedy), view)]
    if remedy.edits[1:] and remedy.names_its_edits:
        lines[0] += "".join(f" {code(view.place(edit.setting.source))}" for edit in remedy.edits).rstrip()
    elif remedy.edits[1:]:
        edits = [cited(prose(str(edit)), edit.setting.source, view) for edit in remedy.edits]
        lines += bullets(edits, remedies.EDITS_SHOWN).splitlines()
    return "\n  ".join(lines)


def suggestion(offer: Offer, line: str) -> str:
    """A review comment that replaces the line which it is on."""
    remedy = offer.remedy
    lead = "With the other lines of this remedy, this" if remedy.edits[1:] else "This"
    text = f"{lead} takes {code(_title(offer))} to a peak of {remedy.peak}. {prose(remedies.in_full(remedy))}"
    return joined((text, fenced("suggestion", [line])))
