"""Connections that are not held side by side: those that end before others open, and those of serial handlers."""

from collections.abc import Sequence
from dataclasses import replace

from connguard.clients.source.openings import (
    CALLED_LATER,
    CONNECTION,
    FOREIGN,
    PROGRAM,
    REQUEST,
    Context,
    Opening,
)
from connguard.clients.source.pool_calls import Site
from connguard.clients.source.program import Program
from connguard.clients.source.project import pattern
from connguard.code.texts import matching
from connguard.code.values import Turn

Opened = tuple[Site, list[Opening]]


def at_once(found: Sequence[Opened], program: Program, context: Context) -> list[Opening]:
    openings = []
    for site, own in found:
        later = [
            other
            for other in found
            if site.closed_at and other[0].opened_at > site.closed_at and _is_start_up(other[0])
        ]
        if any(_makes_room_for(site, own, other, found) for other in later):
            continue
        for opening in own:
            doubted = replace(opening, way=(*opening.way, Turn(site.opened_at))) if later else opening
            openings.append(opening if opening is FOREIGN else _served_in_turn(site, doubted, program, context))
    return openings


def _is_start_up(site: Site) -> bool:
    return not any(turn.kind in CALLED_LATER for turn in site.call.way)


def _makes_room_for(site: Site, own: Sequence[Opening], other: Opened, found: Sequence[Opened]) -> bool:
    """A step such as a migration, which is over before something at least as large opens.

    With no limit of its own, such a step is taken to do one thing at a time.
    """
    ended = (one for one, _ in found if one is not site and one.closed_at and site.closed_at)
    is_alone = not any(one.opened_at < (site.closed_at or 0) and (one.closed_at or 0) > site.opened_at for one in ended)
    most = sum(1 if one.size.is_unlimited else (one.size + one.overflow).high for one in own)
    fits = most <= sum((one.size + one.overflow).low for one in other[1])
    return is_alone and fits and other[0].strand == site.strand


def _served_in_turn(site: Site, opening: Opening, program: Program, context: Context) -> Opening:
    """A function, or a thread of a Python server, serves one request at a time, and drops its connection after it."""
    served = CALLED_LATER if context.handler else (REQUEST,)
    is_collected = opening.library == CONNECTION or (program.language == "python" and bool(context.handler))
    is_dropped = site.closed_at is not None or (is_collected and not site.is_stored)
    threads = context.threads if context.handler or program.language == "python" else None
    if not (is_dropped and threads and not threads.is_open and any(turn.kind in served for turn in opening.way)):
        return opening
    if matching(program.tree, [one.source.file for one, _ in site.stack], pattern("concurrency").pattern):
        return opening
    # Only one handler runs on a thread at a time, and within it one connection may be gone before the next opens.
    handler = next(turn for turn in opening.way if turn.kind in served)
    rest = (turn for turn in opening.way[1:] if turn.kind not in served)
    way = (PROGRAM, Turn("a request"), Turn("a handler", hash(handler.at)), *rest, Turn(site.opened_at))
    size, overflow = (
        one * threads if threads.high > 1 and one.high else one for one in (opening.size, opening.overflow)
    )
    return replace(opening, way=way, size=size, overflow=overflow)
