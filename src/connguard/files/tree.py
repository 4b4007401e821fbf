"""A set of files that can be read, and nothing outside it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

from connguard.files.disk import Disk
from connguard.files.names import Names
from connguard.files.seen import Lookup, Question, Seen, function_named, question_of
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.source import Source

T = TypeVar("T")
Fallback = TypeVar("Fallback")
Overlay = Mapping[str, Callable[[], bytes] | None]
ON_DISK, REMOTES = BEYOND_NAMES = "on_disk", "remotes"  # the lookups that the list of files does not answer

# How git-crypt, Ansible Vault, age, GnuPG and OpenSSL (so also transcrypt) start a file.
_CIPHERTEXT = (
    *("\0GITCRYPT", "$ANSIBLE_VAULT;", "age-encryption.org/", "-----BEGIN AGE ENCRYPTED FILE"),
    *("-----BEGIN PGP MESSAGE", "Salted__", "U2FsdGVkX1"),
)


class Tree:
    """Paths are POSIX and relative to `root`, which is "."; those of a second repository start with "../".

    An overlay replaces a file's content, or with None removes it. That is how a base commit, the index, standard input
    and a trial edit are scanned without writing anything.

    It notes what is seen of it, so that work can be reused wherever all of that is the same. Work that looks at many
    files should `ask` or `search` them and pick them with `where`: it then outlives edits that change no answer.
    """

    def __init__(self, root: Path, files: Iterable[str], repositories: Sequence[str] = (".",)) -> None:
        self.root = root
        self.repositories = repositories
        self.names = Names(files)
        self.seen = Seen()
        self.opened: set[str] = set()  # in any way
        self.changed_meanwhile: set[str] = set()  # files that were read twice, with different content
        self.shared: dict[Hashable, Any] = {}  # with all its overlays and views
        self._disk = Disk(root, repositories)
        self._overlay: Overlay = {}
        self._digests: dict[Hashable, bytes] = {}  # this and the next two go by `_version`
        self._parsed: dict[tuple[object, Hashable], Any] = {}
        self._answers: dict[Question, dict[Hashable, Any]] = defaultdict(dict)
        self._derived: dict[Hashable, tuple[Tree, Any]] = {}
        self._viewer: Tree | None = None  # the tree that this one is lent to

    def overlaid(self, overlay: Overlay, is_listed: bool = True) -> "Tree":
        """The same tree with some files changed. The two share what they have worked out from the others."""
        twin = self.view()
        twin._overlay = {**self._overlay, **overlay}
        if is_listed and any(self.names.has(path) == (content is None) for path, content in overlay.items()):
            removed = {path for path, content in overlay.items() if content is None}
            twin.names = Names({*self.names.files, *overlay} - removed)
        return twin

    def view(self) -> "Tree":
        """The same files, with a record of its own of what is seen."""
        view = copy(self)
        view.seen, view.opened, view._viewer = Seen(), set(), None
        return view

    def lent(self) -> "Tree":
        """A view whose opened files count for this tree too."""
        view = self.view()
        view._viewer = self
        return view

    def agrees_with(self, twin: "Tree") -> bool:
        """Whether all that `twin` has shown so far holds here too."""
        ours, theirs = self._overlay, twin._overlay
        if ours is theirs:
            return True
        differing = [path for path in {*ours, *theirs} if ours.get(path, False) is not theirs.get(path, False)]
        return twin.seen.is_alike(twin, self, differing)

    def derived(self, key: Hashable, work: Callable[["Tree"], T]) -> T:
        """`work(tree)`, worked out once for all overlays that agree on what it sees. It depends on nothing but `key`.

        It is given a view of its own, so that a lazy value in its result goes on to read the tree that last asked.
        """
        view, result = self._derived.get(key, (None, None))
        if view is None or not self.agrees_with(view):
            view = self.lent()
            self._derived[key] = _, result = view, work(view)
        view._overlay, view.names, view._viewer = self._overlay, self.names, self
        self.seen.parts.add(view.seen)
        self.note_opened(view.opened)
        return cast(T, result)

    @property
    def is_lent(self) -> bool:
        """It is the view of some derived or kept work, which answers for all that is seen through it."""
        return self._viewer is not None

    def note_opened(self, paths: Collection[str]) -> None:
        self.opened.update(paths)
        if self._viewer:
            self._viewer.opened.update(paths)

    @property
    def files(self) -> Sequence[str]:
        return self.below(None)

    @property
    def folders(self) -> Mapping[str, Sequence[str]]:
        """The names of the files directly in each folder that has any."""
        self.below(None)
        return self.names.folders

    def is_file(self, path: str) -> bool:
        """Whether it is listed. An ignored file is not, though it can be read."""
        self.seen.tested.add(path)
        return path in self.names.listed

    def is_folder(self, path: str) -> bool:
        return cast(bool, self._seeing("has_folder", path))

    def names_in(self, folder: str) -> Sequence[str]:
        """Of the files directly in it."""
        return cast(Sequence[str], self._seeing("directly_in", folder))

    def below(self, folder: str | None) -> Sequence[str]:
        """Every listed file at any depth; with None, in any of the repositories."""
        return cast(Sequence[str], self._seeing("below", folder))

    def where(self, folder: str | None, holds: Callable[..., object], *arguments: Hashable) -> Sequence[str]:
        """Those of `below(folder)` whose path the `@question` holds for."""
        return cast(Sequence[str], self._seeing("where", folder, question_of(holds, arguments)))

    def on_disk(self, folder: str) -> list[str]:
        """The names in a folder, ignored ones included: for downloaded modules and charts, and linked folders."""
        return cast(list[str], self._seeing(ON_DISK, folder))

    def remotes(self, repository: str) -> list[str]:
        """Their URLs."""
        return cast(list[str], self._seeing(REMOTES, repository))

    def _seeing(self, *lookup: Hashable) -> object:
        self.seen.lookups.add(lookup)
        return self.look_up(lookup)

    def look_up(self, lookup: Lookup) -> object:
        """This does not count as seeing it."""
        if lookup[0] == REMOTES:
            return self._disk.remotes(lookup[1])
        if lookup[0] != ON_DISK:
            return getattr(self.names, lookup[0])(*lookup[1:])
        names = set(self._disk.names_in(folder := lookup[1]))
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
        self._note_read(path)
        return self._digested(path)

    def read(self, path: str) -> str:
        """Text with Unix line ends and no byte-order mark."""
        return _decoded(self.read_bytes(path), path)

    def parsed(self, path: str, parse: Callable[[str, str], T]) -> T:
        """`parse(text, path)`, worked out once. `parse` must depend on nothing else."""
        self._note_read(path)
        if isinstance(outcome := self._outcome(path, parse), UnreadableError):
            raise copy(outcome)
        return outcome

    def parsed_or(self, path: str, parse: Callable[[str, str], T], fallback: Fallback) -> T | Fallback:
        """For a file whose fault is reported elsewhere, or whose loss only leaves something unknown."""
        self._note_read(path)
        return fallback if isinstance(outcome := self._outcome(path, parse), UnreadableError) else outcome

    def ask(self, path: str, function: Callable[..., T], *arguments: Hashable) -> T:
        """What a `@question` says of a file's text, worked out once. Raises UnreadableError."""
        self.seen.asked[asked := question_of(function, arguments)].add(path)
        self.note_opened((path,))
        if isinstance(answer := self.answer(path, asked), UnreadableError):
            raise copy(answer)
        return cast(T, answer)

    def search(self, paths: Collection[str], function: Callable[..., T], *arguments: Hashable) -> dict[str, T]:
        """`ask` for many files: the answers that are not empty, of those that can be read."""
        self.seen.asked[asked := question_of(function, arguments)].update(paths)
        self.note_opened(paths)
        answers = self.answers(paths, asked)
        return {path: answer for path, answer in answers.items() if not isinstance(answer, UnreadableError)}

    def answer(self, path: str, asked: Question) -> Any:
        """Or why the file cannot be read. This and `answers` do not count as seeing it."""
        known, version = self._answers[asked], self._version(path)
        if version not in known:
            text = self._outcome(path, as_text)
            known[version] = function_named(asked[0])(text, *asked[1]) if isinstance(text, str) else text
        return known[version]

    def answers(self, paths: Iterable[str], asked: Question) -> dict[str, Any]:
        """Those that are not empty."""
        known, overlay = self._answers[asked], self._overlay
        found = {}
        for path in paths:
            if answer := known[path] if path in known and path not in overlay else self.answer(path, asked):
                found[path] = answer
        return found

    def digest(self, path: str) -> bytes:
        """Of the content as first read, or of the reason why it could not be. This does not count as seeing it."""
        if (version := self._version(path)) not in self._digests:
            with suppress(UnreadableError):
                self._digested(path)
        return self._digests[version]

    def statuses(self, paths: Iterable[str]) -> list[int]:
        """Where a file has the same one twice, and that is not 0, it has the same content."""
        return [0 if path in self._overlay else self._disk.status(path) for path in paths]

    def _version(self, path: str) -> Hashable:
        """Tells a file from the same one in another overlay."""
        return (path, self._overlay[path]) if path in self._overlay else path

    def _note_read(self, path: str) -> None:
        self.seen.read.add(path)
        self.opened.add(path)
        if self._viewer:
            self._viewer.opened.add(path)

    def _outcome(self, path: str, parse: Callable[[str, str], T]) -> T | UnreadableError:
        if (key := (parse, self._version(path))) not in self._parsed:
            try:
                text = _decoded(self._digested(path), path) if parse is as_text else self._outcome(path, as_text)
                self._parsed[key] = parse(text, path) if isinstance(text, str) else text
            except UnreadableError as error:
                self._parsed[key] = copy(error)  # less its traceback, which would keep all the callers alive
        return cast(T, self._parsed[key])

    def _digested(self, path: str) -> bytes:
        try:
            data = self._content(path)
        except UnreadableError as error:
            self._note_digest(path, sha256(ascii(str(error)).encode()).digest()[::-1])
            raise
        self._note_digest(path, sha256(data).digest())
        return data

    def _note_digest(self, path: str, digest: bytes) -> None:
        if self._digests.setdefault(self._version(path), digest) != digest:
            self.changed_meanwhile.add(path)

    def _content(self, path: str) -> bytes:
        if path in self._overlay:
            if (content := self._overlay[path]) is None:
                raise UnreadableError("there is no such file", Source(path))
            data = content()
        else:
            data = self._disk.read(path)
        if len(data) > limits.FILE_BYTES:
            raise UnreadableError(f"it is past the limit of {limits.FILE_BYTES:,} bytes", Source(path))
        return data


def as_text(text: str, path: str) -> str:
    """For `parsed`, to have a file's text without reading it again."""
    return text


def _decoded(data: bytes, path: str) -> str:
    text = data.decode("utf-8", "replace").lstrip("\ufeff")
    if cause := why_withheld(text):
        raise UnreadableError(cause, Source(path))
    if "\0" in text:
        raise UnreadableError("it is binary or UTF-16, and has to be saved as UTF-8", Source(path))
    return re.sub(r"\r{1,2}\n|\r", "\n", text) if "\r" in text else text


def why_withheld(text: str) -> str:
    """Empty unless the text only stands for a file's real content."""
    if text.startswith("version https://git-lfs"):
        return "it is a Git LFS pointer, and `git lfs pull` fetches its content"
    return "it is encrypted, and has to be decrypted before the scan" if text.startswith(_CIPHERTEXT) else ""


def upward(tree: Tree, folder: str) -> Iterator[str]:
    """A folder and those above it, to its repository's root."""
    top = tree.repository_of(folder)
    while folder not in (top, "."):
        yield folder
        folder = folder_of(folder)
    yield top


def is_within(path: str, folder: str) -> bool:
    if folder == ".":
        return not f"{path}/".startswith(("../", "/"))
    return path == folder or path.startswith(f"{folder}/")


def folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."


def join(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"
