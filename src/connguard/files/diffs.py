"""Which lines differ from a commit."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import field
from pathlib import Path
from typing import NamedTuple

from connguard.files import git
from connguard.files.tree import Tree, is_within
from connguard.model.errors import UnreadableError, UsageError
from connguard.model.patterns import regex
from connguard.model.records import record
from connguard.model.source import Source

_HUNK = regex(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Hunk(NamedTuple):
    """The lines that were replaced and those that replace them. An empty range starts at the line after the edit."""

    old: range
    new: range


@record
class Diff:
    """From `commit` to the working tree, or to the index. A file is compared when it is first asked about."""

    repository: Path
    commit: str
    staged: bool = False
    _hunks: dict[str, list[Hunk]] = field(default_factory=dict)

    def hunks(self, path: str) -> list[Hunk]:
        if path not in self._hunks and is_within(path, "."):
            options = ["--patch", "--unified=0", "--no-ext-diff", "--no-textconv", *(["--cached"] * self.staged)]
            patch = git.run(self.repository, "diff-index", *options, self.commit, "--", f":(literal){path}")
            self._hunks[path] = [Hunk(_lines(*ends[:2]), _lines(*ends[2:])) for ends in _HUNK.findall(patch)]
        return self._hunks.get(path, [])

    def has_changed(self, source: Source) -> bool:
        return any(source.line in hunk.new for hunk in self.hunks(source.file))

    def on_changed_line(self, source: Source) -> Source:
        """The line itself if it changed, else the next that did: a block is cited by its first line."""
        for _, lines in self.hunks(source.file):
            if lines.stop > source.line:
                line = max(source.line, lines.start if lines else lines.start - 1)
                return source if line == source.line else source._replace(line=line, column=1)
        return source

    def in_commit(self, source: Source) -> Source:
        """Where a line stands in the commit."""
        line = source.line
        for old, new in self.hunks(source.file):
            if source.line in new:
                line = max(1, min(old.start + source.line - new.start, old.stop - 1))
            elif new.stop <= source.line:
                line = source.line + old.stop - new.stop
        return source._replace(line=line)


def moved_files(before: Tree, after: Tree, changed: Sequence[str]) -> dict[str, str]:
    """The new path of each file that is gone, where one that came has its content, or alone has its name."""
    gone = [path for path in changed if before.is_file(path) and not after.is_file(path)]
    come = [path for path in changed if after.is_file(path) and not before.is_file(path)] if gone else []
    by_content = {_content(after, path): path for path in come}
    by_name = defaultdict(list)
    for path in come:
        by_name[posixpath.basename(path)].append(path)
    only = {name: paths[0] for name, paths in by_name.items() if len(paths) == 1}
    heirs = ((path, only.get(posixpath.basename(path)) or by_content.get(_content(before, path))) for path in gone)
    return {path: heir for path, heir in heirs if heir} if come else {}


def _content(tree: Tree, path: str) -> object:
    try:
        return hash(tree.read_bytes(path))
    except (UnreadableError, UsageError):  # the latter: a partial clone lacks it
        return path


def _lines(start: bytes, count: bytes) -> range:
    first, length = int(start), int(count or 1)
    return range(first, first + length) if length else range(first + 1, first + 1)
