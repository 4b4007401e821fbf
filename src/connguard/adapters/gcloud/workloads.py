"""What a file's gcloud commands leave deployed. A flag that none of them gives keeps its live value."""

from collections.abc import Iterable, Iterator, Sequence

from connguard.adapters.gcloud.commands import Deployment
from connguard.adapters.gcloud.containers import containers_of, sets_variables
from connguard.adapters.platforms import cloud_run, minimum
from connguard.adapters.platforms.choices import any_of
from connguard.adapters.platforms.text import split
from connguard.files.tree import Tree
from connguard.formats.fragments import joined
from connguard.model import ranges
from connguard.model.address import Address
from connguard.model.facts import Fact, Scaler, Workload, no_surge
from connguard.model.ranges import Range
from connguard.model.source import Source
from connguard.model.values import ABSENT, Partial, Unknown, Value, alternatives
from connguard.scripts.shell.assignments import Defaulted

_PLACE = ("--project", "--region")
_SQL = ("--add-cloudsql-instances", "--set-cloudsql-instances")
_LIMITS = ("--max-instances", "--max", "--scaling")


def facts_of(deployments: Iterable[Deployment], tree: Tree, path: str) -> Iterator[Fact]:
    by_name: dict[tuple[str, str], list[list[Deployment]]] = {}
    for deployment in deployments:
        if deployment.verb == "execute" and not deployment.flag("--tasks").present:
            continue  # it runs the job as it is defined
        places = by_name.setdefault((deployment.kind, deployment.name.spelling()), [])
        if same := next((place for place in places if _same_place(place[0], deployment)), None):
            same.append(deployment)
        else:
            places.append([deployment])
    taken: set[str] = set()
    for places in by_name.values():
        for commands in places:
            id = f"{path}:{_name(commands[0], path)}"
            while id in taken:
                id += f"#{len(taken) + 1}"
            taken.add(id)
            yield from _facts(id, commands, tree, path, len(places) == 1)


def _same_place(one: Deployment, other: Deployment) -> bool:
    """A command that names no project or region is taken to mean the same one."""
    return all(len({one.flag(flag).spelling(), other.flag(flag).spelling()} - {""}) < 2 for flag in _PLACE)


def _facts(id: str, commands: Sequence[Deployment], tree: Tree, path: str, is_alone: bool) -> Iterator[Fact]:
    first = commands[0]
    address = Address(first.kind, first.name.spelling())
    instances = _instances(commands)
    found = Workload(
        id,
        _name(first, path),
        first.kind,
        first.source,
        instances,
        no_surge if first.kind == cloud_run.JOB else cloud_run.SURGE,
        containers_of(commands, tree),
        fewest=minimum(_given(commands, "--min-instances").otherwise(_given(commands, "--min")), "--min-instances"),
        is_job=first.kind == cloud_run.JOB,
        copies=_copies(commands),
        attachments=tuple(
            attachment
            for command in commands
            for flag, names in command.flags
            if flag in _SQL
            for attachment in cloud_run.attachments(joined(names))
        ),
        code=tuple(filter(None, (each.call.path(tree, each.flag("--source"), tree.is_folder) for each in commands))),
        is_function=first.kind == cloud_run.FUNCTION and _given(commands, "--concurrency").integer() in (None, 1),
    )
    if any(map(sets_variables, commands)) and any(command.verb not in ("update", "execute") for command in commands):
        found.addresses, found.identity = (address,), address if first.name.text() and is_alone else None
        if len(names := [each.text() for each in alternatives(first.name)]) > 1 and all(names):
            # Whichever name it gets, another file that deploys that name deploys the same service.
            found.unless = tuple(Address(first.kind, name or "") for name in names)
            yield Scaler(id, first.source, (*found.unless, address), instances)
    else:
        # It only changes the image or the size of something that other files may define.
        found.unless = (address,)
        if first.name.text() and not instances.is_open:
            found.addresses = (address,)
            yield Scaler(id, first.source, (address,), instances)
    yield found


def _name(deployment: Deployment, path: str) -> str:
    name = deployment.name
    parts = name.parts if isinstance(name, Partial) else (name,)
    texts = (
        part if isinstance(part, str) else (part.default if isinstance(part, Defaulted) else "") or part.spelling()
        for part in parts
    )
    return "".join(texts) or path


def _given(commands: Sequence[Deployment], flag: str) -> Value:
    values = [value for command in commands if (value := command.flag(flag)).present]
    cause = Unknown(flag, "differs between the commands that deploy it", commands[0].source)
    return any_of(cause, values) if values else ABSENT


def _instances(commands: Sequence[Deployment]) -> Range:
    kind, source = commands[0].kind, commands[0].source
    if kind == cloud_run.JOB:
        tasks = _given(commands, "--tasks")
        if not tasks.present and all(command.verb != "create" for command in commands):
            tasks = _live("--tasks", source)
        return cloud_run.job_instances(tasks, _given(commands, "--parallelism"), ("--tasks", "--parallelism"))
    if kind == cloud_run.WORKER_POOL:
        count = _given(commands, "--instances").otherwise(_given(commands, "--scaling"))
        return count.otherwise(_live("--instances", source)).count("--instances")
    revision, service, manual = (_given(commands, flag) for flag in _LIMITS)
    if not (revision.present or service.present):
        revision = _live("--max-instances", source)
    revision, service, manual = (
        Value(source) if each.text() in ("default", "auto") else each for each in (revision, service, manual)
    )
    return cloud_run.service_instances(revision, service, source, manual, labels=_LIMITS)


def _live(flag: str, source: Source | None) -> Unknown:
    return Unknown(flag, "is not given, so its live value stays", source)


def _copies(commands: Sequence[Deployment]) -> Range:
    first, regions = commands[0], _given(commands, "--regions")
    in_doubt = any(first.flag(flag).present and first.flag(flag).text() is None for flag in _PLACE)
    if first.call.command.repeats and (first.name.text() is None or in_doubt):
        return ranges.unknown("deployments", "it is deployed in a loop over something that is not known", first.source)
    if regions.present and regions.text() is None:
        return ranges.unknown("--regions", "the list of regions is not known", regions.source)
    return ranges.written(len(split(regions, ",")), "--regions", regions.source) if regions.present else ranges.ONE
