"""One run of a program in a script: its operands, its flags and the files that it names."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from connguard.files.tree import Tree, folder_of
from connguard.formats.fragments import Fragments, joined, split_fragments
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, Scalar, Value
from connguard.scripts.shell import Command
from connguard.scripts.shell.assignments import HOLE, likely

_ONLY_MENTION = ("echo", "printf", "which", "command", "type", "grep")
_RUNS_AT_THE_TOP = regex(r"(?:^|/)\.(?:github|gitlab|circleci|buildkite)")
_UNKNOWN_START = regex(rf"^.*{re.escape(HOLE)}(?:/|$)")


class Arguments(NamedTuple):
    operands: list[Value]
    flags: list[tuple[str, Fragments]]

    def all(self, *names: str) -> list[Fragments]:
        return [value for name, value in self.flags if name in names]

    def flag(self, *names: str) -> Value:
        """The last one given."""
        return joined(given[-1]) if (given := self.all(*names)) else ABSENT


class Call(NamedTuple):
    file: str
    program: str  # as it is spelled, less its folder or version
    words: Sequence[Fragments]  # those after the program
    command: Command
    source: Source | None

    def arguments(self, switches: str) -> Arguments:
        """`switches` is a pattern for the flags that take no value."""
        found, remaining = Arguments([], []), iter(self.words)
        for word in remaining:
            if not (whole := joined(word)).spelling().startswith("-") or whole.text() == "-":
                found.operands.append(whole)
                continue
            flag, *value = split_fragments(word, "=", 1)
            name = joined(flag).spelling()
            if not value:
                value = [[Scalar(True, whole.source)] if re.fullmatch(switches, name) else list(next(remaining, []))]
            found.flags.append((name, value[0]))
        return found

    def input(self, names: str) -> Value:
        """The first of an action's inputs whose name fits the pattern."""
        given = self.command.inputs.items()
        return next((joined(value) for name, value in given if re.fullmatch(names, name, re.IGNORECASE)), ABSENT)

    def paths(self, tree: Tree, written: str) -> Iterator[str]:
        """What a path may name. A workflow starts at the top; a script there or in its own folder."""
        top, own = tree.repository_of(self.file), folder_of(self.file)
        within = _UNKNOWN_START.sub("", written if written.startswith(HOLE) else f"{self.command.folder}/{written}")
        for start in (top,) if _RUNS_AT_THE_TOP.search(self.file) else (own, top):
            if not posixpath.isabs(written) and (path := tree.resolve(start, within)):
                yield path

    def path(self, tree: Tree, written: Value, exists: Callable[[str], bool]) -> str | None:
        text = likely(written)
        return next(filter(exists, self.paths(tree, text)), None) if text and not text.endswith(HOLE) else None

    def matches(self, tree: Tree, written: str, candidates: Collection[str]) -> list[str]:
        """Those that a path may name, where a hole or * stands for any part of one name."""
        if not written.replace(HOLE, "").strip("/*") and written != ".":
            return []
        if HOLE not in written and "*" not in written:
            return [path for path in self.paths(tree, written) if path in candidates][:1]
        patterns = [re.escape(path.replace(HOLE, "*")).replace(r"\*", "[^/]*") for path in self.paths(tree, written)]
        fitting = (list(filter(re.compile(pattern).fullmatch, candidates)) for pattern in patterns)
        return next(filter(None, fitting), [])


def call_of(file: str, command: Command, program: str) -> Call | None:
    """The program may stand behind a wrapper such as sudo, or be a variable that is named after it."""
    if not command.words or command.words[0].text() in _ONLY_MENTION:
        return None
    if command.inputs:
        name = command.words[0].spelling().partition("@")[0].lower()
        is_called = re.search(program, name)
        return Call(file, name, command.fragments[1:], command, command.words[0].source) if is_called else None
    is_its_name = re.compile(rf"{program}|\$\{{(?:\w*_)?(?:{program})(?:_\w*)?\}}").fullmatch
    for at, word in enumerate(command.words):
        if is_its_name(name := word.spelling().rpartition("/")[2].lower()):
            return Call(file, name, command.fragments[at + 1 :], command, word.source)
    return None


def pairs(value: Fragments, separator: str = ",", sign: str = "=") -> Iterator[tuple[Value, Value]]:
    """KEY=VALUE,... in which ^X^ at the start chooses another separator, as gcloud has it."""
    if joined(value).spelling().startswith("^") and len(parts := split_fragments(value, "^", 2)) == 3:
        separator, value = joined(parts[1]).spelling() or separator, parts[2]
    for entry in split_fragments(value, separator):
        key, *content = split_fragments(entry, sign, 1)
        name = joined(key)
        if name.text() is None:
            yield name, name
        elif content:
            yield _trimmed(name), _trimmed(joined(content[0]))


def _trimmed(value: Value) -> Value:
    return Scalar(text.strip().strip("\"'"), value.source, value.refs) if (text := value.text()) else value
