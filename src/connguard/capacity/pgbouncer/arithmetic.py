"""PgBouncer's arithmetic, for every operator, image and provider that runs it.

It keeps one pool for each pair of a database entry and a user, and may cap the sum for an entry and for a user.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field, replace
from functools import partial

from connguard.capacity.pgbouncer.pairs import (
    ANY,
    BY_PAIRS,
    UNNAMED,
    Entry,
    Pair,
    known_mode,
    merged,
    merged_users,
    pairs_of,
)
from connguard.capacity.server_settings import Unseen, either, for_any
from connguard.catalog import table
from connguard.model import ranges
from connguard.model.facts import Login, Pooler, Route
from connguard.model.pooling import Traits
from connguard.model.ranges import INFINITE, ZERO, Range, Role
from connguard.model.records import record
from connguard.model.source import Source
from connguard.model.values import ABSENT, Value


@record
class PgBouncer:
    settings: Value
    entries: Sequence[Entry]
    users: Value = ABSENT  # each user's own settings
    product: str = "PgBouncer"
    defaults: Mapping[str, int | str] = field(default_factory=dict)  # where they differ from PgBouncer's own
    labels: Mapping[str, str] = field(default_factory=dict)  # settings that a person knows by another name
    version: tuple[int, ...] = ()

    def pooler(self, pooler_id: str, name: str, source: Source | None) -> Pooler:
        by_server: dict[object, list[Entry]] = defaultdict(list)
        for entry in self.entries:
            by_server[entry.endpoint.host, entry.endpoint.port, entry.endpoint.addresses].append(entry)
        routes = tuple(
            Route(
                entries[0].endpoint,
                tuple(entry.name for entry in entries),
                partial(self._cap, entries),
                kept=partial(self._kept, entries) if any(map(self._minimum, entries)) else None,
            )
            for entries in by_server.values()
        )
        port = self.settings.child("listen_port")
        number = port.integer() if port.present else int(self._default("listen_port"))
        return Pooler(
            pooler_id,
            name,
            source,
            routes,
            self._client_limit(),
            mode=self._mode(),
            ports=(number,) if number else (),
            wait_seconds=self._limit("query_wait_timeout"),
            traits=self._traits(),
        )

    def _traits(self) -> Traits:
        facts, written = table("poolers")["pgbouncer_sessions"], self.settings.child("max_prepared_statements")
        tracks = None
        if self.version and self.version < tuple(facts["tracks_prepared_from"]):
            tracks = False
        elif (number := written.integer()) is not None:
            tracks = number > 0
        elif self.version and not written.present:
            tracks = self.version >= tuple(facts["tracks_by_default_from"])
        kept = {name: value.spelling() for name, value in self.settings.entries().items() if name in facts["settings"]}
        return Traits("pgbouncer", self.version, tracks, modes=self._modes(), settings=kept)

    def _default(self, name: str) -> int | str:
        return self.defaults.get(name) or table("poolers")["pgbouncer"][name]

    def _count(self, name: str, value: Value) -> Range:
        label = self.labels.get(name, name)
        if value.present:
            return value.count(label).from_zero() if name == "reserve_pool_size" else value.count(label)
        return ranges.default(int(self._default(name)), label, self.product, value.source)

    def _limit(self, name: str, value: Value = ABSENT) -> Range:
        """A setting for which 0 means no limit."""

        def of_one(option: Value) -> Range:
            figure = self._count(name, option)
            return replace(figure, low=INFINITE, high=INFINITE) if figure.high == 0 else figure

        return for_any(value.otherwise(self.settings.child(name)), of_one)

    def _cap_of(self, name: str, own: Value) -> Range:
        """An entry's or a user's own cap, or with none or 0 the global one."""
        value = own.child(name)
        return self._limit(name, ABSENT if value.integer() == 0 else value)

    def _caps(self, name: str, own: Value) -> list[Range]:
        return [] if (cap := self._cap_of(name, own)).is_unlimited else [cap]

    def _mode(self) -> str:
        modes = {*map(self._mode_for, self.entries), *self._users_modes()}
        return modes.pop() if len(modes) == 1 else ""

    def _modes(self) -> dict[str, str]:
        """A user's own mode beats that of the entry."""
        own = {entry.name: self._mode_for(entry) for entry in self.entries}
        return {name: mode if self._users_modes() <= {mode} else "" for name, mode in own.items()}

    def _mode_for(self, entry: Entry) -> str:
        written = entry.settings.child("pool_mode").otherwise(self.settings.child("pool_mode"))
        return known_mode(written.spelling() if written.present else str(self._default("pool_mode")))

    def _users_modes(self) -> set[str]:
        modes = (user.child("pool_mode") for user in self.users.entries().values())
        return {known_mode(mode.spelling()) for mode in modes if mode.present}

    def _client_limit(self) -> Range:
        """Limits for an entry or a user bind only those clients, so they are exact only for a lone entry."""
        overall = self._count("max_client_conn", self.settings.child("max_client_conn"))
        by_entry = [cap for entry in self.entries for cap in self._caps("max_db_client_connections", entry.settings)]
        users = (ABSENT, *self.users.entries().values())
        by_user = [cap for user in users for cap in self._caps("max_user_client_connections", user)]
        if len(self.entries) == 1 and self.entries[0].name != ANY:
            overall, by_entry = ranges.smallest([*by_entry, overall]), []
        return either([overall, ranges.smallest([*by_entry, *by_user, overall])])

    def _cap(self, entries: Sequence[Entry], logins: Sequence[Login]) -> Range:
        return self._over_pairs(entries, logins, self._pool, with_lookups=True)

    def _kept(self, entries: Sequence[Entry], logins: Sequence[Login]) -> Range:
        """A pool fills to its minimum once it has a client, or at once if its entry names the user."""

        def minimum(pair: Pair[Entry]) -> Range:
            written = self._minimum(pair.entry)
            return ranges.smallest((self._pool(pair), written)) if written else ZERO

        forced = [
            Login(each.name, None) for each in entries if each.name != ANY and each.settings.child("user").present
        ]
        return self._over_pairs(entries, [*logins, *forced], minimum, with_lookups=False).named("kept open")

    def _minimum(self, entry: Entry) -> Range | None:
        """Only one that is in sight: unread settings leave the cap in doubt already."""
        values = (each.child("min_pool_size") for each in (entry.settings, self.settings))
        value = next((each for each in values if each.present and not isinstance(each, Unseen)), ABSENT)
        figure = self._count("min_pool_size", value).from_zero()
        return figure if figure.high else None

    def _over_pairs(
        self,
        entries: Sequence[Entry],
        logins: Sequence[Login],
        size_of: Callable[[Pair[Entry]], Range],
        with_lookups: bool,
    ) -> Range:
        bound = partial(self._bound, size_of)
        logins = logins or [Login(None if entry.name == ANY else entry.name, None) for entry in entries]
        options = [pairs_of(login, entries) for login in logins]
        most = list(dict.fromkeys(pair for pairs in options for pair in pairs))
        most += [pair for pair in dict.fromkeys(self._lookups(most)) if with_lookups and pair not in most]
        fewest = merged([pairs[0] for pairs in options if len(pairs) == 1])
        bounds = [bound(fewest)] if fewest else [bound([pair]) for pair in options[0]]
        if len(users := merged_users(fewest)) < len(fewest) and self._user_cap(UNNAMED):
            bounds.append(bound(users))
        upper = bound(most)
        if all(each.ends == upper.ends for each in bounds):
            return upper
        return ranges.one_of([*bounds, upper], BY_PAIRS)

    def _lookups(self, pairs: Sequence[Pair[Entry]]) -> Iterable[Pair[Entry]]:
        """`auth_user` has a pool of its own, which fills only while many clients log in at once."""
        for entry, database, _ in pairs:
            name = entry.settings.child("auth_user").otherwise(self.settings.child("auth_user"))
            if name.spelling() and name is not self.settings.rest() and not entry.settings.child("user").present:
                yield Pair(entry, database, name.text() or f"{UNNAMED}auth_user")

    def _bound(self, size_of: Callable[[Pair[Entry]], Range], pairs: Sequence[Pair[Entry]]) -> Range:
        by_entry: dict[tuple[Entry, str], list[Range]] = defaultdict(list)
        by_user: dict[str, list[Range]] = defaultdict(list)
        for pair in pairs:
            pool = size_of(pair)
            by_entry[pair.entry, pair.database].append(pool)
            by_user[pair.user].append(pool)
        entry_sums = (
            ranges.smallest([ranges.total(pools), *self._caps("max_db_connections", entry.settings)])
            for (entry, _), pools in by_entry.items()
        )
        user_caps = {user: self._user_cap(user) for user in by_user}
        bounds = [ranges.total(entry_sums, "cap")]
        if any(user_caps.values()):
            sums = (ranges.smallest([ranges.total(pools), *user_caps[user]]) for user, pools in by_user.items())
            bounds.append(ranges.total(sums, "cap"))
        return ranges.smallest(bounds, "cap")

    def _settings_for(self, user: str) -> list[Value]:
        """A user whose name could not be read may be any of those with settings of their own."""
        return [self.users.child(user), *(self.users.entries().values() if user.startswith(UNNAMED) else ())]

    def _user_cap(self, user: str) -> list[Range]:
        caps = [self._cap_of("max_user_connections", own) for own in self._settings_for(user)]
        return [] if all(cap.is_unlimited for cap in caps) else [either(caps)]

    def _pool(self, pair: Pair[Entry]) -> Range:
        """Beyond its minimum, a pool opens a connection only for a client that waits."""
        pools = [self._pool_of(user, pair.entry.settings) for user in self._settings_for(pair.user)]
        size = ranges.one_of({pool.ends: pool for pool in reversed(pools)}.values())
        clients = self._count("max_client_conn", self.settings.child("max_client_conn")).playing(Role.GIVEN)
        if minimum := self._minimum(pair.entry):
            clients = ranges.largest((minimum, clients))
        return ranges.smallest((size, clients)) if clients.high < size.high else size

    def _pool_of(self, user: Value, entry: Value) -> Range:
        own = user.child("pool_size").otherwise(entry.child("pool_size"))
        size = self._limit("default_pool_size", own)
        reserve = user.child("reserve_pool_size").otherwise(entry.child("reserve_pool_size"))
        reserve = reserve.otherwise(entry.child("reserve_pool")).otherwise(self.settings.child("reserve_pool_size"))
        is_off = not reserve.present or self.settings.child("reserve_pool_timeout").integer() == 0
        extra = ZERO if is_off else self._count("reserve_pool_size", reserve).playing(Role.OVERFLOW)
        return (size.named("pool_size") if own.present else size) + extra
