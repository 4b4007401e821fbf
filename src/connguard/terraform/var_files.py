"""Var files, and which of a root's inputs wins."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from connguard.files.tree import Tree, join
from connguard.formats.hcl.json_syntax import json_object
from connguard.formats.hcl.parser import parse_body, parse_file
from connguard.formats.hcl.syntax import Block, Place
from connguard.formats.masked import HOLE, Mask
from connguard.model.errors import UnreadableError
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Unknown, Value
from connguard.terraform.context import Context, OnDemand
from connguard.terraform.expressions import Scope
from connguard.terraform.functions.call import Function


class _Constants:
    """A var file may refer to nothing and call nothing."""

    def __init__(self, tree: Tree) -> None:
        self.context = Context(tree, ".")

    def lookup(self, name: str, source: Source) -> Value:
        return Unknown(f"the reference at {source}", "is not allowed in a var file", source)

    def source(self, place: Place) -> Source:
        return Source(*place)

    def function(self, name: str) -> Function | None:
        return None


def read_var_file(tree: Tree, path: str) -> Mapping[str, Value]:
    """Raises UnreadableError."""
    if path.endswith(".json"):
        return tree.parsed(path, json_object).entries()
    return _assigned(tree, tree.parsed(path, parse_file))


def read_generated(tree: Tree, text: Value) -> Mapping[str, Value]:
    """A var file whose strings may have unknown parts. Raises UnreadableError."""
    mask = Mask()

    def restored(value: Value) -> Value:
        if isinstance(value, Map):
            return Map({key: restored(item) for key, item in value.items.items()}, value.source)
        if isinstance(value, List):
            return List(list(map(restored, value.items)), value.source)
        return mask.restore(value.spelling(), value.source) if HOLE.search(value.spelling()) else value

    body = parse_body(mask.hide(text), (text.source or Source(""))[:3])
    return {name: restored(value) for name, value in _assigned(tree, body).items()}


def _assigned(tree: Tree, body: Block) -> Mapping[str, Value]:
    if body.blocks:
        raise UnreadableError("a var file may hold no blocks", Source(*body.blocks[0].place))
    scope = Scope(_Constants(tree))
    return OnDemand("var.", body.attributes, lambda name: scope.value(body.attributes[name]))


def salvage(tree: Tree, path: str) -> Mapping[str, Value] | None:
    """What a broken var file seems to set, as unknowns. None if even its text cannot be read."""
    try:
        names = re.findall(r'(?<![\w-])([\w-]++)"?[ \t]*+(?:[=:]|$)|^[ \t]*+([\w-]++)', tree.read(path), re.MULTILINE)
    except UnreadableError:
        return None
    return {name: _unread(name, path) for name in map("".join, names)}


def _unread(name: str, path: str) -> Unknown:
    return Unknown(f"var.{name}", f"may be set in {path}, which could not be read", Source(path))


def automatic_var_files(tree: Tree, folder: str, generated: Iterable[str] = ()) -> list[str]:
    """Weakest first. Terraform reads those that git ignores too."""
    names = {*tree.names_in(folder), *tree.on_disk(folder), *generated}
    standard = [name for name in ("terraform.tfvars", "terraform.tfvars.json") if name in names]
    automatic = sorted(name for name in names if name.endswith((".auto.tfvars", ".auto.tfvars.json")))
    return [join(folder, name) for name in (*standard, *automatic)]


class Inputs:
    """`variables` beat the var files, of which later ones win. `environment` is the weakest."""

    def __init__(
        self,
        context: Context,
        var_files: Sequence[str],
        variables: Mapping[str, Value],
        environment: Callable[[str], Value] = ABSENT.child,
        generated: Mapping[str, Mapping[str, Value]] = {},
    ) -> None:
        self._variables, self._environment, self._passed = variables, environment, context.passed
        self._files: list[tuple[str, Mapping[str, Value] | None]] = []
        for path in var_files:
            try:
                self._files.append((path, generated[path] if path in generated else read_var_file(context.tree, path)))
            except UnreadableError as error:
                context.report_unreadable(path, error)
                self._files.append((path, salvage(context.tree, path)))

    def get(self, name: str) -> Value | None:
        if name in self._variables:
            return self._variables[name]
        for path, values in reversed(self._files):
            if values is None or name in values:
                return _unread(name, path) if values is None else self._passed.over(name, values[name], False)
        found = self._environment(name)
        return None if type(found) is Value else self._passed.over(name, found, False)
