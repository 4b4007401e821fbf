"""One state of one changed file: what kind of file it is, and the text around each of its sizes."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cached_property

from connguard.catalog.sizes import Sort
from connguard.files.tree import Tree, folder_of
from connguard.formats.sizes import Size, Sizes, sizes_in
from connguard.gate.signs import shows
from connguard.model import limits
from connguard.model.errors import UnreadableError, UsageError


def text_of(tree: Tree, path: str) -> str:
    """Empty for a file that is missing, binary or too long."""
    try:
        text = tree.read(path) if tree.is_file(path) else ""
    except (UnreadableError, UsageError):  # the latter: a partial clone lacks it
        return ""
    return text if len(text) <= limits.SOURCE_LENGTH else ""


class Text:
    def __init__(self, tree: Tree, path: str, text: str, referred_to: Mapping[str, Sort]) -> None:
        self.tree, self.path, self.text, self._referred_to = tree, path, text, referred_to
        self._rows = text.split("\n")
        self._passages: dict[range, str] = {}

    @cached_property
    def all_sizes(self) -> Sizes:
        return sizes_in(self.text, self.path, self._referred_to)

    @cached_property
    def is_application(self) -> bool:
        """Source code, other than a program that describes infrastructure."""
        if not (shows("source", self.path) or shows("shebang", self.text)) or shows("infrastructure", self.text):
            return False
        folder = folder_of(self.path)
        while folder not in (".", ".."):
            if any(shows("infrastructure_projects", name) for name in self.tree.folders.get(folder, ())):
                return False
            folder = folder_of(folder)
        return not shows("infrastructure_folders", self.path)

    @property
    def names_sql(self) -> bool:
        return shows("sql", self.path, self.text)

    def row_of(self, size: Size) -> str:
        return self._rows[min(size.source.line, len(self._rows)) - 1]

    def command_of(self, size: Size) -> str:
        """Its line, after those that a backslash continues."""
        start = end = min(size.source.line, len(self._rows))
        while start > 1 and self._rows[start - 2].rstrip().endswith("\\"):
            start -= 1
        return " ".join(self._rows[start - 1 : end])

    def job_of(self, size: Size) -> str:
        """In a pipeline. All of it, for what is set at its top."""
        section = self._passage(self._between(self._ends_by_indent[0], size))
        if section.startswith(("env:", "variables:", "on:")) or not self.path.endswith((".yml", ".yaml")):
            return self.text
        return self._passage(self._between(self._ends_by_indent[2], size)) if section.startswith("jobs:") else section

    def block_of(self, size: Size) -> str:
        return self._passage(self.lines_around(size))

    def lines_around(self, size: Size) -> range:
        """The YAML document or the top-level block, or else the whole file."""
        return self._between(self._block_ends, size)

    @cached_property
    def _block_ends(self) -> list[int]:
        end = "}" if self.path.endswith((".tf", ".tofu")) else "---"
        return [number for number, row in enumerate(self._rows, 1) if row.rstrip() == end]

    @cached_property
    def _ends_by_indent(self) -> dict[int, list[int]]:
        """The lines before each key that is indented by no more than that."""
        rows = list(enumerate(self._rows))
        return {most: [at for at, row in rows if re.match(rf" {{0,{most}}}\w", row)] for most in (0, 2)}

    def _between(self, ends: Sequence[int], size: Size) -> range:
        line = min(size.source.line, len(self._rows))  # a cap that is gone has its line in the earlier, longer text
        at = bisect_left(ends, line)
        return range((ends[at - 1] if at else 0) + 1, (ends[at] if at < len(ends) else len(self._rows)) + 1)

    def _passage(self, lines: range) -> str:
        if lines not in self._passages:
            self._passages[lines] = "\n".join(self._rows[lines.start - 1 : lines.stop - 1])
        return self._passages[lines]
