"""What work on one folder saw and answered: in this run, and as the cache keeps it."""

import marshal
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any, NamedTuple

from connguard import cache
from connguard.files.seen import Lookup, Seen
from connguard.files.tree import BEYOND_NAMES, Tree

_MARK = 12  # bytes of a digest that tell an answer or a file's content from another


class Answer(NamedTuple):
    packed: bytes
    opened_before: int  # how many of its reading's files
    opened_after: int


class Reading:
    def __init__(self, tree: Tree) -> None:
        self.view = tree.lent()
        self.answers: dict[bytes, Answer] = {}  # by question
        self.opened: list[str] = []  # question by question
        self._agreeing: dict[Tree, int] = {}  # with the number of answers for which that was checked

    def catch_up(self) -> None:
        if len(self.view.opened) > len(self.opened):
            self.opened += sorted(self.view.opened.difference(self.opened))

    def holds_for(self, tree: Tree) -> bool:
        if self._agreeing.get(tree) != len(self.answers) and tree.agrees_with(self.view):
            self._agreeing[tree] = len(self.answers)
        return self._agreeing.get(tree) == len(self.answers)

    def count_as_seen_by(self, tree: Tree) -> None:
        tree.seen.parts.add(self.view.seen)


class _Listing(NamedTuple):
    """What was seen of the names of files."""

    digest: bytes  # of all that are listed
    questions: bytes
    answers: bytes
    beyond: list[tuple[Lookup, object]]


class _Asked(NamedTuple):
    """The files of which only answers count. Each list has an element for each path."""

    paths: Sequence[str]
    statuses: list[int]
    marks: list[bytes]
    questions: bytes


class Stored:
    """It is found by the content of the files that were read in full, so only who has those can decrypt it."""

    def __init__(self, read: Sequence[str], content: bytes, entry: bytes) -> None:
        self._read, self._content = read, content
        answers, opened, listing, asked = _unpacked(entry)
        self.answers = {question: Answer(*answer) for question, answer in answers.items()}
        self.opened: list[str] = opened
        self._listing, self._asked = _Listing(*listing), _Asked(*asked)
        self._holds: dict[Tree, bool] = {}

    @classmethod
    def recalled(cls, tree: Tree, name: bytes) -> "Stored | None":
        if (read := cache.recall(name)) is None:
            return None
        entry = cache.recall(name + (content := _content(tree, read)))
        return cls(read, content, entry) if entry else None

    def holds_for(self, tree: Tree) -> bool:
        if tree not in self._holds:
            is_same = _content(tree, self._read) == self._content
            self._holds[tree] = is_same and self._lists_the_same(tree) and self._answers_the_same(tree)
        return self._holds[tree]

    def count_as_seen_by(self, tree: Tree) -> None:
        tree.seen.recalled.add(self)

    def _lists_the_same(self, tree: Tree) -> bool:
        digest, questions, answers, beyond = self._listing
        is_same = tree.names.digest == digest or _listed(tree, *_unpacked(questions)) == answers
        return is_same and all(tree.look_up(lookup) == names for lookup, names in beyond)

    def _answers_the_same(self, tree: Tree) -> bool:
        paths, statuses, marks, questions = self._asked
        touched = (at for at, now in enumerate(tree.statuses(paths)) if not now or now != statuses[at])
        changed = [at for at in touched if tree.digest(paths[at])[:_MARK] != marks[at]]
        return all(
            _mark(tree.answer(paths[at], asked)) == answers.get(at, b"")
            for asked, is_asked, answers in (_unpacked(questions) if changed else ())
            for at in changed
            if is_asked[at]
        )


def store(reading: Reading) -> bytes | None:
    """Its name in the cache."""
    tree, seen = reading.view, reading.view.seen.as_one()
    with suppress(ValueError):  # a question has an argument that is no built-in value
        answers = {question: tuple(answer) for question, answer in reading.answers.items()}
        entry = _packed((answers, reading.opened, tuple(_listing(tree, seen)), tuple(_asked(tree, seen))))
        content = _content(tree, read := sorted(seen.read))
        if not tree.changed_meanwhile:
            cache.keep(name := cache.key_of(("reading", entry, content)), read)
            cache.keep(name + content, entry)
            return name
    return None


def _listing(tree: Tree, seen: Seen) -> _Listing:
    beyond = {lookup: tree.look_up(lookup) for lookup in seen.lookups if lookup[0] in BEYOND_NAMES}
    questions = list(seen.tested), list(seen.lookups - beyond.keys())
    return _Listing(tree.names.digest, _packed(questions), _listed(tree, *questions), list(beyond.items()))


def _listed(tree: Tree, tested: Sequence[str], lookups: Sequence[Lookup]) -> bytes:
    found = ("\0".join(each) if isinstance(each, list) else bool(each) for each in map(tree.look_up, lookups))
    return cache.key_of((bytes(map(tree.names.listed.__contains__, tested)), *found))


def _asked(tree: Tree, seen: Seen) -> _Asked:
    paths = sorted(set().union(*seen.asked.values()) - seen.read)
    position = {path: at for at, path in enumerate(paths)}
    marks: dict[int, bytes] = tree.shared.setdefault(_mark, {})  # by identity: many folders share a library
    questions = []
    for asked, of in seen.asked.items():
        is_asked = bytes(map(of.__contains__, paths))
        answers = tree.answers(compress(paths, is_asked), asked)
        marks.update((id(answer), _mark(answer)) for answer in answers.values() if id(answer) not in marks)
        questions.append((asked, is_asked, {position[path]: marks[id(answer)] for path, answer in answers.items()}))
    return _Asked(paths, tree.statuses(paths), [tree.digest(path)[:_MARK] for path in paths], _packed(questions))


def _mark(answer: object) -> bytes:
    return cache.key_of((repr(answer),))[:_MARK] if answer else b""


def _content(tree: Tree, paths: Iterable[str]) -> bytes:
    return cache.key_of((b"".join(map(tree.digest, paths)),))


def _packed(content: Any) -> bytes:
    return zlib.compress(marshal.dumps(content), 1)


def _unpacked(packed: bytes) -> Any:
    return marshal.loads(zlib.decompress(packed))
