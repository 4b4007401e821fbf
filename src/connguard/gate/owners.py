"""Whose size it is, as far as the fleet tells."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from connguard.catalog.words import split
from connguard.files.tree import is_within
from connguard.formats.sizes import Size
from connguard.gate import figures
from connguard.gate.text import Text
from connguard.model import limits
from connguard.model.fleet import Client, Fleet
from connguard.model.patterns import regex
from connguard.model.values import List, Map, Value

_OWN_NAME = regex(r"""^ {0,4}"?(?:name|service|app)"?\s?[:=]\s*["']?([\w.-]+)""", re.MULTILINE)


class Owners:
    def __init__(self, fleets: Sequence[Fleet]) -> None:
        self.clients = [client for fleet in fleets for client in fleet.clients]
        self.counted = [client for client in self.clients if client.connections]

    def certain(self, size: Size, file: Text) -> list[Client]:
        """Those that are handed it, are defined around it, or are built from it."""
        if handed := self._handed.get(figures.line_of(size.source)):
            return handed
        return self.around(size, file) or (self._built_from(file.path) if file.is_application else [])

    def around(self, size: Size, file: Text) -> list[Client]:
        lines = file.lines_around(size)
        return [each for each in self._by_file.get(file.path, ()) if each.source and each.source.line in lines]

    def by_name(self, size: Size, file: Text) -> list[Client]:
        """Those that the keys name, or else the document, or else the path: the nearest name, and the longest."""
        folders = posixpath.splitext(file.path)[0].split("/")
        for text in (*reversed(size.path), *_OWN_NAME.findall(file.block_of(size))[:1], *reversed(folders)):
            spaced = _spaced(text)
            if names := [name for name in self._by_name if name in spaced]:
                return self._by_name[max(names, key=len)]
            if len(spaced) > 4 and (ending := [name for name in self._by_name if name.endswith(spaced)]):
                return [client for name in ending for client in self._by_name[name]]  # behind a release's name
        return []

    def _built_from(self, path: str) -> list[Client]:
        within = [client for client in self.clients if client.code and is_within(path, client.code)]
        deepest = max((client.code or "" for client in within), key=len, default="")
        return [client for client in within if client.code == deepest]

    @cached_property
    def _by_file(self) -> dict[str, list[Client]]:
        found = defaultdict(list)
        for client in self.clients:
            found[file_of(client)].append(client)
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[Client]]:
        found = defaultdict(list)
        for client in self.clients:
            found[_spaced(client.name)].append(client)
        found.pop(_spaced(""), None)
        return found

    @cached_property
    def _handed(self) -> dict[figures.Line, list[Client]]:
        found = defaultdict(list)
        for client in self.clients:
            lines = {line for value in client.settings for line in _lines(value, 0)}
            for line in lines.union(figures.cited(figures.of_client(client))):
                found[line].append(client)
        return found


def file_of(client: Client) -> str:
    return client.source.file if client.source else ""


def _spaced(name: str) -> str:
    return f" {' '.join(split(name))} "


def _lines(value: Value, depth: int) -> Iterator[figures.Line]:
    if isinstance(value, Map | List):
        items = value.entries().values() if isinstance(value, Map) else value.items
        for item in items if depth < limits.NESTING_DEPTH else ():
            yield from _lines(item, depth + 1)
    elif value.source:
        length = value.spelling().count("\n")
        yield from ((value.source.file, value.source.line + offset) for offset in range(length + 1))
