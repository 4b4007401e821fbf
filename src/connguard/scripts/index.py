"""Every command in a tree's scripts and pipelines. A file is parsed once, if it may hold what is asked for."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial

from connguard.cache.packing import Arguments, UnpackableError
from connguard.catalog.paths import is_run
from connguard.files.tree import Tree
from connguard.formats.fragments import Fragments
from connguard.model.errors import UnreadableError
from connguard.model.values import Value
from connguard.scripts import jenkins, make, pipelines
from connguard.scripts.callers import name_called_by, passed_to
from connguard.scripts.calls import Call, call_of
from connguard.scripts.includes import included_variables
from connguard.scripts.parts import Part, Section, parts_among, whole_script
from connguard.scripts.questions import Question, searchable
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
_KIND = re.compile(
    r"(?i)(?P<shell>\.(?:ba|z)?sh)\Z|(?P<make>\.mk|makefile)\Z|(?P<just>justfile|\.just)\Z"
    r"|(?P<jenkins>jenkinsfile[^/]*)\Z|(?P<pipeline>\.ya?ml|(?:^|/)package\.json|cloudbuild[^/]*\.json)\Z"
)
_BARE = re.compile(r"(?:^|/)(?:(?:bin|scripts?|\.?(?:circle)?ci|deploy|hack|ops)/[\w-]+|deploy)\Z")  # it may be shell
_SHELL_LINE = re.compile(r"#!.*\b(?:ba|z)?sh\b")
_PIPELINE = re.compile(  # in the path of a YAML file
    r"(?i)workflow|action|pipeline|(?:ci|cd)\b|build|deploy\.|taskfile|atlantis|travis|\.gitlab|\.azure|tekton|\.drone"
    r"|\.semaphore|\.woodpecker|codefresh|package\.json"
)


_MOST_CALLERS = 3  # files that call one another in a chain
_MOST_CALLS = 40  # of one file


class _Script:
    def __init__(self, text: str, path: str, given: Mapping[str, Fragments] = {}) -> None:
        self.text, self.path, self.given = text, path, given
        self._runs: dict[str, _Script] = {}

    def with_given(self, given: Scope) -> "_Script":
        """One for equal variables, as a call is come upon once for each length of a chain of callers."""
        script = _Script(self.text, self.path, given)
        try:
            return self._runs.setdefault(Arguments(given).in_full, script)
        except (UnpackableError, RecursionError):
            return script

    @cached_property
    def _parts(self) -> Sequence[Part | Section]:
        kind = _KIND.search(self.path)
        if _BARE.search(self.path) and not kind:
            return list(whole_script(self.text, self.path, dict(self.given))) if _SHELL_LINE.match(self.text) else []
        return list(_READERS[(kind and kind.lastgroup) or "pipeline"](self.text, self.path, dict(self.given)))

    @cached_property
    def searchable(self) -> str:
        return searchable(self.text)

    def parts(self, fits: Callable[[str], bool]) -> list[Part]:
        return list(parts_among(self._parts, fits))


@cache  # several readers ask about every file
def is_script(path: str) -> bool:
    kind = _KIND.search(path, max(path.rfind("/"), 0))
    if kind is None:
        return "." not in path[-6:] and _BARE.search(path) is not None
    return kind.lastgroup != "pipeline" or _PIPELINE.search(path) is not None


def commands(tree: Tree, *mentioning: str) -> Iterator[tuple[str, Command]]:
    """With its file, each command near which all the lower-case patterns occur. What is broken is passed over."""
    return _commands(tree, Question(mentioning), _MOST_CALLERS)


def _commands(tree: Tree, question: Question, depth: int, besides: str = "") -> Iterator[tuple[str, Command]]:
    for path in tree.derived(_own_scripts, _own_scripts):
        plain = tree.parsed_or(path, _Script, None)
        if path != besides and plain and question.fits_file(plain.searchable) and _runs_its_program(plain, question):
            for caller, script in tree.derived((_as_run, path, depth), partial(_as_run, plain=plain, depth=depth)):
                for part in _sound_parts(script, question):
                    for command in part.outcome.commands:
                        yield path, command._replace(job=f"{caller} {command.job}") if caller else command


def _runs_its_program(script: _Script, question: Question) -> bool:
    """Callers are costly to find, and an action's description alone is no reason to."""
    with suppress(UnreadableError, RecursionError):
        return not (question.program and script.path.endswith("ml")) or bool(script.parts(question.names_its_program))
    return False


def _sound_parts(script: _Script, question: Question) -> Iterator[Part]:
    with suppress(UnreadableError, RecursionError):
        for part in script.parts(question.fits):
            with suppress(UnreadableError):
                yield from [part] if part.outcome else []


def _as_run(tree: Tree, plain: _Script, depth: int) -> list[tuple[str, _Script]]:
    """With the variables that it sources. A file that others call runs once for each such call."""
    text, path = tree.read(plain.path), plain.path
    sourced = included_variables(tree, path, text)
    alone = [("", plain.with_given(sourced) if sourced else plain)]
    name = name_called_by(tree, path, text) if depth else ""
    called = []
    for file, command in _commands(tree, Question([re.escape(name.lower())]), depth - 1, path) if name else ():
        if (given := passed_to(tree, path, file, command)) is not None:
            called.append((f"{file.rpartition('/')[2]} {command.job}", plain.with_given(given | sourced)))
        if len(called) > _MOST_CALLS:  # each further caller would be run for nothing
            break
    return called[:_MOST_CALLS] + alone * (not called or len(called) > _MOST_CALLS or "workflow_dispatch" in text)


def running(tree: Tree, program: str, *mentioning: str, in_file: str = "") -> Iterator[Call]:
    """Each call of a program or a pipeline's action. `program` is a pattern for its name, such as "terraform|tofu".

    `in_file` is one more pattern, which may stand anywhere in the call's file.
    """
    found = _commands(tree, Question(mentioning, program, in_file), _MOST_CALLERS)
    return filter(None, (call_of(path, command, program) for path, command in found))


def running_in(tree: Tree, path: str, program: str, given: Mapping[str, Fragments]) -> Iterator[Call]:
    """`running` for one file of any name, in which `given` outranks variables. Raises UnreadableError."""
    script = tree.parsed(path, _Script)
    if not re.search(program, script.searchable):
        return
    if given := {**included_variables(tree, path, script.text), **given}:
        script = _Script(script.text, path, given)
    for part in (part for part in script.parts(lambda _: True) if re.search(program, part.mentions)):
        for text, source in part.outcome.broken:
            if found := re.search(program, text):
                raise UnreadableError(f"a {found[0]} command in it is not valid shell", source)
        yield from filter(None, (call_of(path, command, program) for command in part.outcome.commands))


def unparsed(tree: Tree, pattern: str) -> Iterator[tuple[str, UnreadableError]]:
    """The files that hold a lower-case pattern, and that `commands` passes over."""
    fits = Question([pattern]).fits
    for path in tree.derived(_own_scripts, _own_scripts):
        try:
            if fits((script := tree.parsed(path, _Script)).searchable):
                _ = [part.outcome for part in script.parts(fits)]
        except UnreadableError as error:
            with suppress(UnreadableError):
                text = tree.read_bytes(path).decode(errors="replace").replace("\0", "").lower()
                yield from [(path, error)] if re.search(pattern, text) else []


def variables(tree: Tree, prefix: str) -> Iterator[tuple[str, Value]]:
    """Each value that is given to a variable whose name starts so, whichever command it reaches."""
    for _, command in commands(tree, prefix.lower()):
        yield from ((name, command.env[name]) for name in command.env if not command.words and name.startswith(prefix))


def _own_scripts(tree: Tree) -> list[str]:
    return [path for path in tree.files if is_script(path) and is_run(path)]
