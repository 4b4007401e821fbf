"""The stretches of a file that one shell runs: a script, a recipe, a step. Each is parsed when first asked for."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from connguard.formats.fragments import Fragments, joined
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import Scalar
from connguard.scripts.questions import searchable
from connguard.scripts.shell import Command, Shell, assignment
from connguard.scripts.shell.assignments import Scope, likely, variable
from connguard.scripts.shell.places import Locate, locator

_VARIABLE = regex(r"[$({][{( ]*+(?:env\.)?([\w.-]++)")


class Outcome(NamedTuple):
    commands: Sequence[Command]
    broken: Sequence[tuple[str, Source | None]] = ()  # what is not valid shell
    scope: Mapping[str, Fragments] = {}  # the variables that it leaves behind


class Part:
    def __init__(self, text: str, scope: Mapping[str, Fragments], work: Callable[[], Outcome]) -> None:
        self._text, self._scope, self._work = text, scope, work

    @cached_property
    def mentions(self) -> str:
        return mentions_of(self._text, self._scope)

    @property
    def outcome(self) -> Outcome:
        """Raises UnreadableError past a limit."""
        if isinstance(self._result, UnreadableError):
            raise self._result
        return self._result

    @cached_property
    def _result(self) -> Outcome | UnreadableError:
        try:
            return self._work()
        except UnreadableError as error:
            return error


class Section:
    """A job or a step of a pipeline. Its parts are sought only if `mentions` holds what is asked for."""

    def __init__(self, mentions: str, find: Callable[[], Iterable["Part | Section"]]) -> None:
        self.mentions, self._find = mentions, find

    @cached_property
    def parts(self) -> Sequence["Part | Section"]:
        return list(self._find())


def parts_among(found: Iterable[Part | Section], fits: Callable[[str], bool]) -> Iterator[Part]:
    for each in found:
        if fits(each.mentions):
            yield from parts_among(each.parts, fits) if isinstance(each, Section) else [each]


def mentions_of(text: str, scope: Mapping[str, Fragments]) -> str:
    """A text with that of the variables in it, to be searched."""
    values = (joined(scope[name]) for name in variables_in(text) if name in scope)
    return " ".join((searchable(text), *(f"{value.spelling()} {likely(value)}".lower() for value in values)))


def variables_in(text: str) -> Iterable[str]:
    return dict.fromkeys(_VARIABLE.findall(text))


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
