"""A `workloads` entry applied to what the files say about that workload."""

from collections.abc import Sequence
from dataclasses import replace

from connguard.assemble.connections import Opener, pool_total
from connguard.assemble.declarations import Section
from connguard.assemble.linking import Caller, Linker
from connguard.assemble.trails import Listener
from connguard.config import Config, listed, texts
from connguard.model import ranges
from connguard.model.containers import Pool, Runtime
from connguard.model.errors import UnreadableError
from connguard.model.facts import Database, Pooler
from connguard.model.findings import gap
from connguard.model.fleet import Link
from connguard.model.names import Named, names_of
from connguard.model.ranges import ZERO, Range
from connguard.model.records import record
from connguard.model.rules import Rule
from connguard.model.values import List, Map, Value

_POINTER_KEYS = {"env", "file"}


@record
class Amendment:
    workload: Named
    entry: Value
    runtimes: Sequence[Runtime]
    section: Section
    config: Config
    only_serves: bool = False  # it runs nothing but a database or pooler, which a glob may well catch

    @property
    def makes_a_client(self) -> bool:
        return not self.only_serves and (self.entry.child("pool").present or self.entry.child("database").present)

    @property
    def rules_it_out(self) -> bool:
        return texts(self.entry.child("database")) == ["none"]

    def figure(self, key: str, found: Range) -> Range:
        written = self.entry.child(key)
        return self._checked(key, self._read(written, key), found) if written.present else found

    def link(self, pools: Sequence[Pool], linker: Linker, caller: Caller) -> list[tuple[Pool, Link]]:
        names = texts(self.entry.child("database")) or list(self._pools_by_database())
        if not names:
            return [(pool, linker.link(pool.endpoint, caller)) for pool in pools]
        ends = [(pool, linker.destination(pool.endpoint, caller)) for pool in pools]
        reached = {name for _, end in ends if end for name in names if _may_reach(end, linker.targets.named(name))}
        free = [pool for pool, end in ends if not end]
        # A connection that the files lead elsewhere stays there, unless that leaves the declaration nothing to mean.
        if len(names) == 1 and not (free or reached):
            return [(pool, linker.to_names(names, pool.endpoint)) for pool in pools]
        linked = [(pool, linker.link(pool.endpoint, caller)) for pool, end in ends if end]
        if len(names) > 1:
            missing = [name for name in names if name not in reached]
            linked += (
                (pool := _pool_for(name, free or pools), linker.to_names([name], pool.endpoint)) for name in missing
            )
            spare = 0 if self.entry.child("pool").present else len(free) - len(missing)
            free = [_pool_for("", free)] * spare if spare > 0 else []
        return linked + [(pool, linker.to_names(names, pool.endpoint)) for pool in free]

    def resize(self, openers: list[Opener], linker: Linker) -> list[Opener]:
        has_open_pool = any(not pool.size.is_exact for opener in openers for pool, _ in opener.pools)
        return [
            Opener(
                opener.stage,
                replace(
                    opener.usage,
                    processes=self.figure("processes", opener.usage.processes),
                    extra=self.entry.child("extra").count("extra", opener.usage.extra),
                ),
                self._sized(opener.pools, linker, has_open_pool),
            )
            for opener in openers
        ]

    def _pools_by_database(self) -> dict[str, Value]:
        entries = self.entry.child("pool").entries()
        return {} if _POINTER_KEYS & entries.keys() else dict(entries)

    def _sized(self, pools: list[tuple[Pool, Link]], linker: Linker, has_open_pool: bool) -> list[tuple[Pool, Link]]:
        sized: list[tuple[Pool, Link]] = []
        for link in dict.fromkeys(link for _, link in pools):
            found = [pool for pool, each in pools if each == link]
            written = self._written_for(link, linker)
            if isinstance(written, List):
                sizes = [self._read(each, "pool") for each in listed(written)]
                self._checked("pool", ranges.total(sizes).named("pool"), pool_total(found))
                found = [replace(found[0], size=size, overflow=ZERO) for size in sizes]
            elif written.present:
                size = self._read(written, "pool")
                found = [
                    pool  # the declaration is there for the pools that could not be read
                    if has_open_pool and pool.size.is_exact and pool_total([pool]).low > size.high
                    else replace(pool, size=self._checked("pool", size, pool_total([pool])), overflow=ZERO)
                    for pool in _by_connection(found)
                ]
            sized += ((pool, link) for pool in found)
        return sized

    def _written_for(self, link: Link, linker: Linker) -> Value:
        by_database = self._pools_by_database()
        if not by_database:
            return self.entry.child("pool")
        target = linker.targets.poolers.get(link.targets[0]) or linker.targets.databases[link.targets[0]]
        return next((by_database[name] for name in names_of(target) if name in by_database), Value())

    def _read(self, written: Value, key: str) -> Range:
        if written.text() == "unlimited":
            return ranges.written(ranges.INFINITE, key, written.source)
        if not isinstance(written, Map):
            return written.count(key)
        from connguard.clients.settings.pointers import follow

        try:
            return follow(written, key, self.runtimes, self.config)
        except UnreadableError as error:
            message = f"{self.workload.name}: the pointer for {key} no longer matches: {error.cause}. Correct it."
            self.section.findings.append(gap(Rule.BROKEN_POINTER, f"{self.workload.id}/{key}", message, written.source))
            return ranges.unknown(key, "its pointer no longer matches", written.source)

    def _checked(self, key: str, declared: Range, found: Range) -> Range:
        return self.section.settle(self.workload, self.entry, declared, found, key)


def _by_connection(pools: Sequence[Pool]) -> list[Pool]:
    """A declared pool is all that a process opens by one URL, from however many places in its source."""
    kin: dict[object, list[Pool]] = {}
    for pool in pools:
        kin.setdefault(pool.endpoint.label or id(pool), []).append(pool)
    if len({id(pool) for pool in pools}) < len(pools):  # copies that stand for further databases
        return list(pools)
    return [replace(same[0], size=pool_total(same), overflow=ZERO) if same[1:] else same[0] for same in kin.values()]


def _may_reach(end: Listener, named: Sequence[Listener]) -> bool:
    """To name the database is not to deny the pooler in front of it."""
    is_in_front = isinstance(end, Pooler) and not end.passes_through
    return end in named or (is_in_front and any(isinstance(each, Database) for each in named))


def _pool_for(database: str, pools: Sequence[Pool]) -> Pool:
    """The one whose variable is named after the database, or else any of them."""
    pools = [pool for pool in pools if database.upper() in pool.endpoint.label.upper().split("_")] or pools
    if len({pool_total([pool]).ends for pool in pools}) == 1:
        return pools[0]
    return replace(pools[0], size=ranges.one_of([pool_total([pool]) for pool in pools]), overflow=ZERO)
