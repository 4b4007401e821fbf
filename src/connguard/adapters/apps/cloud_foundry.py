"""A Cloud Foundry manifest, with the variables, strategy and counts of the commands that push and scale it."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from connguard.adapters.apps import parts
from connguard.adapters.apps.deployment import Deployment, Variables
from connguard.adapters.apps.heroku import procfile
from connguard.adapters.platforms import minimum, setting
from connguard.adapters.platforms.env_entries import mapped
from connguard.files.tree import Tree, folder_of, join
from connguard.formats import shapes, yaml
from connguard.formats.fragments import joined
from connguard.formats.secret_names import secret_named
from connguard.model import ranges
from connguard.model.address import Address
from connguard.model.containers import Container, EnvVar
from connguard.model.facts import Fact, Scaler, Surge, no_surge
from connguard.model.patterns import regex
from connguard.model.ranges import Range
from connguard.model.values import ABSENT, Map, Scalar, Unknown, Value, interpolate, merged, with_leaves
from connguard.scripts import calls, index
from connguard.scripts.calls import Arguments

_VARIABLE = regex(r"\(\(([\w./-]+)\)\)")
_SWITCHES = r"--(no-[\w-]+|random-route|task|force)"


class _Push(NamedTuple):
    files: tuple[str, ...] = ()  # of variables
    given: Arguments = Arguments([], [])


def find(tree: Tree, path: str) -> Iterator[Deployment]:
    shapes.checked(tree.parsed(path, yaml.document), *parts.facts_about("cloud_foundry")["shapes"])
    pushes = {push.files: push for push in _pushes(tree, path)} or {(): _Push()}
    if () in pushes and (near := _variable_files(tree, path)):  # a push whose files are not known may take any
        taken, given = {file for files in pushes for file in files}, pushes.pop(()).given
        pushes |= {(file,): _Push((file,), given) for file in near if file not in taken}
    for files, push in pushes.items():
        environment = parts.environment_named(*files)
        yield Deployment("Cloud Foundry", path, partial(_facts, tree, path, push), environment, ", ".join(files))


def _pushes(tree: Tree, path: str) -> Iterator[_Push]:
    for call in index.running(tree, r"cf\d?", "push"):
        given = call.arguments(_SWITCHES)
        manifest = given.flag("-f", "--manifest").otherwise(Scalar("manifest.yml"))
        if given.operands and given.operands[0].text() == "push" and call.path(tree, manifest, tree.is_file) == path:
            files = (call.path(tree, joined(file), tree.is_file) for file in given.all("--vars-file"))
            yield _Push(tuple(filter(None, files)), given)


def _variable_files(tree: Tree, path: str) -> list[str]:
    """Those at or below its folder that are named so, and set what it leaves open or name an environment."""
    names = set(_VARIABLE.findall(tree.read(path)))
    near = [file for file in tree.below(folder_of(path)) if names and re.search(r"(?i)vars?\b.*\.ya?ml\Z", file)]
    setting_any = [file for file in near if names & tree.parsed_or(file, yaml.document, ABSENT).entries().keys()]
    folders = set(map(folder_of, setting_any))
    return [
        file
        for file in near
        if file in setting_any or (folder_of(file) in folders and parts.environment_named(file.rpartition("/")[2]))
    ]


def _facts(tree: Tree, path: str, push: _Push, env: Variables) -> Iterator[Fact]:
    values = {name: value for file in push.files for name, value in tree.parsed(file, yaml.document).entries().items()}
    values |= {name.spelling(): value for flag in push.given.all("--var") for name, value in calls.pairs(flag, "\n")}
    values |= env

    def fill(text: Value) -> Value:
        def value(found: re.Match[str]) -> Value:
            unset = Unknown(found[1], "is a variable with no value under `env`", text.source)
            return values.get(found[1], ABSENT).otherwise(unset)

        return interpolate(text, _VARIABLE, value)

    top = with_leaves(tree.parsed(path, yaml.document), fill)
    inherited = Map({key: value for key, value in top.entries().items() if key != "applications"})
    applications = top.child("applications").elements()
    for application in applications:
        yield from _application(tree, path, merged(inherited, application), push.given, len(applications) == 1)


def _application(tree: Tree, path: str, app: Value, push: Arguments, is_alone: bool) -> Iterator[Fact]:
    folder, facts, image = folder_of(path), parts.facts_about("cloud_foundry"), app.get("docker", "image")
    name = app.child("name").text() or re.sub(r"\W?\$\{.*?\}", "", app.child("name").spelling()).strip("-_") or "app"
    code = () if image.present else parts.folder_at(tree, folder, app.child("path"))
    lines = tree.parsed_or(join(code[0], "Procfile"), procfile, dict[str, Value]()) if code else {}
    buildpack = (app.child("buildpacks").elements() or [app.child("buildpack")])[-1]
    is_static = re.search(facts["static_buildpack"], buildpack.spelling())
    variables = () if is_static else (parts.set_elsewhere(app.source), *_bound(app), *mapped(app.child("env")))
    processes = {each.child("type").spelling(): each for each in app.child("processes").elements()}
    for kind in dict.fromkeys(("web", *processes, *lines)):
        own = processes.get(kind, Value(app.source))
        own = merged(app, own) if kind == "web" else own
        commands = [own.child("command").otherwise(lines.get(kind, ABSENT))]
        for sidecar in app.child("sidecars").elements():
            if kind in (each.text() for each in sidecar.child("process_types").elements()):
                commands.append(sidecar.child("command"))
        source = own.child("name").source
        containers = [Container(kind, source, image, variables, parts.in_a_shell(line)) for line in commands]
        written = push.flag("-i").otherwise(own.child("instances")) if kind == "web" else own.child("instances")
        count = setting(written, "instances", "cloud-foundry-web" if kind == "web" else "cloud-foundry-process")
        count = ranges.largest((count, *_scaled(tree, name, kind, is_alone)))
        if kind == "web" or count.high or kind in processes:
            title = name if kind == "web" else f"{name}-{kind}"
            found = parts.workload(path, "Cloud Foundry app", title, count, *containers)
            found.code, found.dockerfile = () if is_static else code, ""
            if kind == "web":
                found.surge, found.addresses = _surge(push), (Address(path, name),)
                if any("autoscal" in each.spelling().lower() for each in _services(app)):
                    found.drifts = "it is bound to an autoscaler whose policy is not in sight"
            yield found
    for policy in _policies(tree, name, app):
        schedules = (each for kind in policy.child("schedules").entries().values() for each in kind.elements())
        most = ranges.largest(
            each.child("instance_max_count").count("instance_max_count") for each in (policy, *schedules)
        )
        fewest = minimum(policy.child("instance_min_count"), "instance_min_count")
        yield Scaler(f"{path}:{name}/autoscaler", policy.source, (Address(path, name),), most, fewest=fewest)


def _services(app: Value) -> list[Value]:
    return [each.child("name") if isinstance(each, Map) else each for each in app.child("services").elements()]


def _policies(tree: Tree, name: str, app: Value) -> Iterator[Value]:
    """The autoscaler's, from its binding or from the command that attaches it."""
    bound = (each.child("parameters") for each in app.child("services").elements())
    yield from (policy for policy in bound if policy.child("instance_max_count").present)
    for call in index.running(tree, r"cf\d?", "attach-autoscaling-policy"):
        command, target, file, *_ = (*call.arguments(_SWITCHES).operands, ABSENT, ABSENT, ABSENT)
        if command.text() == "attach-autoscaling-policy" and target.text() in (name, None):
            unread = Unknown("its autoscaling policy", "is not in sight", call.source)
            found = call.path(tree, file, tree.is_file)
            yield tree.parsed_or(found, yaml.document, unread) if found else unread


def _bound(app: Value) -> Iterator[EnvVar]:
    """The first bound database becomes DATABASE_URL."""
    is_sql = re.compile(parts.facts_about("cloud_foundry")["sql_service"]).search
    for name in [name for name in _services(app) if is_sql(name.spelling())][:1]:
        refs = (secret_named(name.spelling()),)
        yield EnvVar("DATABASE_URL", Unknown("DATABASE_URL", "is set by a bound service", name.source, refs))


def _scaled(tree: Tree, name: str, kind: str, is_alone: bool) -> Iterator[Range]:
    """A command for an app whose name is not known may be for another."""
    for call in index.running(tree, r"cf\d?", "scale"):
        given = call.arguments(rf"-f|{_SWITCHES}")
        words, written = [word.text() for word in given.operands[:2]], given.flag("-i", "--instances")
        is_for_it = words in (["scale", name], ["scale", None]) and (given.flag("--process").text() or "web") == kind
        if is_for_it and written.present:
            count = written.count("cf scale -i").from_zero()
            if words[1] is None and not is_alone:
                count = ranges.undecided((ranges.ZERO, count), count.label, "its app is not known", count.source)
            yield count


def _surge(push: Arguments) -> Surge:
    strategy = push.flag("--strategy")
    if not strategy.present:
        return no_surge
    in_flight = setting(
        push.flag("--max-in-flight").otherwise(Value(strategy.source)), "--max-in-flight", "cloud-foundry-in-flight"
    )
    canary = ranges.ONE if strategy.text() == "canary" else ranges.ZERO
    return lambda count: ranges.smallest((count, in_flight)) + canary
