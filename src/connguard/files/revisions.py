"""A commit or the index as a Tree. Only what differs from the working tree is read from git, and nothing is written."""

import os
import posixpath
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from connguard.files import git
from connguard.files.tree import Tree, is_within
from connguard.model import limits
from connguard.model.errors import UnreadableError, UsageError
from connguard.model.source import Source

_LINK, _SUBMODULE = "120000", "160000"
_MOST_LINKS = 40  # followed for one path
_EAGER_BYTES = 1_000_000  # a larger file is read only if the scan asks for it

Content = Callable[[], bytes]


class Entry(NamedTuple):
    mode: str
    object: str


Entries = Mapping[str, Entry]


class Revision(NamedTuple):
    tree: Tree
    notes: tuple[str, ...] = ()  # what could not be brought back
    differing: frozenset[str] = frozenset()  # the files that may not be as in the working tree


def find_commit(repository: Path, ref: str) -> str | None:
    return _ask(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")


def merge_base(repository: Path, commit: str) -> str | None:
    return _ask(repository, "merge-base", commit, "HEAD")


def _ask(repository: Path, *arguments: str) -> str | None:
    try:
        return git.run(repository, *arguments).decode().strip()
    except UsageError:
        return None


def commit_entries(repository: Path, commit: str) -> Entries:
    rows = _table(repository, "ls-tree", "-r", "-z", commit)
    return {path: Entry(mode, name) for mode, _, name, path in rows}


def index_entries(repository: Path) -> Entries:
    entries = {}
    for mode, name, stage, path in _table(repository, "ls-files", "-z", "--stage"):
        if stage != "0":
            raise UsageError(f"{path} has a merge conflict. Resolve it and stage the file.")
        entries[path] = Entry(mode, name)
    return entries


def _table(repository: Path, *arguments: str) -> Iterator[tuple[str, ...]]:
    for row in git.names(git.run(repository, *arguments)):
        fields, _, path = row.partition("\t")
        yield *fields.split(), path


def open_revision(working: Tree, entries: Entries) -> Revision:
    """`working` with its own repository as `entries` describes it. Any other repository stays as it is."""
    files: dict[str, Entry] = {}
    changed: dict[str, Content] = {}
    notes = list(_collect(working, "", entries, files, changed))
    removed = [path for path in working.files if path not in files and working.repository_of(path) == "."]
    tree = working.overlaid({**dict.fromkeys(removed), **changed})
    links = {path: changed[path]().decode(errors="surrogateescape") for path in files if files[path].mode == _LINK}
    differing = frozenset({*removed, *changed} - links.keys())
    return Revision(_with_links(tree, working, links) if links else tree, tuple(notes), differing)


def _with_links(tree: Tree, working: Tree, links: Mapping[str, str]) -> Tree:
    """On disk a link would lead to the working tree's copy of its target."""
    overlay: dict[str, Content | None] = {}
    for link in links:
        target = _follow(link, links)
        if target is None:
            overlay[link] = partial(_refuse, link, "it lies outside the repository")
            continue
        overlay[link] = partial(tree.read_bytes, target)
        inside = () if target == "." else (*tree.below(target), *working.below(target))
        for path in inside:
            real = _follow(path, links)
            content = partial(tree.read_bytes, real) if real and tree.is_file(real) else None
            overlay[link + path.removeprefix(target)] = content
    return tree.overlaid(overlay, is_listed=False)  # the files of a linked folder can be read, and are not listed


def _collect(
    working: Tree, prefix: str, entries: Entries, files: dict[str, Entry], changed: dict[str, Content]
) -> Iterator[str]:
    """Fills in every file, and the content of links and of what differs on disk. Yields notes."""
    repository = working.root / prefix
    on_disk = working.derived((_unmodified, prefix), lambda _: _unmodified(repository))
    wanted = {}
    for path, entry in entries.items():
        if entry.mode != _SUBMODULE:
            files[prefix + path] = entry
            if entry.mode == _LINK or on_disk.get(path) != entry:
                wanted[prefix + path] = entry.object
        elif not (repository / path / ".git").exists():
            files[prefix + path] = entry
        elif find_commit(repository / path, entry.object):
            inner = commit_entries(repository / path, entry.object)
            yield from _collect(working, f"{prefix}{path}/", inner, files, changed)
        else:
            command = f"git -C {prefix}{path} fetch origin {entry.object}"
            yield f"The submodule {prefix}{path} lacks the commit that it had, so its files count as new: {command}"
    changed.update(_contents(repository, wanted))


def _unmodified(repository: Path) -> Entries:
    """The index entries that match the disk. Git does not look at a file that is marked as assumed unchanged."""
    modified = set(git.names(git.run(repository, "diff-files", "-z", "--name-only", "--ignore-submodules")))
    rows = _table(repository, "ls-files", "-z", "-v", "--stage")
    return {
        path: Entry(mode, name)
        for tag, mode, name, _, path in rows
        if path not in modified and (tag == "H" or (tag == "S" and not os.path.lexists(repository / path)))
    }


def _contents(repository: Path, objects: Mapping[str, str]) -> dict[str, Content]:
    sizes = {}
    for row in _batch(repository, "--batch-check", set(objects.values())).decode().splitlines():
        name, *_, size = row.split()
        if size.isdecimal():  # else "missing"
            sizes[name] = int(size)
    output = _batch(repository, "--batch", {name for name, size in sizes.items() if size <= _EAGER_BYTES})
    blobs, position = {}, 0
    while position < len(output):
        start = output.index(b"\n", position) + 1
        name = output[position:start].split()[0].decode()
        blobs[name] = output[start : start + sizes[name]]
        position = start + sizes[name] + 1

    def read(path: str, name: str) -> bytes:
        if name not in sizes:
            raise UsageError(f"git lacks the committed content of {path}. Run `git fetch --refetch`.")
        if sizes[name] > limits.FILE_BYTES:
            return _refuse(path, f"it is past the limit of {limits.FILE_BYTES:,} bytes")
        return blobs[name] if name in blobs else git.run(repository, "cat-file", "blob", name)

    return {path: partial(read, path, name) for path, name in objects.items()}


def _batch(repository: Path, option: str, names: set[str]) -> bytes:
    return git.run(repository, "cat-file", option, feed="".join(f"{n}\n" for n in names).encode()) if names else b""


def _follow(path: str, links: Mapping[str, str]) -> str | None:
    """Where a path leads once every link in it is followed; None if it leaves the repository or loops."""
    for _ in range(_MOST_LINKS):
        parts = path.split("/")
        leading = ("/".join(parts[:count]) for count in range(1, len(parts) + 1))
        link = next((prefix for prefix in leading if prefix in links), None)
        if link is None:
            return path
        path = posixpath.normpath(posixpath.join(posixpath.dirname(link), links[link]) + path.removeprefix(link))
        if not is_within(path, "."):
            break
    return None


def _refuse(path: str, cause: str) -> bytes:
    raise UnreadableError(cause, Source(path))
