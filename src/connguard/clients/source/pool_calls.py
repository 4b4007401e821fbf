"""The calls in catalog/source, as hooks that note each pool that the source opens."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce

from connguard import catalog
from connguard.catalog import Row
from connguard.clients.source.following import TowardPools
from connguard.clients.source.plan import Plan
from connguard.clients.source.singletons import is_fixed
from connguard.code.builtins import or_else
from connguard.code.imports import Imports
from connguard.code.languages.syntax import Function
from connguard.code.objects import Closure
from connguard.code.operators import is_set_variable
from connguard.code.policy import Hook
from connguard.code.state import Scope
from connguard.code.values import (
    Call,
    External,
    Handle,
    Slots,
    Turn,
    clock,
    field,
    force,
    identity,
    lift,
    unfollowed,
)
from connguard.model.ranges import Range
from connguard.model.records import record
from connguard.model.values import Map, Unknown, Value, alternatives


@record
class Site:
    pattern: Row
    call: Call
    options: Value
    handle: Handle  # its "size" and "url", which later calls may change
    opened_at: int
    stack: tuple[tuple[Function, int], ...] = ()
    strand: int = 0
    closed_at: int | None = None  # only if it surely is, by the code that opened it
    variable: str = ""  # of a module, that it is first put in
    is_stored: bool = False  # in a field or a map
    is_handed_on: bool = False  # to a library, or to a variable outside its function
    is_queried: bool = False  # by the function that opened it
    is_single_use: bool = False
    is_keyed: bool = False  # one is kept for each tenant, or the like

    def at(self, path: str) -> Value:
        first, *rest = path.split(".")
        return field(self.call.argument(int(first)) if first.isdigit() else field(self.options, first), *rest)

    def get(self, key: str) -> Value:
        """The first of the pattern's paths under `key` that is set. Of URLs, the first that says anything."""
        values = [self.at(path) for path in self.pattern.get(key, ())]
        if key == "url":
            values = sorted((value for value in values if not isinstance(value, Map)), key=is_unfollowed)
        return reduce(or_else, values, Value(self.call.source))

    def wrapped(self) -> Value | None:
        """A pool that was opened elsewhere and is only handed to this call."""
        for path in self.pattern.get("reuses", ()):
            value = self.at(path)
            is_pool = any(isinstance(one, Handle) for one in alternatives(value))
            is_named = path.rpartition(".")[2] in self.call.argument(0).entries()
            if is_pool or (is_unfollowed(value) if path.isdigit() else is_named and value.present):
                return value
        return None


@record
class ConfigEntry:
    """A Flask config key, wherever it is set."""

    key: str
    value: Value
    owner: str  # the class, or else the file
    way: tuple[Turn, ...]


def is_unfollowed(value: Value) -> bool:
    return isinstance(value, Unknown) and not value.refs and not value.options


class Sites(TowardPools):
    def __init__(
        self, imports: Imports, env: Mapping[str, Value], node_cpus: Range | None, plan: Plan | None = None
    ) -> None:
        super().__init__(imports, env, node_cpus, plan or Plan())
        self.by_field: Callable[[str], Value | None] = lambda name: None
        self._opened: list[Site] = []
        self.prepared: list[Site] = []
        self._loose: list[Site] = []
        self.config: list[ConfigEntry] = []
        self.options_files: dict[str, Value] = {}  # by library
        self.defaults: dict[str, Value] = {}  # sizes that are set on a library itself, by library
        for pattern in catalog.table("source")["calls"]:
            hook = self._set if pattern.get("role") == "sets" else self._open
            self.hooks |= dict.fromkeys(pattern["names"], partial(hook, pattern))
        self.hooks |= dict.fromkeys(catalog.table("source")["single_use"], self._use_once)
        self.hooks |= dict.fromkeys(catalog.table("source")["keyed_stores"], self._store)
        self.hooks |= dict.fromkeys(catalog.table("source")["closers"], self._close)

    def read_files(self, is_sought: Callable[[Function], bool] = bool) -> None:
        for file in self.plan.files:
            self.reader.imported(self.reader.imports.unit_of(file))
        self.run_uncalled(is_sought)

    def meaning(self, call: Call) -> Hook | None:
        if isinstance(call.receiver, Handle) and call.suffix in catalog.table("source")["queries"]:
            for site in self._holding([call.receiver]):
                site.is_queried |= bool(self.stack and site.stack) and self.stack[0] == site.stack[0]
        given = [value for value in (*call.arguments, *call.keywords.entries().values()) if isinstance(value, Handle)]
        for site in self._holding(given) if given else ():
            site.is_handed_on = True
        if call.suffix[1:] in catalog.table("source")["callbacks"]["passes_on"]:
            opener = force(call.argument(0))
            if isinstance(opener, External) and (hook := super().meaning(call._replace(name=opener.name))):
                return lambda call: hook(call._replace(name=opener.name, arguments=call.arguments[1:]))
        return super().meaning(call) or self.hooks.get(f"*/{call.name.rpartition('/')[2]}")

    def field_named(self, name: str) -> Value | None:
        return self.by_field(name)

    def found(self) -> Sequence[Site]:
        """A size that was set on something unrecognised goes to a pool that has none, or stands for one itself."""
        opened, loose = (
            [site for site in sites if self.counts(site.call.way)] for sites in (self._opened, self._loose)
        )
        for site in opened:
            site.is_keyed |= any(site.opened_at in run for run in self.keyed)
        for name in {site.pattern["library"] for site in loose}:
            setters = [site for site in loose if site.pattern["library"] == name]
            unsized = [
                site for site in opened if site.pattern.get("library") == name and not site.handle.get("size").present
            ]
            if len(setters) == len(unsized) == 1:
                self.reader.put(unsized[0].handle, "size", setters[0].get("size"))
                continue
            for site in unsized[len(setters) :]:  # one helper may size them all
                self.reader.put(site.handle, "size", unfollowed(setters[0].call.source, "which pool is sized"))
            opened = [site for site in opened if not any(site is one for one in unsized[: len(setters)])] + setters
        return opened

    def _site(self, pattern: Row, call: Call) -> Site:
        site = Site(pattern, call, self._options(pattern, call), Handle(Slots(), call.source), next(clock))
        site.stack, site.strand = self.stack, self.reader.memory.strand
        for key in ("size", "url"):
            if key in pattern:
                self.reader.put(site.handle, key, site.get(key))
        if pattern.get("keeps_options"):
            self.reader.put(site.handle, "options", site.options)
        return site

    def _options(self, pattern: Row, call: Call) -> Value:
        position, unread = pattern.get("options"), unfollowed(call.source, "its configuration")
        if position is None:
            return Map(call.keywords.entries(), unlisted=unread) if pattern.get("needs_options") else call.keywords
        if not call.arguments and (given := self.options_files.get(pattern.get("library", ""))):
            return lift(lambda one: one if isinstance(one, Map) else unread, given)
        if not call.arguments or position >= len(call.arguments):
            return unread if pattern.get("needs_options") or call.keywords.rest() else Value(call.source)
        options = call.arguments[position]
        if call.name.endswith("Async"):
            maker = self.reader.injected(field(options, "useClass"), call.source)
            methods = (field(maker, f"create{name}Options") for name in ("TypeOrm", "Sequelize", "MikroOrm"))
            factory = next((one for one in (field(options, "useFactory"), *methods) if isinstance(one, Closure)), None)
            if factory is None:
                return unread
            options = self.reader.enter(factory, maker, [], Map({}, unlisted=unread))
        return lift(lambda one: Value(call.source) if _is_url(one) else one, options)

    def _open(self, pattern: Row, call: Call) -> Value | None:
        site = self._site(pattern, call)
        if wrapped := site.wrapped():
            return wrapped
        if pattern.get("role") == "prepares":
            self.prepared.append(site)
        else:
            self._opened.append(site)
            self.reader.put(site.handle, "options", Map(Slots(), call.source))
        return site.handle

    def _set(self, pattern: Row, call: Call) -> Value | None:
        is_a_pool = any(isinstance(one, Handle) for one in alternatives(call.receiver))
        if pattern.get("shared_name") and not is_a_pool:
            return None
        site = self._site(pattern, call)
        if is_a_pool:
            for key, value in site.handle.items.items():
                self.reader.put(call.receiver, key, value if value.present else unfollowed(call.source))
        elif "size" in pattern:
            self._loose.append(site)
        return call.receiver

    def _use_once(self, call: Call) -> None:
        # In a chain of calls every link starts at the same place.
        if self._opened and self._opened[-1].handle is call.receiver and call.source == call.receiver.source:
            self._opened[-1].is_single_use = True

    def _close(self, call: Call) -> None:
        """What follows a `yield` runs when the caller is done, which may be never."""
        if not (self.stack and "yield" in self.stack[-1][0].text):
            for site in (site for site in self._opened if site.handle is call.receiver):  # and no cursor of it
                if site.strand == self.reader.memory.strand and site.call.way[: len(call.way)] == call.way:
                    site.closed_at = site.closed_at or next(clock)

    def _store(self, call: Call) -> None:
        self._keep(call.argument(0), call.argument(1))

    def on_write(self, owner: Value, key: Value, value: Value) -> None:
        self._keep(key, value)
        patterns = catalog.table("source")
        if isinstance(owner, External) and (name := patterns["default_sizes"].get(f"{owner.name}.{key.text()}")):
            self.defaults[name] = value
        if key.text() in patterns["live_sizes"]:
            options = set(map(identity, alternatives(owner)))
            for site in (site for site in self._opened if identity(site.handle.get("options")) in options):
                self.reader.put(site.handle, "size", value)

    def _keep(self, key: Value, value: Value) -> None:
        held = [each for one in alternatives(value) for each in (one, *one.entries().values())]
        for site in self._holding(held):
            site.is_stored, site.is_keyed = True, site.is_keyed or not is_fixed(key)

    def _holding(self, values: Sequence[Value]) -> list[Site]:
        return [site for site in self._opened if any(site.handle.items is value.entries() for value in values)]

    def on_setting(self, key: str, value: Value, scope: Scope) -> None:
        for site in self._holding([value]) if isinstance(value, Handle) else ():
            site.variable = site.variable or key * (scope.parent is None)
            site.is_handed_on |= (scope.holder(key) or scope).frame is not scope.frame
        if meaning := catalog.table("source")["flask_keys"].get(key):
            way = self.reader.memory.way
            owner = scope.class_name or (value.source.file.rpartition("/")[2] if value.source else "")
            self.config.append(ConfigEntry(meaning, value, owner, way))


def _is_url(value: Value) -> bool:
    return is_set_variable(value) or not isinstance(value, Map | Unknown)
