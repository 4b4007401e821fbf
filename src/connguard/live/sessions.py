"""Whose the sessions on a server or pooler are."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from connguard.budget.loads import Loads
from connguard.catalog import table
from connguard.live.snapshot import live_source
from connguard.live.sql.answers import IDLE_IN_TRANSACTION, PARALLEL, Sessions
from connguard.model.census import PROVIDER, UNKNOWN, UNNAMED, WORKERS, Census, Row
from connguard.model.findings import Declaration, Finding, Kind
from connguard.model.fleet import Proxy, Server
from connguard.model.ranges import INFINITE, Range
from connguard.model.result import Share
from connguard.model.rules import Rule
from connguard.model.source import Origin

Thing = TypeVar("Thing")

_LABEL = "unknown clients"


def census_of(target: Server | Proxy, sessions: Sequence[Sessions], shares: Sequence[Share], loads: Loads) -> Census:
    # A pooler passes on the application name of whichever client is using the connection.
    behind = {_plain(each.name): share for share in shares if share.proxy for each in loads.shares(share.id)}
    by_name = behind | {_plain(share.name): share for share in shares}
    rows = [_row(each, shares, by_name) for each in sorted(sessions, key=lambda each: (-each.number, each))]
    return Census(target.id, target.name, loads.sums(shares)[1], rows)


def unexplained(census: Census) -> list[Range]:
    """Load to add. Unknown clients may be workloads under another name, so only what exceeds the peak is certain."""
    rows = [row for row in census.rows if row.client not in (PROVIDER, WORKERS)]
    seen = sum(row.number for row in rows)
    excess = 0 if census.predicted.high == INFINITE else max(0, seen - census.predicted.high)
    most = max(excess, sum(row.number for row in rows if row.client == UNKNOWN))
    note = "connected now, and not told apart as a workload's"
    return [Range(excess, most, Origin.LIVE, _LABEL, live_source(f"sql:{census.name}"), note)] if most else []


def remarks(census: Census, target: Server | Proxy, shares: Sequence[Share]) -> Iterator[Finding]:
    source = live_source(f"sql:{census.name}")
    for name, number in census.totals(lambda row: row.client == UNKNOWN and (row.application or row.user)).items():
        message = f"{name} holds {number:,} of the connections to {census.name}, but is no known client."
        finding = Finding(Kind.ADVICE, Rule.UNKNOWN_CLIENT, f"{census.id}/{name}", message, source)
        closing = Declaration("databases", census.name, (("others", f'{{"{_plain(name)}": N}}'),))
        yield replace(finding, closed_by=closing) if isinstance(target, Server) else finding
    held = census.totals(lambda row: row.predicted is not None and row.client)
    for share in shares:
        if (number := held.get(share.name, 0)) > share.peak.high > 0:
            message = f"{share.name} holds {number:,} connections to {census.name}, but its peak is {share.peak}."
            yield Finding(Kind.ADVICE, Rule.ABOVE_PREDICTION, f"{census.id}/{share.id}", message, share.source)
    idle = census.totals(lambda row: row.state.startswith(IDLE_IN_TRANSACTION) and (row.application or row.user))
    for name, number in idle.items():
        message = f"{name} leaves {number:,} of the connections to {census.name} idle in transaction."
        yield Finding(Kind.ADVICE, Rule.IDLE_IN_TRANSACTION, f"{census.id}/{name}", message, source)


def _row(sessions: Sessions, shares: Sequence[Share], by_name: Mapping[str, Share]) -> Row:
    if sessions.state == PARALLEL:
        return Row(*sessions, WORKERS)
    if sessions.user in table("live")["sql"]["provider_users"]:
        return Row(*sessions, PROVIDER)
    by_application, by_user = by_name_in(sessions.application, by_name), by_name_in(sessions.user, by_name)
    # A tool that borrows a workload's login still says its own name. `others` may name a tool by its user.
    if (
        not by_application
        and _is_specific(sessions.application)
        and (by_user is None or by_user.client or by_user.proxy)
    ):
        return Row(*sessions, UNKNOWN)
    if owner := by_application or by_user:
        return Row(*sessions, owner.name, owner.peak)
    possible = [share for share in shares if {sessions.user, None} & _users(share)]
    if len(possible) == 1 and sessions.user in _users(possible[0]):
        return Row(*sessions, possible[0].name, possible[0].peak)
    return Row(*sessions, UNNAMED if possible or not sessions.user else UNKNOWN)


def _is_specific(application: str) -> bool:
    words = table("live")["sql"]["unspecific_words"]
    return bool(application) and not any(word in application.lower() for word in words)


def by_name_in(text: str, by_name: Mapping[str, Thing]) -> Thing | None:
    """The longest name wins, as a pod of api-worker is none of api's."""
    words = f"-{_plain(text)}-"
    fitting = [name for name in by_name if _plain(name) and f"-{_plain(name)}-" in words]
    return by_name[max(fitting, key=len)] if fitting else None


def _plain(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", name.lower()))


def _users(share: Share) -> set[str | None]:
    """None stands for a user that the files do not name."""
    if share.client is None:
        return {None} if share.proxy else set()
    return {user for connection in share.client.connections for _, user in connection.logins}
