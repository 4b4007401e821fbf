"""Which workloads a network rule or a grant lets in to a database."""

import re
from collections.abc import Collection, Sequence

from connguard.catalog import table
from connguard.model.containers import Endpoint
from connguard.programs.things import Reference, Thing, parts_of, plain, prop


def admitted(things: Sequence[Thing], servers: Collection[str]) -> dict[str, Endpoint]:
    """By the workload's id. `servers` are the ids of databases and proxies."""
    rights = _rights(things, servers)
    made = (thing for thing in things if thing.is_resource or thing.is_construct)
    holders = {thing.id: _holders(thing) for thing in made} if rights else {}
    return {id: rights[holder] for id, chain in holders.items() for holder in reversed(chain) if holder in rights}


def _rights(things: Sequence[Thing], servers: Collection[str]) -> dict[Thing, Endpoint]:
    """What a network rule or a grant names together with a database, or with a database's port."""
    found: dict[Thing, Endpoint] = {}
    for call in (thing for thing in things if re.match(table("programs")["admits"], plain(thing.kind))):
        given = [call.owner, *call.arguments, call.props]
        named = [one.thing for value in given for one in parts_of(value) if isinstance(one, Reference)]
        ports = {port.spelling() for one in named if "Port" in one.kind for port in one.arguments}
        if any(one.id in servers for one in named) or ports & table("variables")["ports"].keys():
            found |= dict.fromkeys(named, Endpoint(f"{call.kind[1:]}() lets it in to a database", call.source))
    return found


def _holders(thing: Thing) -> list[Thing]:
    """A workload, and the groups, roles and definitions through which it gets its rights."""
    given = (prop(thing.props, name) for name in table("programs")["holders"])
    named = [one.thing for value in given for one in parts_of(value) if isinstance(one, Reference)]
    return [thing, *(holder for one in named if one is not thing for holder in _holders(one))]
