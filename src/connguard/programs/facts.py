"""A program's facts: those of its resources, with what only the program shows about them."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from connguard.adapters.dispatch import read_root
from connguard.adapters.terraform.references import referenced
from connguard.adapters.wording import reworded
from connguard.catalog import table
from connguard.code.imports import text_of
from connguard.model.containers import Endpoint
from connguard.model.facts import Fact, Unread, Workload
from connguard.model.findings import excluding, gap
from connguard.model.ranges import Range
from connguard.model.rules import Rule
from connguard.model.source import Origin
from connguard.model.values import List, Unknown, Value
from connguard.programs.recording import Recording
from connguard.programs.root import ProgramRoot
from connguard.programs.things import Reference, Thing, parts_of, plain, prop
from connguard.programs.wrappers import hides_its_props

_KEY = re.compile(  # before its value, in code, JSON or a stack's YAML
    r"""(?:^|[{,(]|const|let) *["']?(?:[\w-]+:(?=\w))?([A-Za-z_]\w*)["']?(?:: (?:int|number) =| ?[:=]) *["']?\Z"""
)
_SERVERS = ("aws_db_instance", "aws_rds_cluster", "aws_db_proxy")


def facts_of(run: Recording, things: Sequence[Thing]) -> Iterator[Fact]:
    root = ProgramRoot(run, things)
    by_id, admitted = {thing.id: thing for thing in things}, _admitted(root, things)
    for fact in read_root(root):
        if isinstance(fact, Workload):
            fact = _with_source(fact, root)
            holders = _holders(by_id[fact.id]) if fact.id in by_id else ()
            if rights := [admitted[holder] for holder in holders if holder in admitted][:1]:
                fact = replace(fact, admissions=partial(list, rights))
        elif isinstance(fact, Unread) and fact.kind == "module":
            fact = replace(fact, why="its code is not in the repository")
        elif isinstance(fact, Unread):
            fact = replace(fact, why=fact.why.replace("Terraform's", "the program's"))
        yield reworded(fact, partial(_in_own_words, run))
    hidden = [
        Unknown(thing.path[-1], "is given settings that are not known", thing.source)
        for thing in filter(hides_its_props, things)
    ]
    for lost in {one.name: one for one in (*run.lost, *hidden)}.values():
        message = f"{lost.reason}, and it may make a database client. Declare those under `workloads`, or repair it."
        yield gap(Rule.UNREADABLE_FILE, f"{run.file}:{lost.name}", message, lost.source, excluding(run.file))


def _in_own_words(run: Recording, leaf: Range) -> Range:
    """A number goes by the key that it is written under, and a default by the prop that would set it."""
    if leaf.origin is Origin.DEFAULT:
        return replace(leaf, label=table("programs")[run.library].get("props", {}).get(leaf.label, leaf.label))
    if leaf.origin is not Origin.WRITTEN or not leaf.source or leaf.label not in table("cloudformation")["labels"]:
        return leaf
    lines = text_of(run.tree, leaf.source.file).split("\n", leaf.source.line)[leaf.source.line - 1 :]
    key = _KEY.search("".join(lines[:1])[: leaf.source.column - 1][-80:])
    return replace(leaf, label=key[1]) if key else leaf


def _with_source(workload: Workload, root: ProgramRoot) -> Workload:
    """An image that the program builds leads to its folder and Dockerfile."""
    definitions = [one.body for one in root.resources("aws_ecs_task_definition") if one.at() in workload.template]
    images = List([*(container.image for container in workload.containers), *definitions])
    built = referenced(images, root, "docker_image")
    # Of several images, nothing here says which is the main container's.
    if len(built) != 1 or not (context := _path(root, built[0].body.get("build", "context"))):
        return workload
    return replace(workload, code=(context,), dockerfile=_path(root, built[0].body.get("build", "dockerfile")) or None)


def _path(root: ProgramRoot, path: Value) -> str:
    return posixpath.normpath(posixpath.join(root.folder, text)) if (text := path.text()) else ""


def _admitted(root: ProgramRoot, things: Sequence[Thing]) -> dict[Thing, Endpoint]:
    """What a network rule or a grant names together with a database, or with a database's port."""
    servers = {resource.id for type in _SERVERS for resource in root.resources(type)}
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
