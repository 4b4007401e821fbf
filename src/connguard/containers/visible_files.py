"""The files that a container can open: those mounted into it, and those of its source."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from connguard.catalog import table
from connguard.catalog.paths import is_own_file
from connguard.containers.flags import NODE_CPUS
from connguard.containers.image_files import Contents, contents_of
from connguard.files.seen import ends_with, matches
from connguard.files.tree import Tree, join
from connguard.model.errors import UnreadableError
from connguard.model.ranges import Range
from connguard.model.source import Source
from connguard.model.values import ABSENT, Scalar, Unknown, Value


class Workspace:
    def __init__(
        self,
        tree: Tree,
        folder: str | None,
        mounted: Mapping[str, Value],
        node_cpus: Range | None,
        dockerfile: str | None = None,
    ) -> None:
        self.tree, self.folder, self.dockerfile = tree, folder, dockerfile
        self.mounted, self.node_cpus = mounted, node_cpus

    @cached_property
    def _contents(self) -> Contents:
        return contents_of(self.tree, self.dockerfile, self.folder)

    @property
    def cpus(self) -> Value:
        if self.node_cpus and self.node_cpus.is_exact:
            return Scalar(self.node_cpus.low, self.node_cpus.source)
        return Unknown(NODE_CPUS, "is not declared")

    def application_named(self, words: Iterable[str]) -> str:
        """Of a project that keeps several applications under `apps`, the one with such a name. Or else all of it."""
        home = self.folder or "."
        named = [folder for word in words if self.tree.is_folder(folder := join(home, f"apps/{word}"))]
        return named[0] if len(named) == 1 and any(map(self.own, table("projects")["monorepo_files"])) else home

    def mounted_at(self, path: str) -> Value:
        ending = "/" + posixpath.normpath(path).lstrip("/")
        return next((content for place, content in self.mounted.items() if place.endswith(ending)), ABSENT)

    def own(self, name: str) -> str | None:
        """The path in the tree of a file at a fixed place in the source."""
        return None if self.folder is None else self._contents.standing_for(self.tree, self.folder, name)

    def locate(self, path: str) -> str | None:
        """The source file that a path in the image was copied from: the only one with the longest common ending."""
        parts = [part for part in posixpath.normpath(path).split("/") if part]
        endings = ["/".join(parts[start:]) for start in range(max(0, len(parts) - 10), len(parts))]
        if self.folder is None or not endings:
            return None
        if path.startswith("/") and (placed := self._contents.at(path)):
            return placed
        if direct := next(filter(None, map(self.own, endings)), None):
            return direct
        alike = self._in_source(self.tree.where(self.folder, ends_with, f"/{parts[-1]}"))
        for ending in endings:
            if found := [file for file in alike if file.endswith(f"/{ending}")]:
                return found[0] if len(found) == 1 else None
        return None

    def matching(self, pattern: str) -> list[str]:
        """Those that the Dockerfile puts in such a place, or else any in the source with such a path."""
        if placed := [path for place, path in self._contents.files.items() if re.search(pattern, place)]:
            return list(dict.fromkeys(placed))
        return [] if self.folder is None else self._in_source(self.tree.where(self.folder, matches, pattern))

    def _in_source(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if is_own_file(path.removeprefix(f"{self.folder}/"))]

    def text(self, path: str | None) -> Value:
        """A file of the tree."""
        try:
            return Scalar(self.tree.read(path), Source(path)) if path else ABSENT
        except UnreadableError as error:
            return Unknown(path or "", f"could not be read: {error.cause}", error.source)
