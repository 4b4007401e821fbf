"""What there is to say about an application's source besides its figures."""

from collections.abc import Iterator, Sequence

from connguard.clients.source.openings import CONNECTION, REQUEST, Opening
from connguard.model.findings import Finding, Kind
from connguard.model.rules import Rule


def findings_of(openings: Sequence[Opening]) -> Iterator[Finding]:
    """One for each file."""
    for opening in {(one.at.file, one.unread): one for one in reversed(openings) if one.at and _matters(one)}.values():
        file = opening.at.file if opening.at else ""
        if opening.unread:
            cost = "It may open a pool" if opening.size.high else "Only what depends on it is unknown"
            yield Finding(Kind.NOTE, Rule.UNREADABLE_SOURCE, file, f"{opening.unread}. {cost}.", opening.at)
        else:
            what = "a connection" if opening.library == CONNECTION else "a new pool"
            message = f"each request opens {what}, so load alone decides how many it holds. Share one pool instead."
            yield Finding(Kind.ADVICE, Rule.PER_REQUEST_POOL, file, message, opening.at)


def _matters(opening: Opening) -> bool:
    return bool(opening.unread) or any(turn.repeats and turn.kind == REQUEST for turn in opening.way)
