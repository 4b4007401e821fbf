"""Which running thing each thing in the files has become."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from connguard.adapters.platforms.text import is_known
from connguard.model.address import RESOURCE, Address
from connguard.model.facts import Database, Fact, Pooler, Workload
from connguard.model.names import matches
from connguard.model.patterns import regex

Deployed = Workload | Database | Pooler

_HOLES = regex(r"(?:\$\{[^}]*\})+")


def deployed(facts: Iterable[Fact]) -> list[Deployed]:
    return [fact for fact in facts if isinstance(fact, Deployed)]


def names_of(thing: Deployed) -> list[Address]:
    """A task definition that nothing in the files runs goes by its family."""
    if not isinstance(thing, Pooler) and thing.identity:
        return [thing.identity]
    addresses = (*thing.addresses, *thing.unless) if isinstance(thing, Workload) else thing.addresses
    return [address for address in addresses if address.kind != RESOURCE]


def pair(written: Sequence[Deployed], running: Sequence[Deployed], environment: str) -> dict[int, Deployed]:
    """By the id() of the written one. A sure match is made before any that rests on part of a name."""
    by_name: dict[tuple[str, str, str], list[tuple[Address, Deployed]]] = defaultdict(list)
    for thing in running:
        for name in (*names_of(thing), *(thing.template if isinstance(thing, Workload) else ())):
            by_name[name.kind, name.name, name.key].append((name, thing))

    def in_its_scope(thing: Deployed) -> Iterator[Deployed]:
        for own in names_of(thing):
            yield from (each for name, each in by_name[own.kind, own.name, own.key] if name.scope == own.scope)

    def in_any_scope(thing: Deployed) -> Iterator[Deployed]:
        for own in names_of(thing):
            named = [] if is_known(own.scope) else by_name[own.kind, own.name, own.key]
            likeliest = sorted(named, key=lambda entry: (entry[0].scope != environment, entry[0].scope != "default"))
            yield from (each for _, each in likeliest)

    def by_pattern(thing: Deployed) -> list[Deployed]:
        pattern = _pattern(thing)
        free = (each for each in (running if pattern else ()) if id(each) not in taken and _is_alike(thing, each))
        found = [each for each in free if matches((pattern,), (each.name,))]
        return found if len(found) == 1 else []

    twins: dict[int, Deployed] = {}
    taken: set[int] = set()
    for candidates in (in_its_scope, in_any_scope, by_pattern):
        for thing in (each for each in written if id(each) not in twins):
            if twin := next((c for c in candidates(thing) if id(c) not in taken and _is_alike(thing, c)), None):
                twins[id(thing)] = twin
                taken.add(id(twin))
    return twins


def _is_alike(written: Deployed, running: Deployed) -> bool:
    if isinstance(written, Workload) and isinstance(running, Workload):
        return written.kind == running.kind or not set(written.unless).isdisjoint(running.template)
    return type(written) is type(running)


def _pattern(thing: Deployed) -> str:
    """For a workload's name that has unknown parts, or that CloudFormation makes up as STACK-LogicalId-RANDOM."""
    if not isinstance(thing, Workload) or thing.identity or thing.unless:
        return ""
    pattern = next((_HOLES.sub("*", name.name) for name in names_of(thing)), "")
    return pattern if "*" in pattern and pattern != "*" else f"*-{thing.name}-*"
