"""The pool of each connection, as far as the manifest tells."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from connguard import catalog
from connguard.catalog.libraries import library
from connguard.clients.settings.connections import Target
from connguard.clients.settings.library_clues import Hints
from connguard.clients.settings.sql_variables import Variable
from connguard.containers.endpoints import read_connection
from connguard.containers.flags import Setting, or_more
from connguard.containers.variable_names import Role
from connguard.formats.masked import Mask
from connguard.model import ranges
from connguard.model.address import CONFIG_MAP
from connguard.model.containers import Pool, Runtime
from connguard.model.patterns import regex
from connguard.model.ranges import INFINITE, ZERO, Range
from connguard.model.source import Source
from connguard.model.values import ABSENT, Scalar, Value

_GO_STYLE = regex(r"MAX[_.-]?OPEN[_.-]?CONN", re.IGNORECASE)
_HIKARI_NEAR_MISS = regex(r"spring.datasource.hikari.(?!maximum.?pool.?size\Z)", re.IGNORECASE)


class Sizes(NamedTuple):
    targets: Sequence[Target]
    variables: Sequence[Variable]
    hints: Hints
    source: Source | None
    node_cpus: Range | None
    threads: Range | None
    rails_threads: Value = ABSENT

    def pools(self) -> list[Pool]:
        """A URL for migrations has a pool only if something sizes it."""
        kept = [target for target in self.targets if not target.is_for_migrations or self.stated(target, "")]
        return [self.pool(target) for target in kept or self.targets]

    def pool(self, target: Target) -> Pool:
        name = self.hints.library(read_connection(target.value, Mask()))
        size = self.stated(target, name) or self._by_threads() or self._unstated(target, name)
        usual = library(name).default_overflow(size.source) if name else ZERO
        return Pool(target.endpoint, size, self.overflow(target) or usual, name)

    def stated(self, target: Target, name: str, with_parameters: bool = True) -> Range | None:
        """What its connection string and the pool variables set. `name` is the library, if that is known."""
        by_variables = _one_or_several([self._size(each, name) for each in self._matching(target, Role.POOL, name)])
        parameter = in_connection_string(target, name) if with_parameters else None
        if parameter is None or by_variables is None:
            return by_variables or parameter
        if parameter.label == "pool" or parameter.ends == by_variables.ends:  # Rails lets the URL win
            return parameter
        return ranges.one_of((parameter, by_variables))

    def _size(self, variable: Variable, name: str) -> Range:
        """With the minimum that is set beside it, below which no remedy may go."""
        size = size_of(Setting(variable.name, variable.value), name)
        twins = (variable.name.replace("MAX", "MIN").replace("max", "min"), f"{variable.name}_MIN")
        least = (self.hints.settings.get(twin, ABSENT).integer() for twin in twins if twin != variable.name)
        return size.no_lower_than(floor) if (floor := next(filter(None, least), 0)) > 0 else size

    def overflow(self, target: Target) -> Range | None:
        variables = self._matching(target, Role.OVERFLOW, "")
        return _one_or_several([overflow_from(Setting(each.name, each.value)) for each in variables])

    def _matching(self, target: Target, role: Role, name: str) -> list[Variable]:
        """Those with the prefix closest to the connection's, and those whose prefix is no other connection's."""
        candidates = [v for v in self.variables if v.role is role and self._is_sure(v, name)]
        if not candidates:
            return []
        fitting = [v for v in candidates if v.group <= target.group]
        closest = max((len(v.group) for v in fitting), default=0)
        strays = [v for v in candidates if self._adopts(target, v)]
        own = [v for v in fitting if len(v.group) == closest]
        return strays if target.group and not closest and any(v.group & target.group for v in strays) else own + strays

    def _adopts(self, target: Target, variable: Variable) -> bool:
        if any(variable.group <= other.group for other in self.targets):
            return False
        kinship = {id(other): (len(other.group & variable.group), -len(other.group)) for other in self.targets}
        return kinship[id(target)] == max(kinship.values()) or not (self._has_main() or max(kinship.values())[0])

    def _has_main(self) -> bool:
        return any(not target.group for target in self.targets)

    def _is_sure(self, variable: Variable, name: str) -> bool:
        """POOL_SIZE could be anything's, unless its neighbours say otherwise."""
        if variable.is_sql:
            return not _HIKARI_NEAR_MISS.match(variable.name)
        if not variable.group and (variable.role is Role.OVERFLOW or name == "ecto" or _GO_STYLE.search(variable.name)):
            return True
        kin = {other.role for other in self.variables if other.group == variable.group}
        return {Role.POOL, Role.OVERFLOW} <= kin or bool(variable.group and kin & {Role.URL, Role.HOST})

    def _by_threads(self) -> Range | None:
        threads = self.rails_threads
        return size_of(Setting("RAILS_MAX_THREADS", threads), "") if threads.spelling() else None

    def _unstated(self, target: Target, name: str) -> Range:
        doubtful = next((v for v in self.variables if v.role is Role.POOL and not self._is_sure(v, name)), None)
        why = f"{doubtful.name} may or may not set the pool" if doubtful else "nothing in sight sets its pool size"
        if not name:
            return ranges.unknown("pool", why, self.source)
        usual = library(name).default_size(self.source, self.node_cpus)
        if name == "django" and self.threads:
            usual = self.threads
        if doubtful and not doubtful.is_sql and 0 < (doubtful.value.integer() or 0) < usual.low:
            usual = doubtful.value.count(doubtful.name)
        why = why if doubtful else f"its source was not read, and may set more than {library(name).title}'s default"
        return or_more(usual, why, self.source).named("pool")


def _one_or_several(sizes: Sequence[Range]) -> Range | None:
    """Several variables may size one pool, or one each."""
    return ranges.one_of((ranges.largest(sizes), ranges.total(sizes))) if len(sizes) > 1 else next(iter(sizes), None)


def in_connection_string(target: Target, name: str) -> Range | None:
    mask = Mask()
    connection = read_connection(target.value, mask)
    source = target.value.source
    if not connection.options:
        return None
    if Scalar(connection.options.get("pooling")).flag() is False:
        return ranges.written(INFINITE, "Pooling", source)
    for option, reader in catalog.table("variables")["parameters"].items():
        if option in connection.options and name != "node-postgres":
            value = mask.restore(connection.options[option], source)
            size = library(reader["library"]).size_from(value, reader["label"])
            least = (
                Scalar(connection.options.get(option.replace("maximum", "minimum").replace("max", "min"))).integer()
                if "max" in option
                else 0
            )
            return size.no_lower_than(least) if least and least > 0 else size
    return None


def overflow_from(setting: Setting) -> Range:
    if (setting.value.integer() or 0) < 0:
        return ranges.written(INFINITE, setting.label, setting.value.source)
    if setting.value.integer() is None and not (found := setting.figure()).is_exact and found.is_open:
        return ranges.unknown(setting.label, found.note, found.source, 0)
    return setting.figure()


def size_of(setting: Setting, name: str) -> Range:
    label, value = setting
    if _GO_STYLE.search(label):
        name = "database/sql"
    if name in catalog.table("source")["libraries"]:
        return library(name).size_from(value, label)
    if (number := value.integer()) is not None and number <= 0:
        return ranges.unknown(label, f"{label} is below 1, and what that means depends on the library", value.source)
    return value.count(label)


def doubted(size: Range, runtime: Runtime) -> Range:
    """For a size that holds because a variable is not set: a ConfigMap that was not read may set it."""
    unread = (source for source in runtime.unread_env if any(ref.kind == CONFIG_MAP for ref in source.refs))
    source = next(unread, None)
    return or_more(size, f"{source.reason}, and may set the pool") if source and size.high != INFINITE else size
