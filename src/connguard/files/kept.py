"""Results that are kept, for other overlays and later runs, for as long as all that their work saw is the same."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar, cast

from connguard import cache
from connguard.cache.packing import Arguments, UnpackableError
from connguard.files.readings import Answer, Reading, Stored, store
from connguard.files.tree import Tree
from connguard.model.errors import InputError

T = TypeVar("T")
_MOST_READINGS = 4  # of one question: which files it reads depends on what they hold


def kept(tree: Tree, folder: str, work: Callable[..., T], *given: object) -> T:
    """`work(tree, folder, *given)`, for a named function that depends on nothing else and gives plain records.

    It gets a view of the tree that is the folder's own, and may keep indexes by that view for later questions.
    """
    if tree.is_lent:
        return work(tree, folder, *given)
    library: _Library = tree.shared.get(_Library) or tree.shared.setdefault(_Library, _Library())
    ledger = library.ledgers.get(tree) or library.ledgers.setdefault(tree, _Ledger(tree, library.fresh))
    return ledger.answer(folder, work, given)


class _Library:
    """Of a tree and all its overlays."""

    def __init__(self) -> None:
        self.fresh: dict[bytes, list[Reading]] = defaultdict(list)  # by the questions that they answer
        self.ledgers: dict[Tree, _Ledger] = {}
        cache.at_end(self._store)

    def _store(self) -> None:
        readings = {reading for readings in self.fresh.values() for reading in readings if reading.answers}
        names = {reading: store(reading) for reading in readings}
        for question, answering in self.fresh.items():
            known = (*filter(None, map(names.get, answering)), *(cache.recall(question) or ()))
            cache.keep(question, list(dict.fromkeys(known))[:_MOST_READINGS])


class _Ledger:
    """What one tree has been told."""

    def __init__(self, tree: Tree, fresh: dict[bytes, list[Reading]]) -> None:
        self._tree, self._fresh = tree, fresh
        self._own: dict[str, Reading] = {}  # by folder
        self._stored: dict[bytes, Stored | None] = {}  # by name
        self._noted: dict[Reading | Stored, int] = {}  # how many of its files the tree counts as opened

    def answer(self, folder: str, work: Callable[..., T], given: tuple[object, ...]) -> T:
        try:
            arguments = Arguments(given)
        except (UnpackableError, RecursionError):
            return self._work_out(folder, work, given)
        name = work.__module__, work.__name__
        question = cache.key_of((tuple(self._tree.repositories), name, folder, arguments.description))
        for reading in self._readings(question):
            if (answer := reading.answers.get(question)) and self._may_take(reading, answer):
                self._note(reading, answer.opened_after)
                return cast(T, arguments.unpack(answer.packed))
        before = len(self._own[folder].opened) if folder in self._own else 0
        result = self._work_out(folder, work, given)
        reading = self._own[folder]
        with suppress(UnpackableError, RecursionError):
            packed = arguments.pack(result, reading.view.seen.has_read)
            reading.answers[question] = Answer(packed, before, len(reading.opened))
            self._fresh[question].append(reading)
        return result

    def _readings(self, question: bytes) -> Iterator[Reading | Stored]:
        yield from self._fresh.get(question, ())
        for name in cache.recall(question) or ():
            if name not in self._stored:
                self._stored[name] = Stored.recalled(self._tree, name)
            yield from filter(None, [self._stored[name]])

    def _may_take(self, reading: Reading | Stored, answer: Answer) -> bool:
        """An answer depends on what its view had opened before it. Only what a fresh scan opens may count as opened."""
        tree = self._tree
        is_in_turn = tree.opened.issuperset(reading.opened[self._noted.get(reading, 0) : answer.opened_before])
        return is_in_turn and not tree.changed_meanwhile and reading.holds_for(tree)

    def _work_out(self, folder: str, work: Callable[..., T], given: tuple[Any, ...]) -> T:
        if folder not in self._own:
            self._own[folder] = Reading(self._tree)
        reading = self._own[folder]
        try:
            return work(reading.view, folder, *given)
        except BaseException as error:
            if not isinstance(error, InputError):  # it was cut short, and storing it would finish its searches
                reading.answers.clear()
            raise
        finally:
            reading.catch_up()
            self._note(reading, len(reading.opened))

    def _note(self, reading: Reading | Stored, count: int) -> None:
        reading.count_as_seen_by(self._tree)
        if count > (noted := self._noted.get(reading, 0)):
            self._tree.note_opened(reading.opened[noted:count])
            self._noted[reading] = count
