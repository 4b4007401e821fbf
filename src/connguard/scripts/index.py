"""Every command in a tree's scripts and pipelines. A file is parsed only if it may hold what is asked for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from connguard.files.kept import kept
from connguard.files.tree import Tree
from connguard.formats.fragments import Fragments
from connguard.model.errors import UnreadableError
from connguard.model.source import Source
from connguard.model.values import Value
from connguard.scripts.calls import Call, call_of
from connguard.scripts.kinds import is_own_script, is_script
from connguard.scripts.questions import Question, files_that_fit, may_answer, searchable
from connguard.scripts.shell import Command

__all__ = ["commands", "is_script", "running", "running_in", "unparsed", "variables"]
_GROUP = "scripts"  # all questions share one record of what was seen


def commands(tree: Tree, *mentioning: str) -> Sequence[tuple[str, Command]]:
    """With its file, each command near which all the lower-case patterns occur. What is broken is passed over."""
    return kept(tree, _GROUP, _commands, Question(mentioning))


def running(tree: Tree, program: str, *mentioning: str, in_file: str = "") -> Sequence[Call]:
    """Each call of a program or a pipeline's action. `program` is a pattern for its name, such as "terraform|tofu".

    `in_file` is one more pattern, which may stand anywhere in the call's file.
    """
    return kept(tree, _GROUP, _calls, Question(mentioning, program, in_file))


def variables(tree: Tree, prefix: str) -> Sequence[tuple[str, Value]]:
    """Each value that is given to a variable whose name starts so, whichever command it reaches."""
    return kept(tree, _GROUP, _variables, prefix)


def unparsed(tree: Tree, pattern: str) -> Sequence[tuple[str, UnreadableError]]:
    """The files that hold a lower-case pattern, and that `commands` passes over."""
    return [(path, UnreadableError(cause, source)) for path, cause, source in kept(tree, _GROUP, _unparsed, pattern)]


def running_in(tree: Tree, path: str, program: str, given: Mapping[str, Fragments]) -> Iterator[Call]:
    """`running` for one file of any name, in which `given` outranks variables. Raises UnreadableError."""
    if not tree.ask(path, may_answer, (program,), "", ""):
        return
    from connguard.scripts.following import Script
    from connguard.scripts.includes import included_variables

    script = tree.parsed(path, Script)
    if given := {**included_variables(tree, path, script.text), **given}:
        script = Script(script.text, path, given)
    for part in (part for part in script.parts(lambda _: True) if re.search(program, part.mentions)):
        for text, source in part.outcome.broken:
            if found := re.search(program, text):
                raise UnreadableError(f"a {found[0]} command in it is not valid shell", source)
        yield from filter(None, (call_of(path, command, program) for command in part.outcome.commands))


def _commands(tree: Tree, group: str, question: Question) -> list[tuple[str, Command]]:
    if not (paths := files_that_fit(tree, question)):
        return []
    from connguard.scripts.following import commands_in

    return list(commands_in(tree, paths, question))


def _calls(tree: Tree, group: str, question: Question) -> list[Call]:
    found = (call_of(path, command, question.program) for path, command in _commands(tree, group, question))
    return list(filter(None, found))


def _variables(tree: Tree, group: str, prefix: str) -> list[tuple[str, Value]]:
    assigned = (command.env for _, command in _commands(tree, group, Question((prefix.lower(),))) if not command.words)
    return [(name, env[name]) for env in assigned for name in env if name.startswith(prefix)]


def _unparsed(tree: Tree, group: str, pattern: str) -> list[tuple[str, str, Source | None]]:
    found, question = [], Question((pattern,))
    for path in tree.where(None, is_own_script):
        try:
            if tree.ask(path, may_answer, *question):
                from connguard.scripts.following import Script

                _ = [part.outcome for part in tree.parsed(path, Script).parts(question.fits)]
        except UnreadableError as error:
            with suppress(UnreadableError):
                if question.fits(searchable(tree.read_bytes(path).decode(errors="replace").replace("\0", ""))):
                    found.append((path, error.cause, error.source))
    return found
