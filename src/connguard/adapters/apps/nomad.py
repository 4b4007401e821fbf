"""A Nomad job: its groups, their tasks, and the variables that it is run with."""

import re
from collections.abc import Iterator, Mapping
from functools import partial

from connguard.adapters import rollouts
from connguard.adapters.apps import parts
from connguard.adapters.apps.deployment import Deployment, Variables
from connguard.adapters.platforms import setting
from connguard.adapters.platforms.choices import possible_blocks
from connguard.adapters.platforms.env_entries import mapped
from connguard.files.tree import Tree, folder_of
from connguard.formats import dotenv
from connguard.formats.fragments import joined
from connguard.formats.hcl.parser import parse_file
from connguard.formats.hcl.syntax import Block, Place
from connguard.formats.lines import relocated
from connguard.formats.masked import HOLES, Mask
from connguard.formats.shapes import spelled
from connguard.model import ranges
from connguard.model.containers import Container, EnvFrom, EnvVar, Mount, Stage
from connguard.model.facts import Fact, Scale, Workload
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import Map, Unknown, Value, interpolate
from connguard.scripts import calls, index
from connguard.terraform import survey
from connguard.terraform.blocks import arguments
from connguard.terraform.context import Context, OnDemand
from connguard.terraform.expressions import Scope
from connguard.terraform.functions import BUILT_IN
from connguard.terraform.functions.call import Function

_ACTION = regex(r"\{\{.*?\}\}", re.DOTALL)  # of a template, filled in on the client
_SERVICE = r'\b(?:nomadService|service|connect)\b[^"]*"(?:[\w-]+\.)?([\w-]+)'  # Consul's may have a tag before it
_VARIABLES_FILE = regex(r"(?i)vars?(\.|[._-].*\.)hcl\Z|\.(nomad)?vars\Z")


def find(tree: Tree, path: str) -> Iterator[Deployment]:
    declared = {block.labels[0] for block in tree.parsed(path, parse_file).nested("variable") if block.labels}
    runs = dict(_runs(tree, path)) if declared else {}
    if declared and not any(runs):
        near = filter(_VARIABLES_FILE.search, tree.below(folder_of(path)))
        given = runs.get((), {})
        runs = {(file,): given for file in near if declared & survey.variables_set_by(tree, file).keys()} or runs
    for files, given in (runs or {(): {}}).items():
        read = partial(_facts, tree, path, files, given)
        yield Deployment("Nomad", path, read, parts.environment_named(*files), ", ".join(files))


def _runs(tree: Tree, path: str) -> Iterator[tuple[tuple[str, ...], Variables]]:
    for call in index.running(tree, "nomad", "run"):
        given = call.arguments(r"--?(detach|verbose|preserve-counts|output)")
        if given.operands and call.path(tree, given.operands[-1], tree.is_file) == path:
            files = (call.path(tree, joined(file), tree.is_file) for file in given.all("-var-file", "--var-file"))
            pairs = (pair for flag in given.all("-var", "--var") for pair in calls.pairs(flag, "\n"))
            yield tuple(filter(None, files)), {name.spelling(): value for name, value in pairs}


class _Names:
    """What a job's expressions may refer to. Any other name is filled in by Nomad as the task starts."""

    def __init__(self, tree: Tree, path: str, given: Variables) -> None:
        self.context = Context(tree, folder_of(path))
        scope, body = Scope(self), tree.parsed(path, parse_file)
        defaults = {each.labels[0]: each.attributes for each in body.nested("variable") if each.labels}
        defaults |= {
            name: {"default": node} for each in body.nested("variables") for name, node in each.attributes.items()
        }
        nodes = {name: node for each in body.nested("locals") for name, node in each.attributes.items()}

        def variable(name: str) -> Value:
            unset = Unknown(f"var.{name}", "has no value under `env`", Source(path))
            return given.get(name) or (scope.value(defaults[name]["default"]) if "default" in defaults[name] else unset)

        self._known = {
            "var": Map(OnDemand("var.", defaults, variable)),
            "local": Map(OnDemand("local.", nodes, lambda name: scope.value(nodes[name]))),
        }

    def lookup(self, name: str, source: Source) -> Value:
        return self._known.get(name) or Unknown(name, "is filled in by Nomad", source)

    def source(self, place: Place) -> Source:
        return Source(*place)

    def function(self, name: str) -> Function | None:
        return BUILT_IN.get(name)


def _facts(tree: Tree, path: str, files: tuple[str, ...], given: Variables, env: Variables) -> Iterator[Fact]:
    stored = {name: value for file in files for name, value in survey.variables_set_by(tree, file).items()}
    scope = Scope(_Names(tree, path, {**stored, **given, **env}))
    for block in tree.parsed(path, parse_file).nested("job"):
        yield from _job(path, arguments(scope, block, "job"), dict(_labels(block)))


def _labels(block: Block) -> Iterator[tuple[Source | None, str]]:
    """By the place of each block, which its value keeps. One that `dynamic` makes has none."""
    if block.labels and block.type != "dynamic":
        yield Source(*block.place), block.labels[0]
    for inner in block.blocks:
        yield from _labels(inner)


def _job(path: str, job: Value, labels: Mapping[Source | None, str]) -> Iterator[Fact]:
    lone_tasks = (Map({"task": task}, task.source) for task in job.child("task").elements())
    groups, title = possible_blocks(job.child("group")) or list(lone_tasks), labels.get(job.source, "job")
    names = [labels.get(group.source, f"{title}-{at}") for at, group in enumerate(groups, 1)]
    for name, group in zip(names, groups, strict=True):
        if not (tasks := possible_blocks(group.child("task"))):
            continue
        containers = (_container(labels.get(task.source, name), task) for task in tasks)
        found = parts.workload(path, "Nomad group", name if groups[1:] else title, Scale.PER_NODE, *containers)
        found.id, found.source = f"{path}:{name}", group.source
        if group is groups[0] and title not in names:
            found.aliases = (title,)  # its name until the job had a second group
        if group.source not in labels and (unlisted := job.child("group").rest()):
            found.copies = ranges.unknown("groups", unlisted.reason, group.source)
        _size(found, job, group)
        services = (each.child("name").text() for one in (group, *tasks) for each in one.child("service").elements())
        known_as = list(filter(None, services))
        yield from parts.listening(found, known_as, (f"{each}.service.consul" for each in known_as))


def _size(found: Workload, job: Value, group: Value) -> None:
    if job.child("type").text() in ("system", "sysbatch"):
        return
    scaling = group.child("scaling")
    count = setting(spelled(group, "count").otherwise(scaling.child("min")), "count", "nomad-count")
    found.instances = count
    if job.child("multiregion").present:
        found.drifts = "it runs in several regions, which is not modelled"
    if scaling.present and scaling.child("enabled").flag() is not False:
        found.instances = ranges.largest((count, scaling.child("max").count("max")))
        found.fewest = scaling.child("min").count("min", count)
    if job.child("type").text() == "batch" or job.child("periodic").present:
        found.is_job = True
        if job.child("parameterized").present:
            found.instances *= ranges.unknown(
                "runs", "every dispatch starts another run", job.child("parameterized").source
            )
        elif job.child("periodic").present and not job.get("periodic", "prohibit_overlap").flag():
            found.surge = rollouts.second_run(job.child("periodic").source)
    elif (canary := group.get("update", "canary").otherwise(job.get("update", "canary"))).present:
        found.surge = lambda instances: canary.count("canary")


def _container(name: str, task: Value) -> Container:
    config, lifecycle = task.child("config"), task.child("lifecycle")
    variables: list[EnvVar | EnvFrom] = [entry for block in task.child("env").elements() for entry in mapped(block)]
    container = Container(name, task.source, config.child("image"))
    for template in task.child("template").elements():
        data = _rendered(template.child("data"))
        if template.child("env").flag():
            variables += _assigned(data) if data.present else [parts.set_elsewhere(template.source)]
        elif data.present:
            container.mounts += (Mount(_mounted_at(template.child("destination").spelling(), config), data),)
    container.env, container.entrypoint = tuple(variables), tuple(config.child("entrypoint").elements())
    command = config.child("command")
    container.arguments = (*([command] if command.present else ()), *config.child("args").elements())
    if lifecycle.present:
        container.stage = Stage.SIDECAR if lifecycle.child("sidecar").flag() else Stage.INIT
    return container


def _rendered(data: Value) -> Value:
    """The address of a service that a template looks up becomes that service's name."""
    service = ""

    def action(found: re.Match[str]) -> str | Value:
        nonlocal service
        if named := re.search(_SERVICE, found[0]):
            service = named[1]
        is_address = service and re.search(r"\.Address\b", found[0])
        return service if is_address else Unknown("a template's action", "is filled in by Nomad")

    return interpolate(data, _ACTION, action)


def _mounted_at(destination: str, config: Value) -> str:
    volumes: Mapping[str, str] = dict(
        each.spelling().split(":")[:2] for each in config.child("volumes").elements() if ":" in each.spelling()
    )
    return volumes.get(destination, f"/{destination}")


def _assigned(data: Value) -> Iterator[EnvVar | EnvFrom]:
    mask = Mask()
    text = mask.hide(data)
    if isinstance(data, Unknown) or re.search(rf"(?m)^[^=\n]*[{HOLES}] *=", text):  # it makes up names too
        yield parts.set_elsewhere(data.source)
    for name, value in dotenv.sections(re.sub(rf"(?m)^[{HOLES} \t]+(?=\w+=)", "", text), "")[""].items():
        yield EnvVar(name, mask.restore(value.spelling(), relocated(value.source, data)))
