"""The commands in a Makefile's recipes, with its variables filled in."""

import re
from collections.abc import Mapping

from connguard.adapters.gcloud.commands import PROGRAM
from connguard.formats.fragments import Fragments, joined, substituted
from connguard.formats.lines import numbered_matches
from connguard.model.source import Source
from connguard.model.values import Scalar, Unknown
from connguard.scripts.shell import Command, Shell
from connguard.scripts.shell.assignments import Defaulted, Scope, bounded, choice, variable
from connguard.scripts.shell.places import locator

_LOGICAL_LINE = re.compile(r"^(?:[^\n\\]|\\.)++", re.MULTILINE | re.DOTALL)
_ASSIGNMENT = re.compile(r"(?:[\w./% -]++: *+)?(?:export +|override +)?(\w++) *+(:{0,2}|[?+!])=[ \t]*+([^#]*+)")
_REFERENCE = re.compile(r"\$[({]([^(){}]*+)[)}]")
_SIMPLE_REFERENCE = re.compile(r"(?<!\$)\$\((\w+)\)")


def commands_in_makefile(text: str, path: str, given: Mapping[str, Fragments]) -> list[Command]:
    written: dict[str, list[tuple[str, Scalar]]] = {}
    recipes: list[tuple[str, Source]] = []
    for line, found in numbered_matches(_LOGICAL_LINE, text):
        if not found[0].startswith("\t") and (assignment := _ASSIGNMENT.match(found[0].lstrip())):
            name, operator, value = assignment.groups()
            written.setdefault(name, []).append(
                (operator, Scalar(value.replace("\\\n", " ").strip(), Source(path, line)))
            )
        elif "deploy" in found[0] or "update" in found[0] or "create" in found[0]:
            recipes.append((found[0], Source(path, line)))
    scope = _Variables(written, given).all()
    commands = []
    for recipe, start in recipes:
        # The same length as before, so that offsets still hold.
        script = re.sub(r"^\s*[@+-]+", lambda prefix: " " * len(prefix[0]), _SIMPLE_REFERENCE.sub(r"${\1}", recipe))
        locate = locator(text, path, recipe.replace("$$", "$"), start)
        commands += Shell(scope, None).run(Scalar(script.replace("$$", "$")), locate, PROGRAM)
    return commands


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
        if name not in self.scope and (assignments := self.written.pop(name, None)):
            values: list[Fragments] = []
            for operator, text in assignments:
                value: Fragments = bounded(substituted(text, _REFERENCE, self.value))
                if operator in ("?", "!"):
                    value = [Defaulted(name, joined(value).text() or "" if operator == "?" else "", text.source)]
                values.append([*values.pop(), Scalar(" "), *value] if operator == "+" and values else value)
            cause = Unknown(name, "is set more than once", assignments[0][1].source)
            self.scope[name] = [choice(cause, values)]
        return variable(name if name.isidentifier() else "a make function", self.scope, None)
