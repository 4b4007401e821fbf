"""Growth that no number in the change shows, and that an open or declared figure hides from the sum."""

from collections.abc import Iterator

from connguard.assemble.clients import RULED_OUT
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.result import Result
from connguard.model.rules import Rule
from connguard.model.values import Unknown


def gone_from_sight(before: Result, after: Result) -> Iterator[Finding]:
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


def opened_for_each_request(before: Result, after: Result) -> Iterator[Finding]:
    """That is growth, which a pool that was open or declared already would not show."""
    earlier, later = (
        {each.source.file: each for each in result.findings if each.rule is Rule.PER_REQUEST_POOL and each.source}
        for result in (before, after)
    )
    for file in sorted(later.keys() - earlier.keys()) if len(later) > len(earlier) else ():
        yield gap(Rule.UNFOLLOWED_SIZE, f"{file}:per request", later[file].message, later[file].source)
