"""The recipes of a Makefile or a justfile, with their variables."""

import re
from collections.abc import Iterator, Mapping
from functools import partial

from connguard.formats.fragments import Fragments, joined, substituted
from connguard.formats.lines import numbered_matches
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import Scalar, Unknown
from connguard.scripts.parts import Part, assignments, shell_part
from connguard.scripts.shell.assignments import Defaulted, Scope, bounded, choice, variable
from connguard.scripts.shell.places import locator

_LOGICAL_LINE = regex(r"^(?:[^\n\\]|\\.)++", re.MULTILINE | re.DOTALL)
_ASSIGNMENT = regex(r"(?:[\w./% -]++: *+)?(?:export +|override +)?(\w++) *+(:{0,2}|[?+!])=[ \t]*+([^#]*+)")
_REFERENCE = regex(r"\$[({]([^(){}]*+)[)}]")
_SIMPLE_REFERENCE = regex(r"(?<!\$)\$\((\w+)\)")
_JUST_VARIABLE = regex(r"""^(?:export +)?([\w-]++) *+:= *+(?:["']([^"'\n]*+)["'][ \t]*+$)?""", re.MULTILINE)
_JUST_RECIPE = regex(r"^@?([\w-]++).*\n((?:[ \t]++\S.*\n*+)++)", re.MULTILINE)
_JUST_HOLE = regex(r"\{\{ *+([^{}\n]{1,200}?) *+\}\}")


def just_recipes(text: str, path: str, given: Scope) -> Iterator[Part]:
    scope: Scope = {}
    for line, found in numbered_matches(_JUST_VARIABLE, text):
        name, source = found[1], Source(path, line)
        scope[name] = [Scalar(found[2], source) if found[2] else Unknown(name, "is computed", source)]
    yield assignments(scope)
    for line, found in numbered_matches(_JUST_RECIPE, text):
        locating = partial(locator, text, path, found[2], Source(path, line + 1))
        yield shell_part(_without_prefixes(found[2]), scope | given, locating, _JUST_HOLE, found[1])


def _without_prefixes(recipe: str) -> str:
    """The same length as before, so that offsets still hold."""
    return re.sub(r"(?<!\\\n)^[ \t]*+[@+-]+", lambda prefix: " " * len(prefix[0]), recipe, flags=re.MULTILINE)


def recipes(text: str, path: str, given: Scope) -> Iterator[Part]:
    written: dict[str, list[tuple[str, Scalar]]] = {}
    lines: list[tuple[str, Source, str]] = []
    target = ""
    for line, found in numbered_matches(_LOGICAL_LINE, text):
        if not found[0].startswith("\t") and (assignment := _ASSIGNMENT.match(found[0].lstrip())):
            name, operator, value = assignment.groups()
            written.setdefault(name, []).append(
                (operator, Scalar(value.replace("\\\n", " ").strip(), Source(path, line)))
            )
        elif not found[0].lstrip().startswith("#"):
            target = rule[1] if (rule := re.match(r"([^\s:]++)[^:\n]*+:", found[0])) else target
            lines.append((found[0], Source(path, line), target))
    scope = _Variables(written, given).all()
    yield assignments(scope)
    for recipe, start, target in lines:
        script = _without_prefixes(_SIMPLE_REFERENCE.sub(r"${\1}", recipe)).replace("$$", "$")
        yield shell_part(script, scope, partial(locator, text, path, recipe.replace("$$", "$"), start), job=target)


class _Variables:
    def __init__(self, written: dict[str, list[tuple[str, Scalar]]], given: Mapping[str, Fragments]) -> None:
        self.written = written
        self.scope: Scope = dict(given)

    def all(self) -> Scope:
        for name in list(self.written):
            self.value(name)
        return self.scope

    def value(self, name: str) -> Fragments:
        """Conditionals and targets are not followed, so a variable that is set twice has either value."""
        if name not in self.scope and (settings := self.written.pop(name, None)):
            values: list[Fragments] = []
            for operator, text in settings:
                value: Fragments = bounded(substituted(text, _REFERENCE, self.value))
                if operator in ("?", "!"):
                    value = [Defaulted(name, joined(value).text() or "" if operator == "?" else "", text.source)]
                values.append([*values.pop(), Scalar(" "), *value] if operator == "+" and values else value)
            cause = Unknown(name, "is set more than once", settings[0][1].source)
            self.scope[name] = [choice(cause, values)]
        return variable(name if name.isidentifier() else "a make function", self.scope, None)
