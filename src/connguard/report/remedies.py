"""Remedies in words, for every format."""

from collections.abc import Sequence

from connguard.model.remedies import Remedy
from connguard.model.result import Judged, Offer, ServerResult
from connguard.model.source import Source

EDITS_SHOWN = 5


def heading(offers: Sequence[Offer]) -> str:
    if any(offer.remedy.is_partial for offer in offers):
        return "Any one of these ends the known overrun"
    return "Any one of these fits" if offers[1:] else "This fits"


def commands(result: Judged, offers: Sequence[Offer]) -> str:
    """What makes a remedy, and what records the overrun instead."""
    can_fix = any(offer.remedy.edits_literals for offer in offers)
    can_accept = isinstance(result, ServerResult) and result.can_be_accepted
    ways = ["To edit: connguard fix"] * can_fix + ["To live with it: connguard accept --reason TEXT"] * can_accept
    return " · ".join(ways)


def in_full(remedy: Remedy) -> str:
    return remedy.summary + (f" ({'; '.join(remedy.cautions)})" if remedy.cautions else "")


def place_of(remedy: Remedy) -> Source | None:
    """Only when one line is to be changed."""
    return remedy.edits[0].setting.source if len(remedy.edits) == 1 else None
