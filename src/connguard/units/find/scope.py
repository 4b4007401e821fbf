"""The files that a scan looks at."""

import posixpath
from collections.abc import Callable, Iterable, Sequence

from connguard.catalog.paths import is_sample, skipped_folder
from connguard.config import Config, texts
from connguard.files import globs
from connguard.files.tree import Tree, by_folder, folder_of, is_within
from connguard.model.errors import UsageError
from connguard.model.values import Value


class Scope:
    """What lies below the named paths, less what is excluded, and less examples, test data and vendored code."""

    def __init__(self, tree: Tree, named: Sequence[str], excludes: Callable[[str], bool]) -> None:
        self.tree, self.named, self.excludes = tree, frozenset(named), excludes
        self.skipped: dict[str, list[str]] = {}
        files = {path for top in named for path in self._below(top) if not excludes(path)}
        self.files = sorted(files)
        self.folders = by_folder(self.files)

    def holds(self, path: str) -> bool:
        return path.rpartition("/")[2] in self.folders.get(folder_of(path), ())

    def _below(self, top: str) -> Iterable[str]:
        if self.tree.is_file(top):
            yield top
        verdicts: dict[str, str | None] = {}
        for path in self.tree.below(top):
            folder, _, name = path.rpartition("/")
            if folder not in verdicts:
                verdicts[folder] = skipped_folder(folder, top)
            if skipped := verdicts[folder] or (path if is_sample(name) else None):
                self.skipped.setdefault(skipped, []).append(path)
            else:
                yield path


def exclusion(config: Config, *settings: Value) -> Callable[[str], bool]:
    """Whether `exclude` leaves a path out."""
    patterns = [pattern for setting in settings for pattern in texts(setting.child("exclude"))]
    if not patterns:
        return lambda path: False
    try:
        fits = globs.matcher(pattern.removeprefix("./") for pattern in patterns)
    except ValueError:
        source = settings[-1].child("exclude").source
        raise UsageError("exclude holds a pattern that .gitignore would not accept. Correct it.", source) from None
    home = config.folder

    def excludes(path: str) -> bool:
        relative = path if home == "." else posixpath.relpath(path, home)
        return fits(relative if config.tree.is_file(path) else f"{relative}/")

    return excludes


def enclosing(path: str, folders: Iterable[str]) -> str | None:
    """The nearest of `folders` that holds `path`, or is it."""
    while path not in folders:
        if path in (".", "..", "/"):
            return None
        path = folder_of(path)
    return path


def overlap(paths: Iterable[str], others: Sequence[str]) -> list[str]:
    """What lies within both."""
    pairs = ((path, other) for path in paths for other in others)
    return [a if is_within(a, b) else b for a, b in pairs if is_within(a, b) or is_within(b, a)]
