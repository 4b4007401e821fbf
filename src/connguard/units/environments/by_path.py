"""The environment that a unit's path names. A word in a service's own name, as in dev-portal, is none."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set

from connguard.catalog.environments import PRODUCTION, is_production, listed, spellings
from connguard.model.facts import Alias, Callers, Fact, Unread, Workload
from connguard.units.found import Found
from connguard.units.path_words import environment_in, stem, words
from connguard.units.plan import Tool

Words = tuple[str, ...]


def environments_by_path(units: Sequence[Found]) -> Iterator[str]:
    """For each unit, the environment that its path names, or else an empty name.

    Names of things count only for production: a -dev may be the default of a variable that the pipeline sets.
    """
    services = _service_names(units)
    names = [_environment(unit, services) for unit in units]
    in_use = {PRODUCTION, *(name for name, unit in zip(names, units, strict=True) if not _is_empty(unit))}
    return (name if name in in_use else "" for name in names)


def plain_name(name: str) -> Words:
    return tuple(word for word in words(name) if word not in spellings())


def _environment(unit: Found, services: Set[Words]) -> str:
    plan = unit.plan
    if not plan.environment:
        names = [words(fact.name) for fact in unit.facts if isinstance(fact, Workload | Unread)]
        return PRODUCTION if names and all(name and is_production(name[-1]) for name in names) else ""
    if plan.alone or not services:
        return plan.environment
    kept = [part for part in plan.place if not any(_overlap(words(stem(part)), name) for name in services)]
    if len(kept) == len(plan.place):
        return plan.environment
    return environment_in("/".join(kept)) or (
        "" if words(plan.namespace) in services else environment_in(plan.namespace)
    )


def _overlap(part: Words, name: Words) -> bool:
    """dev-portal/ with dev-portal-api in it, or dev-portal-hpa.yaml; but not dev-portal-staging.yaml."""
    shorter, longer = sorted((f" {' '.join(each)} " for each in (part, name)), key=len)
    return len(part) > 1 and shorter in longer and _marks(part).keys() == _marks(name).keys()


def _service_names(units: Sequence[Found]) -> set[Words]:
    """Names with such a word, unless a twin (prod-portal, portal) or the namespace shows that it is meant."""
    things = [fact for unit in units for fact in unit.facts if isinstance(fact, Workload | Unread)]
    twins: dict[Words, set[Words]] = defaultdict(set)
    for thing in things:
        twins[plain_name(thing.name)].add(words(thing.name))
    marked = {name for alike in twins.values() for name in alike if len(name) > 1 and _marks(name)}
    meant = {mark for alike in twins.values() if len(alike) > 1 for name in alike for mark in _marks(name).items()}
    for name, namespace in ((each.name, each.namespace) for each in things if words(each.name) in marked):
        if words(namespace) != words(name) and environment_in(namespace) == environment_in(name):
            marked.discard(words(name))
    return {name for name in marked if meant.isdisjoint(_marks(name).items()) and not _ends_in_environment(name)}


def _marks(name: Words) -> dict[str, bool]:
    """Each environment that it names, and whether by its first word."""
    return {spellings()[word]: word == name[0] for word in name if word in spellings()}


def _ends_in_environment(name: Words) -> bool:
    """api-staging does, and ab-test need not."""
    return name[-1] in spellings() and name[-1] not in listed("everyday")


def _is_empty(unit: Found) -> bool:
    """An idle root makes an environment only by a folder or var file for one, and not by dev-tools/ or blog.tfvars."""
    plan = unit.plan
    has_its_own = environment_in(*plan.inputs) or any(
        len(words(part)) == 1 and environment_in(part) for part in plan.place
    )
    return not has_its_own and is_idle(unit)


def is_idle(unit: Found) -> bool:
    """A Terraform root that only holds DNS zones, buckets and the like."""
    return unit.plan.tool is Tool.TERRAFORM and all(map(_bears_on_nothing, unit.facts))


def _bears_on_nothing(fact: Fact) -> bool:
    """Every root has its callers, and an alias for its outputs."""
    if isinstance(fact, Unread):
        from connguard.clients.settings.by_convention import runs_something
        from connguard.clients.settings.unread_inputs import endpoints_among, makes_a_server

        return not any(test(fact.inputs) for test in (endpoints_among, makes_a_server, runs_something))
    return isinstance(fact, Callers) or (
        isinstance(fact, Alias) and all(each.kind == "state" for each in fact.addresses)
    )
