"""A program's facts: those of its resources, with what only the program shows about them."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from connguard.adapters.dispatch import read_root
from connguard.adapters.terraform.references import referenced
from connguard.adapters.wording import reworded
from connguard.catalog import table
from connguard.files.tree import Tree, as_text
from connguard.model.facts import Fact, Unread, Workload
from connguard.model.findings import Finding, excluding, gap
from connguard.model.patterns import regex
from connguard.model.ranges import Range
from connguard.model.rules import Rule
from connguard.model.source import Origin
from connguard.model.values import ABSENT, List, Map, Scalar, Value
from connguard.programs.outcome import Made, Outcome
from connguard.terraform.interface import Resource

_KEY = regex(  # before its value, in code, JSON or a stack's YAML
    r"""(?:^|[{,(]|const|let) *["']?(?:[\w-]+:(?=\w))?([A-Za-z_]\w*)["']?(?:: (?:int|number) =| ?[:=]) *["']?\Z"""
)


class ProgramRoot:
    """What a program makes, as a Terraform root."""

    def __init__(self, tree: Tree, outcome: Outcome) -> None:
        self.folder, self.tree, self._outcome = outcome.folder, tree, outcome
        self._resources: dict[str, list[Resource]] = defaultdict(list)
        for made in outcome.resources:
            self._resources[made.type].append(_resource(made))

    def resources(self, type: str, mentioning: str = "") -> Sequence[Resource]:
        return self._resources.get(type, ())

    def remote_modules(self) -> Sequence[Resource]:
        return list(map(_resource, self._outcome.wrappers))

    def outputs(self) -> Value:
        return ABSENT

    def backend(self) -> Value:
        return Map({"type": Scalar("program")})

    def findings(self) -> Sequence[Finding]:
        return ()


def _resource(made: Made) -> Resource:
    return Resource(*made[:-1], lambda _: Map({"region": made.region}))


def facts_of(tree: Tree, file: str, library: str, outcome: Outcome) -> Iterator[Fact]:
    root = ProgramRoot(tree, outcome)
    for fact in read_root(root):
        if isinstance(fact, Workload):
            fact = _with_source(fact, root)
            if fact.id in outcome.admitted:
                fact = replace(fact, admissions=partial(list, [outcome.admitted[fact.id]]))
        elif isinstance(fact, Unread) and fact.kind == "module":
            fact = replace(fact, why="its code is not in the repository")
        elif isinstance(fact, Unread):
            fact = replace(fact, why=fact.why.replace("Terraform's", "the program's"))
        yield reworded(fact, partial(_in_own_words, tree, library))
    for lost in outcome.lost:
        message = f"{lost.reason}, and it may make a database client. Declare those under `workloads`, or repair it."
        yield gap(Rule.UNREADABLE_FILE, f"{file}:{lost.name}", message, lost.source, excluding(file))


def _in_own_words(tree: Tree, library: str, leaf: Range) -> Range:
    """A number goes by the key that it is written under, and a default by the prop that would set it."""
    if leaf.origin is Origin.DEFAULT:
        return replace(leaf, label=table("programs")[library].get("props", {}).get(leaf.label, leaf.label))
    if leaf.origin is not Origin.WRITTEN or not leaf.source or leaf.label not in table("cloudformation")["labels"]:
        return leaf
    lines = tree.parsed_or(leaf.source.file, as_text, "").split("\n", leaf.source.line)[leaf.source.line - 1 :]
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
