"""What the application platforms have in common."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from connguard import catalog
from connguard.catalog.environments import spellings
from connguard.files.tree import Tree, folder_of, join
from connguard.formats.masked import Mask
from connguard.formats.secret_names import secret_named
from connguard.model.address import DASHBOARD, HOST, Address
from connguard.model.containers import Container, EnvFrom, EnvVar
from connguard.model.facts import Alias, Fact, Scale, Service, Workload
from connguard.model.patterns import regex
from connguard.model.ranges import Range
from connguard.model.source import Origin, Source
from connguard.model.values import List, Scalar, Unknown, Value

_SEPARATOR = regex(r"[^a-z0-9]+")


def facts_about(platform: str) -> catalog.Row:
    row: catalog.Row = catalog.table("apps")[platform]
    return row


def workload(path: str, kind: str, name: str, instances: Range | Scale, *containers: Container) -> Workload:
    """The files of two environments deploy the same thing if their names differ only by the environment's."""
    identity = Address(kind, "-".join(word for word in words_in(name) if word not in spellings()), folder_of(path))
    source = containers[0].source
    return Workload(f"{path}:{name}", name, kind, source, instances, containers=containers, identity=identity)


def words_in(text: str) -> list[str]:
    return _SEPARATOR.split(text.lower())


def environment_named(*texts: str) -> str:
    """By the last such word in the name of an app, a job or a file."""
    named = [spellings()[word] for text in texts for word in words_in(text) if word in spellings()]
    return named[-1] if named else ""


def in_a_shell(line: Value) -> tuple[Value, ...]:
    return (Scalar("sh", line.source), Scalar("-c", line.source), line) if line.spelling().strip() else ()


def words_of(command: Value) -> tuple[Value, ...]:
    """A command that is a list of words, or a line that is split without a shell."""
    if isinstance(command, List):
        return tuple(command.elements())
    mask = Mask()
    try:
        return tuple(mask.restore(word, command.source) for word in shlex.split(mask.hide(command)))
    except ValueError:
        return (Unknown("its command", "has a quote that is not closed", command.source),)


def set_elsewhere(source: Source | None) -> EnvFrom:
    """Variables that are set in a dashboard or on the host."""
    return EnvFrom(Unknown("its settings", "are not in the files", source, (DASHBOARD,)))


def secret(name: str, source: Source | None) -> EnvVar:
    return EnvVar(name, Unknown(f"the secret {name}", "is not in the files", source, (secret_named(name),)))


def web_concurrency(platform: str, size: Value) -> Iterator[EnvVar]:
    """What a platform sets by the size of a container."""
    rows: Mapping[str, list[int]] = facts_about("web_concurrency")[platform]
    ends = next((ends for sizes, ends in rows.items() if re.fullmatch(sizes, size.spelling().lower())), rows.get(""))
    if ends:
        source = size.source and size.source._replace(origin=Origin.DEFAULT)
        options = tuple(Scalar(end, source) for end in dict.fromkeys(ends))
        either = Unknown("WEB_CONCURRENCY", f"is set by {platform}, by the container's size", source, options=options)
        yield EnvVar("WEB_CONCURRENCY", either if options[1:] else options[0])


def listening(found: Workload, names: Iterable[str], hosts: Iterable[str] = ()) -> Iterator[Fact]:
    """A workload that may be a database or pooler, with the names and hosts at which others reach it."""
    found.labels, found.in_cluster = {"id": found.id}, False
    yield found
    by_host = {host.lower(): "-".join(("at", *words_in(host))) for host in hosts}  # which several may share
    for name in dict.fromkeys((*names, *by_host.values())):
        yield Service(name.lower(), found.namespace, found.labels)
    for host, name in by_host.items():
        yield Alias((Address(HOST, host),), partial(Scalar, name, found.source))


def file_at(tree: Tree, written: Value, *folders: str) -> str | None:
    """The file that a path names, from the first of these folders in which there is one."""
    paths = (tree.resolve(folder, written.spelling().lstrip("/")) for folder in folders if written.text())
    return next((path for path in paths if path and tree.is_file(path)), None)


def folder_at(tree: Tree, folder: str, written: Value) -> tuple[str, ...]:
    """For Workload.code. A path that is not given names `folder` itself."""
    path = tree.resolve(folder, written.spelling())
    return (path,) if path else ()


def nearest_with(tree: Tree, folder: str, name: str) -> str | None:
    while not tree.is_file(join(folder, name)):
        if folder == tree.repository_of(folder):
            return None
        folder = folder_of(folder)
    return folder


def named_after(tree: Tree, folder: str) -> str:
    """For an application that its platform's file does not name."""
    from connguard.formats import yaml

    package = tree.parsed_or(join(folder, "package.json"), yaml.document, Value()).child("name").spelling()
    return package.rpartition("/")[2] or folder.rpartition("/")[2].strip(".") or "app"
