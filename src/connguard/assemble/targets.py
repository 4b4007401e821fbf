"""Everything in an environment that a connection can be charged to."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from connguard.assemble.databases import quotas_of, server_of, undiscovered
from connguard.assemble.declarations import Section
from connguard.assemble.inventory import Inventory
from connguard.assemble.trails import Listener, Trails
from connguard.capacity.ceilings import family_of
from connguard.config import texts
from connguard.formats.secret_names import secret_in, spellings_of
from connguard.model.containers import Endpoint
from connguard.model.facts import Database, Pooler
from connguard.model.fleet import Client, Server
from connguard.model.names import is_glob, matches, names_of
from connguard.model.values import Map, Scalar, Value

ONLY_SERVER = "database"  # its name when nothing gives one


class Targets:
    def __init__(
        self,
        inventory: Inventory,
        trails: Trails,
        layers: Sequence[Value],
        elsewhere: Collection[str],
        ceiling: int | None,
    ) -> None:
        """`elsewhere` has the names of what was discovered in any environment; `ceiling` is --max-connections."""
        self.databases: dict[str, Database] = {}
        self.poolers: dict[str, Pooler] = {}
        self.entries: dict[str, Value] = {}  # from the config, by id
        self.declared_only: list[str] = []
        self.implied: dict[str, tuple[str, ...]] = {}  # with the `match` that would declare each
        self.presumed: set[str] = set()
        self.public_hosts: dict[str, set[str]] = defaultdict(set)
        self.database_section, self.pooler_section = Section(layers, "databases"), Section(layers, "poolers")
        self._order: dict[str, int] = {}  # of the ids
        self._by_name: dict[str, list[str]] = defaultdict(list)  # ids, by themselves in lower case
        self._by_spelling: dict[str, list[str]] = defaultdict(list)  # ids, by each name that the config may use
        self._by_match: dict[str, list[str]] = defaultdict(list)  # ids, by each `match` that is no glob
        self._globs: list[tuple[str, str]] = []  # the other patterns, with their ids
        self._trails, self._elsewhere = trails, elsewhere
        self.only = self._add_only(ceiling) if ceiling else None
        discovered: list[Listener] = [*inventory.databases, *inventory.poolers]
        for listener in discovered:
            self.add(listener)
        for name, entry in self._undiscovered(self.pooler_section, elsewhere):
            self._declare_pooler(name, entry)
        for name, entry in [] if self.only else self._undiscovered(self.database_section, elsewhere):
            self.add(undiscovered(name, name, entry.source, None))
            self.declared_only.append(name)

    def add(self, listener: Listener) -> None:
        for name in names_of(listener):
            self._by_spelling[name].append(listener.id)
        if isinstance(listener, Pooler):
            self.poolers[listener.id] = listener
            self._enter(listener.id, self.pooler_section.entry_for(listener))
        elif not self.only:
            self.databases[listener.id] = listener
            self._enter(listener.id, self.database_section.entry_for(listener))

    def _enter(self, id: str, entry: Value) -> None:
        self.entries[id] = entry
        self._order.setdefault(id, len(self._order))
        self._by_name[id.lower()].append(id)
        for pattern in _patterns(entry):
            if is_glob(pattern):
                self._globs.append((pattern, id))
            else:
                self._by_match[pattern].append(id)

    def imply(self, database: Database, match: tuple[str, ...]) -> Database:
        if database.id not in self.databases:
            self.add(database)
            self.implied[database.id] = match
        return self.only or self.databases[database.id]

    def presume(self, name: str) -> Database:
        """One that a `database` setting names. It may yet be found, or it may be a typo."""
        if not (self.only or name in self._elsewhere or name in self.database_section.entries):
            self.presumed.add(name)
        return self.imply(undiscovered(name, name, None, None), ())

    def named(self, name: str) -> list[Listener]:
        """Poolers first."""
        ids = sorted(self._order.keys() & self._by_spelling.get(name, ()), key=self._order.__getitem__)
        return [each[id] for each in (self.poolers, self.databases) for id in ids if id in each]

    def meant_by(self, name: str) -> list[Listener]:
        """What a `database` setting means. Several, if nothing tells them apart."""

        def rank(each: Listener) -> tuple[bool, ...]:
            is_replica = isinstance(each, Database) and bool(each.primary)
            return isinstance(each, Database), name != each.id, name != each.name, is_replica

        found = self.named(name) or [self.presume(name)]
        best = min(map(rank, found))
        return [each for each in found if rank(each) == best]

    def matching(self, hosts: Sequence[str], secrets: Sequence[str], port: int | None = None) -> Listener | None:
        """A declared pooler or database whose `match` fits, or whose name is the host. The likeliest secret wins."""
        if secrets[1:] and (first := self.matching(hosts, secrets[:1], port)):
            return first
        names = [*hosts, *(f"{host}:{port}" for host in hosts if port)]
        names += (f"secret:{spelling}".lower() for secret in secrets for spelling in spellings_of(secret))
        ids = [id for name in names for id in self._by_match.get(name, ())]
        ids += (id for pattern, id in self._globs if matches([pattern], names))
        ids += (id for host in hosts for id in self._by_name.get(host, ()) if id in self.declared_only)
        if ids:
            id = min(ids, key=lambda id: (id not in self.poolers, self._order[id]))
            return self.poolers.get(id) or self.databases[id]
        # One that was discovered in another environment only is needed here as soon as something matches it.
        for name, entry in () if self.only else self.database_section.entries.items():
            if name not in self.database_section.used and not is_glob(name) and matches(_patterns(entry), names):
                return self.imply(undiscovered(name, name, entry.source, None), ())
        return None

    def catch_all(self) -> Database | None:
        unmatched = [
            self.databases[id]
            for id in self.declared_only
            if id in self.databases and not self.entries[id].child("match").present and not self._is_ignored(id)
        ]
        return self.only or (unmatched[0] if len(unmatched) == 1 else None)

    def candidates(self, engine: str | None, namespace: str) -> list[Database]:
        """The managed and declared primaries that speak this protocol."""
        return [
            database
            for id, database in self.databases.items()
            if ((database.managed and database.namespace in ("", namespace)) or self.entries[id].present)
            and not (database.primary or self._is_ignored(id))
            and (id not in self.implied)
            and not (engine and database.engine and family_of(engine) != family_of(database.engine))
        ]

    def servers(self, clients: Sequence[Client]) -> dict[str, Server]:
        servers = {}
        for id, database in sorted(self.databases.items()):
            server = server_of(database, self.entries[id], self.database_section)
            servers[id] = replace(
                server,
                quotas=quotas_of(self.entries[id], clients),
                primary=next((primary.id for primary in self._trails.at(database.primary)), None),
                shared_as=server.shared_as | self.public_hosts[id],
                match=self.implied.get(id, ()),
            )
        return servers

    def _declare_pooler(self, name: str, entry: Value) -> None:
        """One whose `match` leads to a discovered pooler describes that pooler."""
        for host in texts(entry.child("match")):
            found = self._trails.follow(Endpoint(host=host.lower()), "", "", ())[0].found
            if len(found) == 1 and isinstance(pooler := found[0], Pooler) and not self.entries[pooler.id].present:
                self._by_spelling[name].append(pooler.id)
                self._enter(pooler.id, entry)
                return
        self.add(Pooler(name, name, entry.source, ()))
        self.declared_only.append(name)

    def _is_ignored(self, id: str) -> bool:
        return bool(self.entries[id].child("ignore").flag())

    def _add_only(self, ceiling: int) -> Database:
        """It keeps the other settings of the config's database, if there is just one."""
        entries = self.database_section.entries
        name, entry = next(iter(entries.items())) if len(entries) == 1 else (ONLY_SERVER, Map({}))
        self.databases[name] = undiscovered(name, name, None, None)
        self._enter(name, Map({**entry.entries(), "max_connections": Scalar(ceiling)}))
        self._by_spelling[name].append(name)
        self.declared_only.append(name)
        return self.databases[name]

    @staticmethod
    def _undiscovered(section: Section, elsewhere: Collection[str]) -> list[tuple[str, Value]]:
        return [
            (name, entry)
            for name, entry in section.entries.items()
            if name not in section.used and name not in elsewhere and not is_glob(name)
        ]


def _patterns(entry: Value) -> list[str]:
    return [_plain(pattern).lower() for pattern in texts(entry.child("match"))]


def _plain(pattern: str) -> str:
    """A secret may be given by its ARN or resource name."""
    secret = secret_in(pattern.removeprefix("secret:"))
    return f"secret:{secret.name}" if secret else pattern
