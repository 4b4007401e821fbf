"""Finding things by address."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Generic, TypeVar

from connguard.model.address import Address
from connguard.model.facts import Template, Workload

T = TypeVar("T")
_Thing = TypeVar("_Thing", Workload, Template)


class Index(Generic[T]):
    def __init__(self) -> None:
        self._entries: dict[tuple[str, str], list[tuple[Address, T]]] = defaultdict(list)

    @staticmethod
    def of(things: Iterable[_Thing]) -> "Index[_Thing]":
        """Each under its own addresses."""
        index: Index[_Thing] = Index()
        for thing in things:
            index.add(thing.addresses, thing)
        return index

    def add(self, addresses: Iterable[Address], item: T) -> None:
        for address in addresses:
            self._entries[address.kind, address.name].append((address, item))

    def entries(self, wanted: Address) -> list[tuple[Address, T]]:
        """The best matches: an equal scope beats one that is not said, and so does an equal key."""
        named = self._entries.get((wanted.kind, wanted.name))
        if not named:
            return []
        keyed = [entry for entry in named if not entry[0].key or _starts_with(wanted.key, entry[0].key)]
        scoped = [entry for entry in keyed if same_scope(entry[0].scope, wanted.scope)]
        scoped = scoped or [entry for entry in keyed if not (entry[0].scope and wanted.scope)]
        return [entry for entry in scoped if entry[0].key] or scoped

    def addresses(self, kind: str) -> list[Address]:
        return [address for (own, _), entries in self._entries.items() if own == kind for address, _ in entries]

    def find(self, wanted: Address) -> list[T]:
        return list({id(item): item for _, item in self.entries(wanted)}.values())

    def first(self, alternatives: Iterable[Address]) -> list[T]:
        return next(filter(None, map(self.find, alternatives)), [])


def same_scope(one: str, other: str) -> bool:
    return (one or "default") == (other or "default")


def _starts_with(path: str, head: str) -> bool:
    return path == head or path.startswith(f"{head}.")
