"""Sizes that do no harm when raised, because another figure caps or replaces them."""

from collections.abc import Sequence, Set
from functools import cached_property

from connguard.catalog.sizes import Sort
from connguard.files.tree import folder_of, is_within, join
from connguard.formats.sizes import Size, sizes_in
from connguard.gate import Side, figures
from connguard.gate.owners import Owners, file_of
from connguard.gate.raises import amount
from connguard.gate.relevance import COUNTS
from connguard.gate.signs import shows
from connguard.gate.text import Text
from connguard.model.fleet import Client
from connguard.model.rules import Rule

_NEARBY = 8  # lines between a minimum and its own maximum


class Caps:
    def __init__(self, side: Side, owners: Owners, cited: figures.Cited, declared: Set[tuple[str, str]]) -> None:
        """`declared` holds the id and the key of each declaration."""
        self._side, self._owners, self._cited, self._declared = side, owners, cited, declared

    def is_read(self, client: Client, sort: Sort) -> bool:
        """Its figures of that sort come from the files, and have a bound."""
        if sort & (COUNTS | Sort.SWITCH):
            return not client.instances.is_open and (client.id, "instances") not in self._declared
        is_declared = not self._declared.isdisjoint({(client.id, "pool"), (client.id, "processes")})
        return not is_declared and all(not each.per_instance.is_open for each in client.connections)

    def is_bounded(self, size: Size, file: Text, owners: Sequence[Client]) -> bool:
        """Something else caps what it can open."""
        counted = [client for client in owners if client.connections]
        if Sort.THREADS in size.sort and counted and all(self.is_read(client, size.sort) for client in counted):
            line = figures.line_of(size.source)
            is_known = line in figures.cited(c.threads for each in counted for c in each.connections if c.threads)
            return size.sort is Sort.THREADS or is_known or all(client.code for client in counted)
        if size.sort not in (Sort.MINIMUM, Sort.INSTANCES):
            return False
        maxima = [each for each in file.all_sizes.found if each.sort is Sort.MAXIMUM and amount(each) >= amount(size)]
        nearby = (each for each in maxima if abs(each.source.line - size.source.line) <= _NEARBY)
        if any(each.path[:-1] == size.path[:-1] for each in nearby):
            return True
        fits = [client.instances.low >= amount(size) for client in counted or self._owners.counted]
        return size.sort is Sort.MINIMUM and (all(fits) if counted else any(fits))

    def is_overridden(self, size: Size, file: Text, owners: Sequence[Client]) -> bool:
        """A default that a reader has read, and that something else replaces."""
        folder = folder_of(file.path)
        is_values = file.path.endswith("/values.yaml") and file.tree.is_file(join(folder, "Chart.yaml"))
        is_manifest = size.path[0] == "spec" and shows("manifests", file.block_of(size))
        if not (is_values or is_manifest or size.is_fallback) or folder in self._unrendered:
            return False
        own = [figures.cited(figures.of_client(each)) for each in owners if each.connections and size.is_fallback]
        if not is_manifest and all(size.key in self._keys_of(size, cited) for cited in own or [self._cited]):
            return True
        if not size.sort & (COUNTS | Sort.SWITCH) or not (is_values or is_manifest or file.path.endswith(".tf")):
            return False
        near = [client for client in self._owners.clients if is_within(file_of(client), folder)]
        near = self._owners.around(size, file) if is_manifest else near
        return bool(near) and all(self.is_read(client, size.sort) for client in near if client.connections)

    @cached_property
    def _unrendered(self) -> set[str]:
        failures = (each for each in self._side.result.findings if each.rule is Rule.RENDER_FAILED)
        return {folder_of(each.source.file) for each in failures if each.source}

    def _keys_of(self, size: Size, cited: figures.Cited) -> set[str]:
        """The keys of the cited numbers that could replace this one. One that is only a hint replaces nothing."""
        lines = {line for line, leaves in cited.items() if not all(leaf.is_open for leaf in leaves)}
        tree, keys = self._side.tree, set()
        for path in {path for path, _ in lines} - {size.source.file}:
            found = tree.parsed_or(path, sizes_in, None)
            used = [each for each in (found.found if found else ()) if figures.line_of(each.source) in lines]
            keys |= {each.key for each in used if each.path == size.path or (size.is_fallback and not each.is_fallback)}
        return keys
