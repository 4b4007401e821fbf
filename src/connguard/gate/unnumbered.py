"""Growth that no number in the change shows, and that an open or declared figure hides from the sum."""

from collections import Counter
from collections.abc import Iterator, Sequence

from connguard.assemble.clients import RULED_OUT
from connguard.files.tree import is_within
from connguard.gate import Edit, Side
from connguard.gate.declarations import Standing
from connguard.gate.waivers import Waivers
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.fleet import Client
from connguard.model.names import key_of
from connguard.model.result import Result, Status
from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.model.values import Unknown


def unnumbered_growth(edit: Edit, standings: Sequence[Standing], new_gaps: Sequence[Finding]) -> Iterator[Finding]:
    yield from _gone_from_sight(edit.before.result, edit.after.result)
    yield from _opened_for_each_request(edit.before.result, edit.after.result)
    yield from _further_pools(edit, standings)
    yield from _further_unread_files(edit, standings, new_gaps)


def _gone_from_sight(before: Result, after: Result) -> Iterator[Finding]:
    """A client whose variables move into something that is not read has not stopped connecting."""
    earlier = {each.id: each for env in before.environments for each in env.fleet.clients if each.connections}
    still = {each.id for env in after.environments for each in env.fleet.clients if each.connections}
    for env in after.environments:
        for client in env.fleet.clients:
            if client.id in still or client.id not in earlier or client.why == RULED_OUT:
                continue
            known = {value.spelling() for value in earlier[client.id].settings}
            unread = (value for value in client.settings[1:] if isinstance(value, Unknown) and value.refs)
            if new := next((value for value in unread if value.spelling() not in known), None):
                message = f"{client.name}: it was a client, and its settings may now be in {new.name}."
                closing = Declaration("workloads", client.name, (("database", "<name, or none>"), ("pool", "N")))
                yield gap(Rule.UNREAD_CONTAINERS, client.id, message, new.source or client.source, closing)


def _opened_for_each_request(before: Result, after: Result) -> Iterator[Finding]:
    """That is growth, which a pool that was open or declared already would not show."""
    earlier, later = (
        {each.source.file: each for each in result.findings if each.rule is Rule.PER_REQUEST_POOL and each.source}
        for result in (before, after)
    )
    for file in sorted(later.keys() - earlier.keys()) if len(later) > len(earlier) else ():
        yield gap(Rule.UNFOLLOWED_SIZE, f"{file}:per request", later[file].message, later[file].source)


def _further_pools(edit: Edit, standings: Sequence[Standing]) -> Iterator[Finding]:
    """A client's source opens a pool in more places than it did, and what they come to has no bound."""
    pools = [each for each in standings if each.after.key == "pool"]
    hidden = {each.after.id for each in pools if each.after.found.is_open}
    answered = {each.after.id for each in pools if each.is_amended}
    fleets = (env.fleet for env in edit.before.result.environments)
    earlier = {(fleet.name, each.id): _places(each) for fleet in fleets for each in fleet.clients}
    for env in edit.after.result.environments:
        for client in env.fleet.clients:
            was, now = earlier.get((env.fleet.name, client.id), []), _places(client)
            is_open = env.status is not Status.OK and any(each.pool.is_open for each in client.connections)
            if not (0 < len(was) < len(now) and (is_open or client.id in hidden) and client.id not in answered):
                continue
            more = Counter(each.file for each in now) - Counter(each.file for each in was)
            added = [each for each in now if each.file in more and each.file in edit.changed] or now
            place = next((each for each in reversed(added) if each not in was), added[-1])
            if not Waivers(edit).cover(place.file, ("pool",)):
                message = f"{client.name}: its source opens a further pool, and no figure follows it."
                closing = Declaration("workloads", key_of(client), (("pool", "N"),))
                yield gap(Rule.UNFOLLOWED_SIZE, f"{client.id}/pool", message, place, closing)


def _places(client: Client) -> list[Source]:
    return sorted({place for each in client.connections for place in each.places})


def _further_unread_files(edit: Edit, standings: Sequence[Standing], new_gaps: Sequence[Finding]) -> Iterator[Finding]:
    """One gap or declaration stands for all such files of a folder, but not for those that come later."""
    earlier, later = _unread_files(edit.before), _unread_files(edit.after)
    answered = [each.after.name for each in standings if each.is_amended]
    answered += (each.subject for each in new_gaps if each.rule is Rule.NO_READER)
    for file in sorted(later.keys() - earlier.keys()) if len(later) > len(earlier) else ():
        if file in edit.changed and not any(is_within(file, folder) for folder in answered):
            message = f"{file} is not read, and may add a database client. Declare what it runs, or exclude it."
            yield gap(Rule.NO_READER, file, message, later[file].source, later[file].closed_by)


def _unread_files(side: Side) -> dict[str, Finding]:
    """Those that may hold a client, for each of which an entry is offered."""
    offered = (each for each in side.result.findings if each.rule is Rule.NO_READER and each.closed_by)
    return {each.subject: each for each in offered if side.tree.is_file(each.subject)}
