"""What a server's image is asked to run: the server, with which arguments, or something else."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from connguard.containers.start_commands import from_its_first_line, listed, program, unwrapped
from connguard.model.containers import Runtime
from connguard.model.errors import UnreadableError
from connguard.model.values import Unknown, Value
from connguard.scripts.shell import Command, Shell
from connguard.scripts.shell.assignments import scope_of

Words = Sequence[Value]


def commands(runtime: Runtime) -> list[Words]:
    """The container's command, or each command of the script that it hands to a shell."""
    words = (*runtime.entrypoint, *runtime.arguments)
    if words and program(words[0]) in listed("shells"):
        for flag, script in pairwise(words):
            if re.fullmatch(r"-[a-z]*c[a-z]*", flag.spelling()):
                return [_unwrapped(command) for command in split_script(script, runtime)]
        words = words[1:]
    return [_unwrapped(words)]


def server_starts(runtime: Runtime, programs: str) -> Iterator[Words]:
    """The arguments of each command that starts a program that fits the pattern."""
    if not runtime.entrypoint and (not runtime.arguments or _is_option(runtime.arguments[0])):
        yield runtime.arguments
        return
    for command in commands(runtime):
        if command and "entrypoint" in program(command[0]):
            command = command[1:]
            if not command or _is_option(command[0]):
                yield command
                continue
        if command and re.fullmatch(programs, command[0].spelling()):
            yield command[1:]


def split_script(script: Value, runtime: Runtime) -> list[Words]:
    """A variable that the files do not set stays unknown, since the image may set it."""
    shell = Shell(scope_of(runtime.env), arguments=None)
    with suppress(UnreadableError):
        steps = shell.run(from_its_first_line(script))
        if not shell.broken:
            return [step.words for step in steps if step.words]
    return [[Unknown("its script", "is not valid shell, or is past a limit", script.source)]]


def _is_option(word: Value) -> bool:
    return word.spelling().startswith("-") or isinstance(word, Unknown)


def _unwrapped(words: Words) -> Words:
    return unwrapped(Command(tuple(words), {})).words
