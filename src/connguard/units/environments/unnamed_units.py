"""Where the units go whose paths name no environment."""

from collections.abc import Hashable, Iterator, Sequence, Set
from copy import copy

from connguard.catalog.environments import canonical
from connguard.model.facts import Alias, Callers, Database, Fact, Workload
from connguard.units.environments.grouping import Found
from connguard.units.environments.splitting import fitting
from connguard.units.path_words import DEFAULT, by_importance, environment_in
from connguard.units.plan import Plan, Tool

Place = tuple[str, ...]


def join_nearest(units: Sequence[Found]) -> dict[str, list[Found]]:
    """A unit whose path names no environment joins those with which it shares the longest path."""
    groups: dict[str, list[Found]] = {}
    below: dict[Place, set[str]] = {}
    meant = {"prod", *(unit.plan.environment for unit in units if _is_meant(unit))}
    for unit in units:
        if (name := unit.plan.environment) and name in meant:
            groups.setdefault(name, []).append(unit)
            for prefix in _prefixes(unit.plan.place):
                below.setdefault(prefix, set()).add(name)
    nameless = [unit for unit in units if not unit.plan.environment]
    _match_generic_copies(nameless, groups)
    deployed = {name: {key for unit in group for key in unit.deploys} for name, group in groups.items()}
    branches = _branches(nameless, below)
    # As an alternative to what several environments deploy, a branch is judged once, in the most important.
    rivals = {branch: _rivals(members, below.get(branch[:-1], set()), deployed) for branch, members in branches.items()}
    # Where none is production, an alternative to them may well be, and must not pass for staging.
    apart = {branch for branch in branches if "prod" not in below.get(branch[:-1], ())}
    production = "prod" if "prod" in groups else DEFAULT
    in_doubt = any(map(rivals.get, apart)) or _has_only_extras(groups, nameless, {branch[:-1] for branch in apart})
    named = {name: [unit.member() for unit in group] for name, group in groups.items() if any(rivals.values())}
    for branch, members in branches.items():
        joined = below.get(branch[:-1], {DEFAULT}).difference(rivals[branch][1:])
        if in_doubt and branch in apart:
            joined = joined.difference(rivals[branch]) | {production}
        for unit in members:
            for name in joined:
                groups.setdefault(name, []).append(_part_for(name, unit, joined))
        for name in set(rivals[branch]) - joined:  # what it has no alternative for, it still runs
            groups[name] += [members[position] for position in fitting([u.member() for u in members], named[name])]
    return {name: groups[name] for name in by_importance(groups)}


def _rivals(members: Sequence[Found], nearest: Set[str], deployed: dict[str, set[Hashable]]) -> list[str]:
    return by_importance(name for name in nearest if any(unit.deploys & deployed[name] for unit in members))


def _prefixes(place: Place) -> Iterator[Place]:
    return (place[:depth] for depth in range(len(place), -1, -1))


def _branches(nameless: Sequence[Found], below: dict[Place, set[str]]) -> dict[Place, list[Found]]:
    """By the file or folder at which they part from the units that name an environment."""
    branches: dict[Place, list[Found]] = {}
    for unit in nameless:
        place = unit.plan.place
        depth = next((len(prefix) for prefix in _prefixes(place) if prefix in below), 0)
        branches.setdefault((*place, "")[: depth + 1], []).append(unit)
    return branches


def _match_generic_copies(nameless: Sequence[Found], groups: dict[str, list[Found]]) -> None:
    """A unit with no namespace is an alternative to its likes, if several environments have each of its workloads."""
    if len(groups) < 2 or not nameless:
        return
    namesakes: dict[Hashable, list[tuple[str, Workload]]] = {}
    for name, group in groups.items():
        for workload in (workload for unit in group for workload in _manifested(unit)):
            namesakes.setdefault((workload.kind, workload.name), []).append((name, workload))
    for unit in nameless:
        unsaid = ("",) if unit.plan.tool is Tool.FILE else ("", "default")  # a renderer fills that in
        likes = [
            [(name, other) for name, other in namesakes.get((own.kind, own.name), ()) if _runs_all_of(own, other)]
            if own.identity and own.identity.scope in unsaid and "${" not in own.name
            else []
            for own in _manifested(unit)
        ]
        if all(len({name for name, _ in found}) > 1 for found in likes):
            identities = {other.identity for found in likes for _, other in found if other.namespace not in unsaid}
            unit.deploys |= identities
            unit.is_copy = bool(identities)


def _manifested(unit: Found) -> list[Workload]:
    is_manifest = unit.plan.tool not in (Tool.TERRAFORM, Tool.TERRAGRUNT)
    return [fact for fact in unit.facts if is_manifest and isinstance(fact, Workload)]


def _runs_all_of(workload: Workload, other: Workload) -> bool:
    """Whatever the registry or tag. One sidecar in common, or a placeholder for both images, shows nothing."""
    return all(
        "${" not in own and any(own.endswith(image) or image.endswith(own) for image in _images(other))
        for own in _images(workload)
    )


def _images(workload: Workload) -> Iterator[str]:
    for container in workload.containers:
        *path, name = container.image.spelling().split("/")
        yield "/".join(("", *(step for step in path if "." not in step), name.partition("@")[0].partition(":")[0]))


def _has_only_extras(groups: dict[str, list[Found]], nameless: Sequence[Found], places: Set[Place]) -> bool:
    """A seed.dev.yaml or local-dev-tools/ beside a whole system does not make that system development's alone."""
    named = [unit.plan for group in groups.values() for unit in group]
    if "prod" in groups:
        return any(all(_in_passing(plan) for plan in named if plan.place[: len(at)] == at) for at in places)
    is_system = sum(any(isinstance(fact, Workload) for fact in unit.facts) for unit in nameless) > 1
    return groups.keys() == {"local"} or (is_system and len(named) == 1 and _in_passing(named[0]))


def _in_passing(plan: Plan) -> bool:
    has_own_folder = plan.environment != "local" and plan.environment in map(canonical, plan.place)
    return not (plan.inputs or plan.parent or has_own_folder)


def _is_meant(unit: Found) -> bool:
    """An empty root in dev-tools/ makes no environment."""
    is_empty = unit.plan.tool is Tool.TERRAFORM and all(isinstance(fact, Callers | Alias) for fact in unit.facts)
    return not (is_empty and _in_passing(unit.plan))


def _part_for(name: str, unit: Found, joined: Set[str]) -> Found:
    """A root that creates the databases of several environments gives each its own."""
    if len(joined) < 2 or len({_owner(fact) for fact in unit.facts if isinstance(fact, Database)} & joined) < 2:
        return unit
    if any(isinstance(fact, Workload) and _owner(fact) not in joined for fact in unit.facts):
        return unit  # that one may use any of them
    part = copy(unit)
    part.facts = [fact for fact in unit.facts if (owner := _owner(fact)) == name or owner not in joined]
    return part


def _owner(fact: Fact) -> str:
    return environment_in(fact.name) if isinstance(fact, Database | Workload) else ""
