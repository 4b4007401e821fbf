"""A set of files that can be read, and nothing outside it."""

import os
import posixpath
import re
import stat
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.source import Source

T = TypeVar("T")
Fallback = TypeVar("Fallback")
Overlay = Mapping[str, Callable[[], bytes] | None]
UNLISTED = ".connguard-unlisted"  # stands for the files of a folder that could not be listed

# How git-crypt, Ansible Vault, age, GnuPG and OpenSSL (so also transcrypt) start a file.
_CIPHERTEXT = (
    *("\0GITCRYPT", "$ANSIBLE_VAULT;", "age-encryption.org/", "-----BEGIN AGE ENCRYPTED FILE"),
    *("-----BEGIN PGP MESSAGE", "Salted__", "U2FsdGVkX1"),
)


class Tree:
    """Paths are POSIX and relative to `root`, which is "."; those of a second repository start with "../".

    An overlay replaces a file's content, or with None removes it. That is how a base commit, the index, standard input
    and a trial edit are scanned without writing anything.
    """

    def __init__(self, root: Path, files: Iterable[str], repositories: Sequence[str] = (".",)) -> None:
        self.root = root
        self.files = sorted(files)
        self.repositories = repositories
        self.opened: set[str] = set()
        self.listed_on_disk: set[str] = set()  # the folders that `on_disk` was asked for
        self.changed_meanwhile: set[str] = set()  # files that were read twice, with different content
        self.shared: dict[Hashable, Any] = {}  # with all its overlays and views
        self._overlay: Overlay = {}
        self._digests: dict[tuple[str, object], bytes] = {}
        self._parsed: dict[tuple[object, str, object], Any] = {}
        self._derived: dict[Hashable, tuple[Tree, Any]] = {}
        self._viewer: Tree | None = None  # the tree that this one is a view of
        self._real_folders: dict[str, str] = {}
        self._real_homes = tuple(os.path.join(os.path.realpath(root / home), "") for home in repositories)

    def overlaid(self, overlay: Overlay) -> "Tree":
        """The same tree with some files changed. The two share what they have parsed of the others."""
        removed = {path for path, content in overlay.items() if content is None}
        twin = Tree(self.root, {*self.files, *overlay} - removed, self.repositories)
        twin.files = self.files if twin.files == self.files else twin.files  # so that they compare at a glance
        twin._overlay = {**self._overlay, **overlay}
        twin._parsed, twin._derived, twin._digests = self._parsed, self._derived, self._digests
        twin.shared, twin.changed_meanwhile = self.shared, self.changed_meanwhile
        return twin

    def agrees_with(self, twin: "Tree") -> bool:
        """Whether all that `twin` has told so far holds here too: the list of files, and each that was opened."""
        ours, theirs = self._overlay, twin._overlay
        differing = (path for path in {*ours, *theirs} if ours.get(path, False) is not theirs.get(path, False))
        lists_the_same = self.files is twin.files or self.files == twin.files
        return lists_the_same and all(self.is_file(path) and path not in twin.opened for path in differing)

    def derived(self, key: Hashable, work: Callable[["Tree"], T]) -> T:
        """`work(tree)`, worked out once for all overlays that agree on what it reads. It depends on nothing but `key`.

        It is given a view of its own, so that a lazy value in its result goes on to read the tree that last asked.
        """
        view, result = self._derived.get(key, (None, None))
        if view is None or not self.agrees_with(view):
            view = self.view()
            view._viewer = self
            self._derived[key] = _, result = view, work(view)
        view._overlay, view._viewer = self._overlay, self
        self.note_opened(view.opened)
        return cast(T, result)

    def view(self) -> "Tree":
        """The same files, with a record of its own of those that are opened."""
        _ = self.folders, self._listed  # once, not once for each view
        view = copy(self)
        view.opened, view._viewer = set(), None
        return view

    @property
    def is_lent(self) -> bool:
        """It is the view of some derived work, and goes on to stand for whichever overlay asks for that."""
        return self._viewer is not None

    def note_opened(self, paths: Iterable[str]) -> None:
        for reader in filter(None, (self, self._viewer)):
            reader.opened.update(paths)

    @cached_property
    def _listed(self) -> frozenset[str]:
        return frozenset(self.files)

    @cached_property
    def folders(self) -> Mapping[str, Sequence[str]]:
        """The names of the files directly in each folder that has any."""
        return by_folder(self.files)

    def is_file(self, path: str) -> bool:
        """Whether it is listed. An ignored file is not, though it can be read."""
        return path in self._listed

    def is_folder(self, path: str) -> bool:
        return bool(self.below(path))

    def below(self, folder: str) -> Sequence[str]:
        """Every listed file at any depth."""
        if folder == ".":
            return self.files if len(self.repositories) == 1 else [p for p in self.files if not p.startswith("../")]
        return self.files[bisect_left(self.files, f"{folder}/") : bisect_left(self.files, f"{folder}0")]

    def on_disk(self, folder: str) -> list[str]:
        """The names in a folder, ignored ones included: for downloaded modules and charts, and linked folders."""
        self.listed_on_disk.add(folder)
        try:
            names = set(os.listdir(self._real(folder)))
        except (OSError, ValueError, UnreadableError):
            names = set()
        for path, content in self._overlay.items():
            if content and is_within(path, folder):
                names.add(path.removeprefix(f"{folder}/").partition("/")[0])
            elif folder_of(path) == folder:
                names.discard(posixpath.basename(path))
        return sorted(names)

    def repository_of(self, path: str) -> str:
        if len(self.repositories) == 1:
            return "."
        homes = (home for home in self.repositories if is_within(path, home))
        return max(homes, key=len, default=".")

    def resolve(self, folder: str, reference: str) -> str | None:
        """What a relative path written in `folder` names, or None if it is absolute or leaves the repositories."""
        path = posixpath.normpath(posixpath.join(folder, reference))
        return path if any(is_within(path, home) for home in self.repositories) else None

    def read_bytes(self, path: str) -> bytes:
        self._open(path)
        return self._digested(path)

    def digest(self, path: str) -> bytes:
        """Of the content as first read, or of the reason why it could not be. This does not count as opening it."""
        if (key := (path, self._overlay.get(path, False))) not in self._digests:
            with suppress(UnreadableError):
                self._digested(path)
        return self._digests[key]

    def _digested(self, path: str) -> bytes:
        try:
            data = self._content(path)
        except UnreadableError as error:
            self._note_digest(path, sha256(ascii(str(error)).encode()).digest()[::-1])
            raise
        self._note_digest(path, sha256(data).digest())
        return data

    def _note_digest(self, path: str, digest: bytes) -> None:
        if self._digests.setdefault((path, self._overlay.get(path, False)), digest) != digest:
            self.changed_meanwhile.add(path)

    def _content(self, path: str) -> bytes:
        if path in self._overlay:
            if (content := self._overlay[path]) is None:
                raise UnreadableError("there is no such file", Source(path))
            data = content()
        else:
            data = self._read_from_disk(path)
        if len(data) > limits.FILE_BYTES:
            raise UnreadableError(f"it is past the limit of {limits.FILE_BYTES:,} bytes", Source(path))
        return data

    def read(self, path: str) -> str:
        """Text with Unix line ends and no byte-order mark."""
        text = self.read_bytes(path).decode("utf-8", "replace").lstrip("\ufeff")
        if cause := why_withheld(text):
            raise UnreadableError(cause, Source(path))
        if "\0" in text:
            raise UnreadableError("it is binary or UTF-16, and has to be saved as UTF-8", Source(path))
        return re.sub(r"\r{1,2}\n|\r", "\n", text) if "\r" in text else text

    def parsed(self, path: str, parse: Callable[[str, str], T]) -> T:
        """`parse(text, path)`, worked out once. `parse` must depend on nothing else."""
        key = (parse, path, self._overlay.get(path, False))
        self._open(path)
        if key not in self._parsed:
            try:
                self._parsed[key] = parse(self.read(path), path)
            except UnreadableError as error:
                self._parsed[key] = error
        if isinstance(self._parsed[key], UnreadableError):
            raise self._parsed[key]
        return cast(T, self._parsed[key])

    def parsed_or(self, path: str, parse: Callable[[str, str], T], fallback: Fallback) -> T | Fallback:
        """For a file whose fault is reported elsewhere, or whose loss only leaves something unknown."""
        try:
            return self.parsed(path, parse)
        except UnreadableError:
            return fallback

    def _open(self, path: str) -> None:
        self.opened.add(path)
        if self._viewer:
            self._viewer.opened.add(path)

    def _real(self, path: str) -> str:
        folder, _, name = path.rpartition("/")
        if folder not in self._real_folders:  # resolving a whole path takes longer than reading a small file
            self._real_folders[folder] = os.path.join(os.path.realpath(os.path.join(self.root, folder)), "")
        real = self._real_folders[folder] + name
        if name in ("", ".", "..") or os.path.isabs(path) or "\\" in name or os.path.islink(real):
            real = os.path.realpath(os.path.join(self.root, path))
        if not f"{real}{os.sep}".startswith(self._real_homes) or f"{os.sep}.git{os.sep}" in f"{real}{os.sep}":
            raise UnreadableError("it lies outside the repository", Source(path))
        return real

    def _read_from_disk(self, path: str) -> bytes:
        try:
            real = self._real(path)
            if not stat.S_ISREG((status := os.stat(real)).st_mode):
                raise UnreadableError("it is not a regular file", Source(path))
            with open(real, "rb") as file:
                return file.read(min(status.st_size, limits.FILE_BYTES) + 1)
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else "its name is not valid"
            raise UnreadableError(cause.lower(), Source(path)) from None


def why_withheld(text: str) -> str:
    """Empty unless the text only stands for a file's real content."""
    if text.startswith("version https://git-lfs"):
        return "it is a Git LFS pointer, and `git lfs pull` fetches its content"
    return "it is encrypted, and has to be decrypted before the scan" if text.startswith(_CIPHERTEXT) else ""


def is_within(path: str, folder: str) -> bool:
    if folder == ".":
        return not f"{path}/".startswith(("../", "/"))
    return path == folder or path.startswith(f"{folder}/")


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def join(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


def by_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    folders: dict[str, list[str]] = {}
    for path in paths:
        folder, _, name = path.rpartition("/")
        folders.setdefault(folder or ".", []).append(name)
    return folders
