"""The stretches of a file that one shell runs: a script, a recipe, a step. Each is parsed when first asked for."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from connguard.formats.fragments import Fragments, joined
from connguard.model.source import Source
from connguard.model.values import Scalar
from connguard.scripts.shell import Command, Shell, assignment
from connguard.scripts.shell.assignments import Scope, variable
from connguard.scripts.shell.places import Locate, locator

_VARIABLE = re.compile(r"[$({][{( ]*+(?:env\.)?([\w.-]++)")


class Outcome(NamedTuple):
    commands: Sequence[Command]
    broken: Sequence[tuple[str, Source | None]] = ()  # what is not valid shell
    scope: Mapping[str, Fragments] = {}  # the variables that it leaves behind


class Part:
    def __init__(self, text: str, scope: Scope, work: Callable[[], Outcome]) -> None:
        self._text, self._scope, self._work = text, scope, work

    @cached_property
    def mentions(self) -> str:
        """Its text and that of the variables in it, in lower case."""
        values = (self._scope[name] for name in set(_VARIABLE.findall(self._text)) if name in self._scope)
        return " ".join((self._text, *(joined(value).spelling() for value in values))).lower()

    @cached_property
    def outcome(self) -> Outcome:
        return self._work()


def whole_script(text: str, path: str, scope: Scope) -> Iterator[Part]:
    yield shell_part(text, scope, lambda: locator(text, path, text))


def shell_part(
    text: str, scope: Scope, locating: Callable[[], Locate], holes: re.Pattern[str] | None = None, job: str = ""
) -> Part:
    def work() -> Outcome:
        shell = Shell(scope, None)
        return Outcome([each._replace(job=job) for each in run(shell, text, locating(), holes)], shell.broken)

    return Part(text, scope, work)


def assignments(variables: dict[str, Fragments]) -> Part:
    """Variables that a file sets outside any shell."""
    return Part(" ".join(variables), {}, lambda: Outcome([assignment(*each) for each in variables.items()]))


def run(shell: Shell, text: str, locate: Locate, holes: re.Pattern[str] | None) -> list[Command]:
    """`holes` are filled in before the shell sees the text, so quotes do not hide them. Their group is a variable."""

    def filled(found: re.Match[str]) -> str:
        name = re.sub(r"^(?:env|variables)\.", "", found[found.lastindex or 0])
        return shell.standing_for(variable(name, shell.scope, locate(found.start())), len(found[0]))

    return shell.run(Scalar(holes.sub(filled, text) if holes else text), locate) if text else []
