"""fly.toml, with the counts that `fly scale count` sets."""

import re
from collections import defaultdict
from collections.abc import Iterator

from connguard.adapters import rollouts
from connguard.adapters.apps import builds, parts
from connguard.adapters.apps.deployment import Deployment
from connguard.adapters.platforms.env_entries import mapped
from connguard.adapters.platforms.text import split
from connguard.files.tree import Tree, folder_of
from connguard.formats import shapes, toml
from connguard.model import ranges
from connguard.model.address import Address
from connguard.model.containers import Container
from connguard.model.facts import Fact, Scaler, Surge, no_surge
from connguard.model.ranges import Range
from connguard.model.values import Scalar, Value
from connguard.scripts import index
from connguard.scripts.calls import Arguments
from connguard.scripts.shell.assignments import likely

_KIND = "Fly app"
_ONLY_GROUP = "app"
_SWITCHES = r"-y|--(yes|(remote|local|build)-only|detach|now|no-[\w-]+|ha|verbose|debug|with-new-volumes|depot|push)"


def find(tree: Tree, path: str) -> Iterator[Deployment]:
    config = shapes.checked(tree.parsed(path, toml.file), *parts.facts_about("fly")["shapes"])
    environment = parts.environment_named(config.child("app").spelling(), path.rpartition("/")[2])
    yield Deployment("Fly", path, lambda env: _facts(tree, path, config), environment)


def _facts(tree: Tree, path: str, config: Value) -> Iterator[Fact]:
    folder, app, build = folder_of(path), config.child("app"), config.child("build")
    name = app.text() or parts.named_after(tree, folder)
    commands = list(_commands(tree, path, name))
    strategies = [flag for each in commands if (flag := each.flag("--strategy")).present]
    surges = [_surge(strategy) for strategy in strategies or [config.get("deploy", "strategy")]]
    variables = (parts.set_elsewhere(app.source), *mapped(config.child("env")))
    groups = config.child("processes").entries() or {_ONLY_GROUP: Value(app.source)}
    for group, line in groups.items():
        container = Container(group, line.source, build.child("image"), variables)
        container.entrypoint = parts.words_of(config.get("experimental", "entrypoint"))
        container.arguments = parts.words_of(line.otherwise(config.get("experimental", "cmd")))
        floor = _floor(config, group, container)
        instances = _scaled(commands, group) or floor
        found = parts.workload(path, _KIND, f"{name}-{group}" if len(groups) > 1 else name, instances, container)
        found.id, found.aliases = f"{path}:{group}", (name,) if group == _main_group(config, list(groups)) else ()
        found.surge = lambda count: ranges.largest(surge(count) for surge in surges)
        found.drifts = "`fly scale count` sets it, outside fly.toml" if instances is floor else ""
        found.addresses = (Address(_KIND, name),)
        found.fewest = floor if _stops_idle_machines(config) else None
        if not build.child("image").present:
            file = parts.file_at(tree, build.child("dockerfile"), folder, tree.repository_of(path))
            home = tree.repository_of(path) if file else parts.nearest_with(tree, folder, "Dockerfile") or folder
            file = file or parts.file_at(tree, Scalar("Dockerfile"), home)
            builds.build(tree, found, (home,), file, build.child("build-target"))
        yield found
    yield from _autoscaler(path, config.child("env"))


def _main_group(config: Value, groups: list[str]) -> str:
    """The one that most likely was the whole app before it had others, and so keeps answering to the app's name."""
    serving = [each.spelling() for service in _services(config) for each in service.child("processes").elements()]
    return next(group for group in (*serving, _ONLY_GROUP, "web", *groups) if group in groups)


def _commands(tree: Tree, path: str, app: str) -> Iterator[Arguments]:
    """Those that name this app or this file, or that run where it is the file that flyctl finds."""
    for call in index.running(tree, "fly(ctl)?", "scale|strategy"):
        given = call.arguments(_SWITCHES)
        named, file = given.flag("-a", "--app"), given.flag("-c", "--config")
        if named.text() is not None and not file.present:
            is_ours = likely(named) == app
        else:
            is_ours = call.path(tree, file.otherwise(Scalar("fly.toml")), tree.is_file) == path
        if is_ours:
            yield given


def _scaled(commands: list[Arguments], group: str) -> Range | None:
    """Commands for different regions add up. Of those for the same, any may have run last."""
    by_region: dict[str, list[Range]] = defaultdict(list)
    for given in (each for each in commands if [word.text() for word in each.operands[:2]] == ["scale", "count"]):
        for operand in given.operands[2:]:
            *named, count = split(operand, "=", 1)
            if (named[0] if named else given.flag("-g", "--process-group")).spelling() in ("", group):
                by_region[given.flag("-r", "--region").spelling()].append(count.count("fly scale count"))
    everywhere = by_region.pop("", [])
    regional = [ranges.total(map(ranges.largest, by_region.values()))] if by_region else []
    return ranges.largest((*everywhere, *regional)) if everywhere or regional else None


def _services(config: Value) -> list[Value]:
    return [*config.child("http_service").elements(), *config.child("services").elements()]


def _floor(config: Value, group: str, container: Container) -> Range:
    floors = [
        service.child("min_machines_running").count("min_machines_running")
        for service in _services(config)
        if service.child("min_machines_running").integer()
        and group in ([each.spelling() for each in service.child("processes").elements()] or [group])
    ]
    return ranges.largest(floors) if floors else ranges.default(1, "instances", "Fly", container.source)


def _stops_idle_machines(config: Value) -> bool:
    settings = (service.child("auto_stop_machines") for service in _services(config))
    return any(setting.present and setting.flag() is not False for setting in settings)


def _surge(strategy: Value) -> Surge:
    if strategy.present and strategy.text() is None:
        return lambda count: ranges.one_of((ranges.ZERO, count))
    one = ranges.written(1, "strategy", strategy.source).playing(ranges.Role.GIVEN)
    surges: dict[str, Surge] = {"bluegreen": rollouts.doubling(one), "canary": lambda count: one}
    return surges.get(strategy.spelling().lower(), no_surge)


def _autoscaler(path: str, env: Value) -> Iterator[Scaler]:
    """Fly's metrics autoscaler is an app of its own, which creates the Machines of another."""
    if (expression := env.child("FAS_CREATED_MACHINE_COUNT")).present:
        cap = re.match(r"\s*min\(\s*(\d+)\s*,", expression.spelling())
        maximum = (Scalar(cap[1], expression.source) if cap else expression).count("FAS_CREATED_MACHINE_COUNT")
        yield Scaler(path, expression.source, (Address(_KIND, env.child("FAS_APP_NAME").spelling()),), maximum)
