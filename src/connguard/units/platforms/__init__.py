"""The units of Compose and the application platforms, less those that only stand in for what is deployed otherwise."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import cast

from connguard.adapters import apps, load
from connguard.adapters.apps.deployment import Deployment, Standing
from connguard.config import Config
from connguard.files.tree import Tree
from connguard.model.errors import UnreadableError
from connguard.model.facts import Fact
from connguard.model.findings import Finding, unreadable, unreadable_by
from connguard.model.names import is_glob
from connguard.model.patterns import regex
from connguard.model.values import Value
from connguard.units.find.scope import Scope
from connguard.units.found import Found, names_in, shows_a_client
from connguard.units.plan import Plan, Tool
from connguard.units.platforms.programs import find_programs

_MAY_BE_COMPOSE = regex(r"(?:compose|stack|swarm)[^/]*\.ya?ml\Z")


def read_platforms(
    scope: Scope,
    config: Config,
    env_for: Callable[[str], Value],
    others: Sequence[Found],
    is_wanted: Callable[[Plan], bool],
) -> tuple[list[Found], list[Finding]]:
    """`env_for` gives the config's `env` for an environment. `others` are the units of every other kind."""

    def plans(deployments: Iterable[Deployment]) -> list[Plan]:
        found = (Plan(Tool.FILE, one.path, (), one.environment, one.detail, deployment=one) for one in deployments)
        return list(filter(is_wanted, found))

    candidates = plans(_deployments(scope, config))
    if not candidates and shows_a_client(others):
        return [], []
    from connguard.units.platforms.choice import Choice

    choice = Choice(scope, config, others, lambda plan: _read(plan, env_for(plan.environment)))
    choice.consider(candidates)
    if not choice.has_a_client:
        from connguard.units.platforms.applications import find_applications

        choice.consider(plans(find_applications(scope)))
    return choice.units(), choice.notes


def under(unit: Found, env: Value) -> Found:
    """A unit as an environment that it joins would have it."""
    return replace(unit, facts=_read(unit.plan, env).facts) if env.present else unit


def declared_units(config: Config, settings: Value, everything: Sequence[Found]) -> Iterator[Found]:
    """For the entries with `instances` and `source` that match no workload in any environment."""
    entries = settings.child("workloads").entries().items()
    by_source = {
        name: entry for name, entry in entries if entry.child("instances").present and entry.child("source").present
    }
    known = names_in(everything) if by_source else set()
    for name, entry in by_source.items():
        if name not in known and not is_glob(name):
            from connguard.units.platforms.applications import declared

            yield Found(Plan(Tool.FILE, config.file or ".", release=name), [declared(config, name, entry)])


def _deployments(scope: Scope, config: Config) -> Iterator[Deployment]:
    yield from find_programs(scope, config)
    known = [path for path in scope.files if apps.may_be_one(path.lower())]
    for path in known:
        for deployment in _found_in(scope.tree, path):
            is_named = path in scope.named and deployment.standing is not Standing.NEVER
            yield replace(deployment, standing=Standing.CERTAIN) if is_named else deployment
    named = [path for path in scope.yaml if path in scope.named and path not in known]
    files = [path for path in scope.yaml if _MAY_BE_COMPOSE.search(path.lower()) and path not in named]
    if files or named or config.top.child("compose").present:
        from connguard.units.platforms.compose import find_compose

        yield from find_compose(scope, config, [*files, *named])


def _found_in(tree: Tree, path: str) -> list[Deployment]:
    try:
        for platform in apps.PLATFORMS:
            if platform.has_such_a_name(path) and _holds(tree, path, platform.holds):
                return list(cast(Iterable[Deployment], load(f"{apps.__name__}.{platform.adapter}")(tree, path)))
    except UnreadableError as error:
        gap = unreadable_by(error, path)
        return [Deployment("", path, lambda env: [gap])]
    return []


def _holds(tree: Tree, path: str, pattern: str) -> bool:
    """UTF-16 shows through, so that it is reported. A file with such a name that is encrypted is someone else's."""
    try:
        text = tree.read_bytes(path).decode("ascii", "ignore").replace("\0", "").replace("\r", "\n") if pattern else ""
    except UnreadableError:
        return False
    return re.search(pattern, text) is not None


def _read(plan: Plan, env: Value) -> Found:
    assert plan.deployment
    facts: list[Fact] = []
    try:
        facts += plan.deployment.read(env.entries())  # what it yields before a fault is kept
    except UnreadableError as error:
        facts.append(unreadable_by(error, plan.path))
    except RecursionError:
        facts.append(unreadable(plan.path, "it nests too deeply"))
    return Found(plan, facts)
