"""The listed files of a tree, by their paths alone."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from connguard import cache
from connguard.files.seen import Question, function_named

UNLISTED = ".connguard-unlisted"  # stands for the files of a folder that could not be listed


class Names:
    def __init__(self, files: Iterable[str]) -> None:
        self.files = sorted(files)
        self._picked: dict[tuple[str | None, Question], Sequence[str]] = {}

    @cached_property
    def listed(self) -> frozenset[str]:
        return frozenset(self.files)

    @cached_property
    def digest(self) -> bytes:
        return cache.key_of(("\0".join(self.files),))

    @cached_property
    def folders(self) -> Mapping[str, Sequence[str]]:
        return by_folder(self.files)

    def has(self, path: str) -> bool:
        return path in self.listed

    def has_folder(self, folder: str) -> bool:
        at = bisect_left(self.files, f"{folder}/")
        return bool(self.below(folder)) if folder == "." else "".join(self.files[at : at + 1]).startswith(f"{folder}/")

    def directly_in(self, folder: str) -> Sequence[str]:
        return self.folders.get(folder, ())

    def below(self, folder: str | None) -> Sequence[str]:
        """None stands for all the repositories, and "." for the first."""
        if folder is None:
            return self.files
        start, end = self._span(".." if folder == "." else folder)
        if folder != ".":
            return self.files[start:end]
        return self.files[:start] + self.files[end:] if start < end else self.files

    def _span(self, folder: str) -> tuple[int, int]:
        return bisect_left(self.files, f"{folder}/"), bisect_left(self.files, f"{folder}0")

    def where(self, folder: str | None, asked: Question) -> Sequence[str]:
        if (folder, asked) not in self._picked:
            holds, arguments = function_named(asked[0]), asked[1]
            self._picked[folder, asked] = [path for path in self.below(folder) if holds(path, *arguments)]
        return self._picked[folder, asked]


def by_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    folders: dict[str, list[str]] = {}
    for path in paths:
        folder, _, name = path.rpartition("/")
        folders.setdefault(folder or ".", []).append(name)
    return folders
