"""Answers about a folder, kept for as long as the list of files and every file that was read for them is the same."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from itertools import compress, filterfalse
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary, proxy

from connguard import cache
from connguard.cache.packing import Arguments, UnpackableError
from connguard.files.tree import Tree

T = TypeVar("T")
Paths = tuple[bytes, tuple[str, ...]]  # a flag for each listed file, compressed, and the paths that are not listed
_NO_PATHS: Paths = (b"", ())
_MOST_READINGS = 4  # of one question: which files it reads depends on what they hold

_ledgers: WeakKeyDictionary[Tree, "_Ledger"] = WeakKeyDictionary()


def kept(tree: Tree, folder: str, work: Callable[..., T], *given: object) -> T:
    """`work(tree, folder, *given)`, for a named function that depends on nothing else and gives the model's records.

    It gets a view of the tree that is the folder's own, and may keep indexes by that view for later questions.
    """
    if tree.is_lent:
        return work(tree, folder, *given)
    if tree not in _ledgers:
        _ledgers[tree] = _Ledger(proxy(tree))
    return _ledgers[tree].answer(folder, work, given)


class _Ledger:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._listing = cache.key_of((cache.whole_stamp(), tuple(tree.repositories), "\0".join(tree.files)))
        self._shared: dict[bytes, Any] = tree.shared.setdefault(_Ledger, {})
        self._views: dict[str, Tree] = {}
        self._read: dict[str, Paths] = {}  # by each view so far
        self._sets: dict[Paths, frozenset[str]] = {_NO_PATHS: frozenset()}
        self._contents: dict[Paths, bytes] = {}
        self._noted = {_NO_PATHS}  # the tree counts these as opened

    def answer(self, folder: str, work: Callable[..., T], given: tuple[object, ...]) -> T:
        try:
            arguments = Arguments(given)
        except (UnpackableError, RecursionError):
            return self._work_out(folder, work, given)
        question = cache.key_of((self._listing, work.__module__, work.__name__, folder, arguments.description))
        readings: list[tuple[Paths, Paths]] = self._recall(question) or []
        for before, after in readings:
            # An answer depends on what its view had read before it. Only what a fresh scan opens may count as opened.
            is_in_turn = before in self._noted or self._paths(before) <= self._tree.opened
            if is_in_turn and (found := self._recall(question + self._content(after))):
                self._note(after)
                return cast(T, arguments.unpack(found[0]))
        before = self._read.get(folder, _NO_PATHS)
        result = self._work_out(folder, work, given)
        after = self._read[folder]
        with suppress(UnpackableError, RecursionError):
            if not (self._views[folder].listed_on_disk or self._tree.changed_meanwhile):
                self._keep(question + self._content(after), [arguments.pack(result, self._paths(after))])
                self._keep(question, list(dict.fromkeys([(before, after), *readings]))[:_MOST_READINGS])
        return result

    def _work_out(self, folder: str, work: Callable[..., T], given: tuple[object, ...]) -> T:
        if folder not in self._views:
            self._views[folder], self._read[folder] = self._tree.view(), _NO_PATHS
            self._views[folder].listed_on_disk = set()
        view = self._views[folder]
        try:
            return work(view, folder, *given)
        finally:
            if len(view.opened) != len(self._paths(self._read[folder])):
                flags = zlib.compress(bytes(map(view.opened.__contains__, view.files)), 1)
                self._read[folder] = paths = (
                    flags,
                    tuple(sorted(filterfalse(view.is_file, view.opened))),
                )
                self._sets[paths] = frozenset(view.opened)
                self._note(paths)

    def _paths(self, paths: Paths) -> frozenset[str]:
        if paths not in self._sets:
            self._sets[paths] = frozenset((*compress(self._tree.files, zlib.decompress(paths[0])), *paths[1]))
        return self._sets[paths]

    def _content(self, paths: Paths) -> bytes:
        if paths not in self._contents:
            digests = b"".join(map(self._tree.digest, sorted(self._paths(paths))))
            self._contents[paths] = cache.key_of((paths, digests))
        return self._contents[paths]

    def _note(self, paths: Paths) -> None:
        if paths not in self._noted:
            self._noted.add(paths)
            self._tree.note_opened(self._paths(paths))

    def _recall(self, key: bytes) -> Any:
        return self._shared.get(key) or cache.recall(key)

    def _keep(self, key: bytes, content: object) -> None:
        self._shared[key] = content
        cache.keep(key, content)
