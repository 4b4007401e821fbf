"""File and template functions. They read only inside the repository."""

import posixpath
import re
from collections.abc import Callable, Mapping
from typing import TypeVar

from connguard.files.tree import folder_of
from connguard.formats.hcl.parser import parse_template
from connguard.formats.hcl.syntax import Node, names_in_expression
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.values import Scalar, Unknown, Value
from connguard.terraform.context import Context
from connguard.terraform.conversion import as_text
from connguard.terraform.functions.call import Call, Function, NotKnownError, known
from connguard.terraform.functions.patterns import find_all
from connguard.terraform.members import select
from connguard.terraform.strings import lines_of
from connguard.terraform.unknowns import EvaluationError, Set, derived

T = TypeVar("T")

_GLOB_TOKEN = regex(r"\*\*/?|\{[^{}]*\}|\[[^\[\]]+\]|\W")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def exists(context: Context, path: str) -> bool:
    return context.tree.is_file(path) or posixpath.basename(path) in context.tree.on_disk(folder_of(path))


def locate(call: Call, path: Value) -> str | None:
    """None for a path outside the repository."""
    known(path)
    context = call.caller.context
    found = [one for folder in context.search_folders if (one := context.resolve(as_text(path), folder))]
    return next((one for one in found if exists(context, one)), found[0] if found else None)


def reading(call: Call, path: Value, parse: Callable[[str, str], T], use: Callable[[T], Value]) -> Value:
    """A file that is missing may be written by the pipeline, so it is unknown and no failure that try() could pass."""
    try:
        if (found := locate(call, path)) is None:
            raise UnreadableError("it lies outside the repository")
        parsed = call.caller.context.tree.parsed(found, parse)
    except UnreadableError as error:
        cause = Unknown(f"{call.name}()", f"cannot read its file: {error.cause}", call.source)
        return derived(call.name, cause, [path], call.source)
    return use(parsed)


def _render(call: Call, template: Node, variables: Value) -> Value:
    given: Mapping[str, Value] = variables.entries()
    if variables.rest():
        given = {name: _variable(call, variables, name) for name in names_in_expression(template)}
    return call.caller.render(template, given)


def _variable(call: Call, variables: Value, name: str) -> Value:
    try:
        return select(variables, Scalar(name), call.source)
    except EvaluationError:
        return Unknown(name, "is not given to the template", call.source)


def _templatefile(call: Call, path: Value, variables: Value) -> Value:
    return reading(call, path, parse_template, lambda template: _render(call, template, variables))


def _templatestring(call: Call, template: Value, variables: Value) -> Value:
    known(template)
    try:
        parsed = parse_template(as_text(template), *(template.source or call.source)[:2])
    except UnreadableError:
        raise EvaluationError("renders a template that is not valid") from None
    return _render(call, parsed, variables)


def _fileexists(call: Call, path: Value) -> Value:
    if (found := locate(call, path)) is None:
        raise NotKnownError
    return Scalar(exists(call.caller.context, found), call.source)


def _fileset(call: Call, path: Value, pattern: Value) -> Value:
    known(pattern)
    wanted = posixpath.normpath(as_text(pattern).lstrip("/"))
    if (folder := locate(call, path)) is None or wanted.startswith("../"):
        raise NotKnownError
    expression = _GLOB_TOKEN.sub(_glob_token, wanted)
    names = (file.removeprefix(f"{folder}/") for file in call.caller.context.tree.below(folder))
    return Set([Scalar(name, call.source) for name in names if find_all(f"^{expression}$", name)], call.source)


def _glob_token(token: re.Match[str]) -> str:
    if token[0].startswith("{"):
        return f"(?:{'|'.join(_GLOB_TOKEN.sub(_glob_token, choice) for choice in token[0][1:-1].split(','))})"
    return _WILDCARDS.get(token[0]) or (token[0] if token[0].startswith("[") else re.escape(token[0]))


def _abspath(call: Call, path: Value) -> Value:
    known(path)
    context = call.caller.context
    return call.made(posixpath.normpath(posixpath.join(context.absolute(context.folder), as_text(path))))


FUNCTIONS: dict[str, Function] = {
    "abspath": _abspath,
    "file": lambda call, path: reading(call, path, lines_of, lambda text: text),
    "fileexists": _fileexists,
    "fileset": _fileset,
    "templatefile": _templatefile,
    "templatestring": _templatestring,
}
