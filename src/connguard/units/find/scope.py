"""The files that a scan looks at."""

import fnmatch
import posixpath
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from functools import cache, cached_property, wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from connguard.catalog.paths import is_sample, skipped_folder
from connguard.config import Config, texts
from connguard.files import globs
from connguard.files.kept import kept
from connguard.files.names import by_folder
from connguard.files.tree import Tree, folder_of, is_within
from connguard.model.errors import UsageError
from connguard.model.values import Value
from connguard.units.file_names import is_yaml, may_deploy

T = TypeVar("T")
Given = ParamSpec("Given")


class Bounds(NamedTuple):
    named: tuple[str, ...]
    excluded: tuple[str, ...]  # patterns
    home: str  # the folder from which those start


class _Listing(NamedTuple):
    files: list[str]
    yaml: list[str]
    folders: dict[str, list[str]]
    skipped: dict[str, list[str]]


class Scope:
    """What lies below the named paths, less what is excluded, and less examples, test data and vendored code."""

    def __init__(self, tree: Tree, bounds: Bounds) -> None:
        self.tree, self.bounds, self.named = tree, bounds, frozenset(bounds.named)

    @property
    def files(self) -> Sequence[str]:
        """Only those that may deploy something, so that nothing passes over application code again."""
        return self._listing.files

    @property
    def yaml(self) -> Sequence[str]:
        return self._listing.yaml

    @property
    def folders(self) -> dict[str, list[str]]:
        """The names of `files` in each folder."""
        return self._listing.folders

    @property
    def skipped(self) -> dict[str, list[str]]:
        """What `files` would have besides, by the example, test or vendored folder that holds it."""
        return self._listing.skipped

    @cached_property
    def _listing(self) -> _Listing:
        return _listing(self)

    def folders_with(self, names: Iterable[str]) -> list[str]:
        """Those that hold a file with one of the names."""
        wanted = frozenset(names)
        return [folder for folder, present in self.folders.items() if not wanted.isdisjoint(present)]

    def holds(self, path: str) -> bool:
        """For a file of any kind."""
        tops = (top for top in self.named if is_within(path, top))
        is_seen = path in self.named or any(not _why_skipped(path, top) for top in tops)
        return is_seen and self.tree.is_file(path) and not self.excludes(path)

    def excludes(self, path: str) -> bool:
        _, patterns, home = self.bounds
        if not patterns:
            return False
        relative = path if home == "." else posixpath.relpath(path, home)
        return _matcher(patterns)(relative if self.tree.is_file(path) else f"{relative}/")


def scope_of(config: Config, paths: Iterable[str], *settings: Value) -> Scope:
    """`settings` are the parts of the config whose `exclude` applies."""
    patterns = tuple(pattern.removeprefix("./") for each in settings for pattern in texts(each.child("exclude")))
    try:
        if patterns:
            _matcher(patterns)
    except ValueError:
        source = settings[-1].child("exclude").source
        raise UsageError("exclude holds a pattern that .gitignore would not accept. Correct it.", source) from None
    return Scope(config.tree, Bounds(tuple(paths), patterns, config.folder))


def exclusion(config: Config, *settings: Value) -> Callable[[str], bool]:
    """Whether `exclude` leaves a path out."""
    return scope_of(config, (), *settings).excludes


def deployment_files(tree: Tree) -> Collection[str]:
    """Those of the whole tree, whatever the scope. Looking one up is quick."""
    return tree.derived(deployment_files, _deployment_files)


def _deployment_files(tree: Tree) -> Collection[str]:
    return dict.fromkeys(path for home in tree.repositories for path in tree.where(home, may_deploy))


def kept_by_scope(work: Callable[Concatenate[Scope, Given], T]) -> Callable[Concatenate[Scope, Given], T]:
    """Keeps a function's answer between runs, on the terms of `files.kept`. Its arguments go by position."""

    @wraps(work)
    def anew(tree: Tree, _: str, bounds: Bounds, *given: Any) -> T:
        return work(Scope(tree, bounds), *given)  # type: ignore[call-arg]

    def recalled(scope: Scope, /, *given: Given.args, **_: Given.kwargs) -> T:
        return kept(scope.tree, work.__name__, anew, scope.bounds, *given)

    return recalled


@cache
def _matcher(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    return globs.matcher(patterns)


@kept_by_scope
def _listing(scope: Scope) -> _Listing:
    """All kept work that has to be done again shares one pass."""
    return scope.tree.derived((_Listing, scope.bounds), lambda tree: _listed(Scope(tree, scope.bounds)))


def _listed(scope: Scope) -> _Listing:
    found = {top for top in scope.named if scope.tree.is_file(top)}
    skipped: dict[str, list[str]] = {}
    for top in scope.bounds.named:
        for path in scope.tree.where(top, may_deploy):
            if cause := _why_skipped(path, top):
                skipped.setdefault(cause, []).append(path)
            else:
                found.add(path)
    files = sorted(path for path in found if not scope.excludes(path))
    return _Listing(files, list(filter(is_yaml, files)), by_folder(files), skipped)


def _why_skipped(path: str, top: str) -> str | None:
    """The folder or file on the way from `top` that is an example, test data or vendored."""
    folder, _, name = path.rpartition("/")
    return _skipped_folder(folder, top) or (path if is_sample(name) else None)


_skipped_folder = cache(skipped_folder)


def above(path: str) -> Iterator[str]:
    """The folders that hold it, the nearest first."""
    while path not in (".", "..", "/"):
        yield (path := folder_of(path))


def enclosing(path: str, folders: Container[str]) -> str | None:
    """The nearest of `folders` that holds `path`, or is it."""
    return path if path in folders else next(filter(folders.__contains__, above(path)), None)


def overlap(paths: Iterable[str], others: Sequence[str]) -> list[str]:
    """What lies within both."""
    pairs = ((path, other) for path in paths for other in others)
    return [a if is_within(a, b) else b for a, b in pairs if is_within(a, b) or is_within(b, a)]


def files_matching(tree: Tree, pattern: str) -> list[str]:
    """A * stands for a part of one name."""
    near = tree.below(folder_of(f"{pattern.partition('*')[0]}x"))
    return [file for file in fnmatch.filter(near, pattern) if file.count("/") == pattern.count("/")]
