"""The pools of off-the-shelf applications, from the rows of images.toml."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from connguard import catalog
from connguard.catalog import Row
from connguard.catalog.libraries import library, release
from connguard.clients.settings.connections import Target
from connguard.clients.settings.pool_sizes import doubted, in_connection_string, overflow_from
from connguard.clients.settings.sql_variables import sql_variables
from connguard.containers import images
from connguard.containers.connection_strings import engine_named, parse
from connguard.containers.flags import Options, Setting, cpu_count, flags_in, or_more
from connguard.containers.start_commands import line_of
from connguard.containers.variable_names import Role
from connguard.formats import dotenv
from connguard.formats.lines import place_of_line, relocated
from connguard.model import ranges
from connguard.model.containers import Pool, Runtime
from connguard.model.ranges import INFINITE, ONE, ZERO, Range
from connguard.model.values import ABSENT, Scalar, Value
from connguard.scripts.shell import Command


def recognise(runtime: Runtime, base: str, commands: Sequence[Command], node_cpus: Range | None) -> "Product | None":
    """`base` is the image that its Dockerfile builds on."""
    row = images.row_for("products", runtime.image.spelling()) or images.row_for("products", base)
    is_stock = row is not None
    row = row or next(filter(None, map(_by_variable, runtime.env)), None)
    if row is None or (not is_stock and _has_another_pool(row, runtime)):
        return None
    words = [word for command in commands for word in command.words]
    line = f"{images.repository(runtime.image.spelling()).rpartition('/')[2]} {line_of(words)}"
    variant: Row = next((variant for variant in row.get("commands", ()) if re.search(variant["command"], line)), {})
    return Product({**row, **variant}, runtime, words, is_stock, node_cpus)


@lru_cache(maxsize=8192)
def _by_variable(name: str) -> Row | None:
    rows = (row for row in catalog.table("images")["products"] if "variable" in row)
    return next((row for row in rows if re.fullmatch(row["variable"], name)), None)


def _has_another_pool(row: Row, runtime: Runtime) -> bool:
    """A pool variable that the product does not know shows some other application, which shares its settings."""
    own = {place.lstrip("$") for rule in row["pools"] for place in rule.get("from", ())}
    sizes = (each.name for each in sql_variables(runtime.env) if each.role is Role.POOL and each.is_sql)
    return any(name not in own and _by_variable(name) is not row for name in sizes)


class Product:
    def __init__(
        self, row: Row, runtime: Runtime, words: Sequence[Value], is_stock: bool, node_cpus: Range | None
    ) -> None:
        self._row, self._runtime, self._node_cpus = row, runtime, node_cpus
        self.name, self.is_stock = row["name"], is_stock
        self.env: Mapping[str, Value] = {**self._from_ini(), **runtime.env}
        self._options = Options(words, self.env, self._in_mounted_file)

    def sign(self, shown: str, is_alone: bool) -> str:
        """`shown` is the sign among its variables, if there is one. A sidecar with no settings at all has no way in."""
        if not self.is_stock:
            return shown
        selector = self._options.first(
            [name if name[0] == "-" else f"${name}" for name in self._row.get("selector", ())]
        )
        if selector and (text := selector.value.text()) is not None:
            selects_sql = engine_named(text.removesuffix("db")) or engine_named(text) or parse(text).is_sql
            return f"{selector.label} is set" if selects_sql else ""
        if "selector" in self._row and not (selector or self._runtime.unread_env or self._unread_file()):
            return ""
        is_configured = is_alone or self.env or self._runtime.unread_env or self._runtime.files
        return shown or (f"it runs {self.name}" if self._row.get("always") and is_configured else "")

    def pools(self, targets: Sequence[Target]) -> list[Pool]:
        rules = self._row["pools"]
        count = max(len(rules), len(targets))
        pairs = ((rules[min(at, len(rules) - 1)], targets[min(at, len(targets) - 1)]) for at in range(count))
        return [self._pool(rule, target) for rule, target in pairs] * int(self._row.get("engines", 1))

    def processes(self) -> Range:
        if services := self._row.get("services"):
            return self._services(services)
        terms = [self._count(rule, "processes") for rule in self._row.get("processes", ())]
        return ranges.total(terms, "processes") if terms else self._default(1, "processes")

    def _services(self, rule: Row) -> Range:
        repeated = [value for flag, value in flags_in(self._options.words) if flag == "--service"]
        setting = self._options.first(rule["from"])
        values, most = repeated or ([setting.value] if setting else []), self._default(rule["default"], "services")
        if any(value.text() is None for value in values):
            return ranges.undecided([ONE, most], "services", "which of them it runs is not known", values[0].source)
        names = {name for value in values for name in re.findall(r"[\w-]+", value.spelling())}
        return ranges.written(len(names), "services", values[0].source) if names else most

    def _tasks(self, rule: Row) -> Range:
        executor = self.env.get(rule["when"], ABSENT)
        version = release(self._runtime.image.spelling().rpartition(":")[2]) if self.is_stock else ()
        is_another = executor.text() is not None and rule["is"] not in executor.spelling()
        if not executor.present or is_another or version >= release(rule["before"]):
            return ZERO
        setting = self._options.first(rule["from"])
        tasks = setting.figure() if setting else self._default(rule["default"], "tasks")
        if not tasks.high:
            tasks = ranges.written(INFINITE, tasks.label, tasks.source)
        fewest, most = rule["each"]
        each = [ranges.constant(fewest if version and executor.text() else 0), ranges.constant(most)]
        return tasks * ranges.undecided(each, "connections of a task", "a task has no pool", executor.source)

    def extra(self) -> Range:
        if tasks := self._row.get("tasks"):
            return self._tasks(tasks)
        switch = self._row.get("listener_switch")
        return self._default(1, "listener") if switch and self.env.get(switch, ABSENT).flag() is not False else ZERO

    def _pool(self, rule: Row, target: Target) -> Pool:
        size = self._size(rule, target)
        if (switch := self._row.get("pool_switch")) and self.env.get(switch, ABSENT).flag() is False:
            size = ranges.written(INFINITE, switch, self.env[switch].source)
        if "times" in self._row and self._options.first(self._row["times"]["from"]):
            size = size * self._count(self._row["times"], "pools")
        if "replica_factor" in self._row and "REPLICA" in target.group:
            size = size * self._default(self._row["replica_factor"], "replica factor")
        overflow = ZERO
        if rule := self._row.get("overflow", {}):
            setting = self._options.first(rule["from"])
            overflow = overflow_from(setting) if setting else self._default(rule["default"], "max_overflow")
        return Pool(
            target.endpoint, or_more(size, self._row["open"]) if "open" in self._row else size, overflow, self.name
        )

    def _size(self, rule: Row, target: Target) -> Range:
        if rule.get("parameter") and (size := in_connection_string(target, "")):
            return size
        if setting := self._options.first(rule.get("from", ())):
            number = setting.value.integer()
            return self._below_one(setting, target) if number is not None and number <= 0 else setting.figure()
        if "open" in rule:
            return ranges.unknown("pool", rule["open"], self._runtime.source)
        source = self._runtime.source
        size = (
            library(rule["library"]).default_size(source, self._node_cpus)
            if "library" in rule
            else self._count(rule, "pool")
        )
        if not self.is_stock:
            return or_more(size, f"the image may set more than {self.name}'s default")
        if rule.get("parameter") and target.value.text() is None:
            return ranges.unknown("pool", f"{self.name} takes its pool size from a URL that is not known", source)
        if self._unread_file():
            return or_more(size, f"{self.name}'s config file was not read")
        return doubted(size, self._runtime) if rule.get("from") else size

    def _below_one(self, setting: Setting, target: Target) -> Range:
        meaning = self._row.get("zero")
        meaning = meaning.get(target.endpoint.engine) if isinstance(meaning, dict) else meaning
        if meaning == "unlimited":
            return ranges.written(INFINITE, setting.label, setting.value.source)
        if meaning:
            return library(meaning).default_size(setting.value.source, self._node_cpus)
        why = f"{setting.label} is below 1, which is no known size to {self.name}"
        return ranges.unknown(setting.label, why, setting.value.source)

    def _count(self, rule: Row, what: str) -> Range:
        if setting := self._options.first(rule.get("from", ())):
            is_alone = len(self._row.get("processes", ())) < 2
            if setting.value.integer() == 0 and is_alone:
                return ranges.written(1, setting.label, setting.value.source)
            return setting.figure()
        if rule["default"] != "cpus":
            return self._default(rule["default"], what)
        cpus = cpu_count(self._node_cpus, f"{self.name}'s {what}", self._runtime.source)
        if (cap := rule.get("cpus_at_most", "")) in self.env:
            cpus = ranges.smallest([cpus, self.env[cap].count(cap)])
        return cpus * ranges.constant(rule["per_cpu"]) if "per_cpu" in rule else cpus

    def _default(self, value: ranges.Count, label: str) -> Range:
        return ranges.default(value, label, self.name, self._runtime.source)

    def _unread_file(self) -> bool:
        """Whether it is given a config file that the scanned files do not hold."""
        files, named = self._runtime.files, self._options.first(["--config", "--config-file"])
        if named and any(place[0] not in "-$" for rule in self._row["pools"] for place in rule.get("from", ())):
            return not any(named.value.spelling().endswith(path) and files[path].text() is not None for path in files)
        ini = self._row.get("ini", {}).get("file")
        return any(path.endswith(f"/{ini}") and content.text() is None for path, content in files.items())

    def _in_mounted_file(self, key: str) -> Value:
        pattern = re.compile(rf"""^[ \t]*["']?{re.escape(key)}["']?[ \t]*[:=][ \t]*["']?(-?\d+)""", re.I | re.M)
        texts = ((content, content.text() or "") for content in self._runtime.files.values())
        found = [(int(hit[1][:18]), hit, content) for content, text in texts for hit in pattern.finditer(text)]
        if not found:
            return ABSENT
        number, hit, content = max(found, key=lambda one: one[0] if one[0] > 0 else INFINITE)
        return Scalar(number, place_of_line(content, hit.string.count("\n", 0, hit.start())))

    def _from_ini(self) -> dict[str, Value]:
        ini, found = self._row.get("ini"), {}
        for path, content in self._runtime.files.items():
            if ini and path.endswith(f"/{ini['file']}"):
                for key, value in dotenv.sections(content.spelling(), path).get("database", {}).items():
                    found[ini["prefix"] + key.upper()] = Scalar(value.text(), relocated(value.source, content))
        return dict(found)
