"""Runs the parts of scripts that may hold what is asked for, once for each call of their file."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial

from connguard.cache.packing import Arguments, UnpackableError
from connguard.files.tree import Tree
from connguard.formats.fragments import Fragments
from connguard.model.errors import UnreadableError
from connguard.scripts import jenkins, make, pipelines
from connguard.scripts.callers import name_called_by, passed_to
from connguard.scripts.includes import included_variables
from connguard.scripts.kinds import kind_of
from connguard.scripts.parts import Part, Section, parts_among, whole_script
from connguard.scripts.questions import Question, files_that_fit
from connguard.scripts.shell import Command
from connguard.scripts.shell.assignments import Scope

_Reader = Callable[[str, str, Scope], Iterable[Part | Section]]
_READERS: dict[str, _Reader] = {
    "shell": whole_script,
    "make": make.recipes,
    "just": make.just_recipes,
    "jenkins": jenkins.steps,
    "pipeline": pipelines.steps,
}
_MOST_CALLERS = 3  # files that call one another in a chain
_MOST_CALLS = 40  # of one file


class Script:
    def __init__(self, text: str, path: str, given: Mapping[str, Fragments] = {}) -> None:
        self.text, self.path, self.given = text, path, given
        self._runs: dict[str, Script] = {}

    def with_given(self, given: Scope) -> "Script":
        """One for equal variables, as a call is come upon once for each length of a chain of callers."""
        script = Script(self.text, self.path, given)
        try:
            return self._runs.setdefault(Arguments(given).in_full, script)
        except (UnpackableError, RecursionError):
            return script

    @cached_property
    def _parts(self) -> Sequence[Part | Section]:
        kind = kind_of(self.path, self.text)
        return list(_READERS[kind](self.text, self.path, dict(self.given))) if kind else []

    def parts(self, fits: Callable[[str], bool]) -> list[Part]:
        return list(parts_among(self._parts, fits))


def commands_in(
    tree: Tree, paths: Iterable[str], question: Question, depth: int = _MOST_CALLERS
) -> Iterator[tuple[str, Command]]:
    for path in paths:
        if _runs_its_program(tree.parsed(path, Script), question):
            for caller, script in tree.derived((_as_run, path, depth), partial(_as_run, path=path, depth=depth)):
                for part in _sound_parts(script, question):
                    for command in part.outcome.commands:
                        yield path, command._replace(job=f"{caller} {command.job}") if caller else command


def _runs_its_program(script: Script, question: Question) -> bool:
    """Callers are costly to find, and an action's description alone is no reason to."""
    with suppress(UnreadableError, RecursionError):
        return not (question.program and script.path.endswith("ml")) or bool(script.parts(question.names_its_program))
    return False


def _sound_parts(script: Script, question: Question) -> Iterator[Part]:
    with suppress(UnreadableError, RecursionError):
        for part in script.parts(question.fits):
            with suppress(UnreadableError):
                yield from [part] if part.outcome else []


def _as_run(tree: Tree, path: str, depth: int) -> list[tuple[str, Script]]:
    """With the variables that it sources. A file that others call runs once for each such call."""
    plain = tree.parsed(path, Script)
    sourced = included_variables(tree, path, plain.text)
    alone = ("", plain.with_given(sourced) if sourced else plain)
    name = name_called_by(tree, path, plain.text) if depth else ""
    question = Question((re.escape(name.lower()),))
    callers = [file for file in files_that_fit(tree, question) if file != path] if name else []
    called: list[tuple[str, Script]] = []
    for file, command in commands_in(tree, callers, question, depth - 1):
        if (given := passed_to(tree, path, file, command)) is not None:
            if len(called) == _MOST_CALLS:
                return [*called, alone]
            called.append((f"{file.rpartition('/')[2]} {command.job}", plain.with_given(given | sourced)))
    return called if called and "workflow_dispatch" not in plain.text else [*called, alone]
