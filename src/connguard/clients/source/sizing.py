"""What one construction in the source opens."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

from connguard.catalog.environments import is_for_developers
from connguard.catalog.libraries import Library, library, release
from connguard.clients.source.openings import (
    FOREIGN,
    Context,
    Opening,
    any_of,
    is_foreign,
    parameter,
    size_of,
    unless_in_url,
)
from connguard.clients.source.pool_calls import ConfigEntry, Site, Sites
from connguard.code.builtins import or_else
from connguard.code.interpreter import Interpreter
from connguard.code.texts import text_of
from connguard.code.values import Handle, either, field, force, lift, read_from, variables_of
from connguard.model import ranges
from connguard.model.patterns import regex
from connguard.model.ranges import INFINITE, ZERO, Range
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value, alternatives

_PRODUCTION = regex(r"(?i)prod|base|default|common|^(app)?(config|settings)\w*$|(?<!staging)\.py$")
_PRISMA = r'"@prisma/client"\s*:\s*"([^"]*)', r'"prisma"\s*:\s*"([^"]*)'
_DATASOURCE = r"(?m)^[ \t]*datasource\s+\w+\s*\{([^}]*)"
_SQLALCHEMY = r"(?im)^[^\w\n]*sqlalchemy(?:\[\w+\])? *== *(\d[\d.]*)"


def openings_at(site: Site, sites: Sites, context: Context) -> Iterator[Opening]:
    for opening in _openings(site, sites, context):
        size, way = opening.size, opening.way
        if site.is_keyed and size.high and not size.is_unlimited:
            size = ranges.unknown(size.label, "a pool is kept for each key, such as a tenant", size.source, size.low)
            way = tuple(turn._replace(repeats=False, kind="") for turn in way)
        yield opening if opening is FOREIGN else replace(opening, size=size, way=way, at=site.call.source)


def _openings(site: Site, sites: Sites, context: Context) -> Iterator[Opening]:
    pattern, source = site.pattern, site.call.source
    driver, url = site.get("driver"), field(site.handle, "url")
    row = library(pattern.get("by_driver", {}).get(driver.text(), pattern["library"]))
    if row.name == "prisma":
        url = or_else(url, _prisma_url(context, sites.reader))
        row = library("prisma", context.project.version("node", *_PRISMA))
        if row.setting != pattern["url_size"]:  # from version 7 on
            site = replace(site, pattern={"library": row.name})
    if is_foreign(driver, url):
        yield FOREIGN
    elif site.is_single_use:
        yield Opening(row.name, ZERO, site.call.way, url, ranges.default(1, "a single query", row.title, source))
    elif pattern.get("flask"):
        yield from _flask(site, sites.config, _sqlalchemy(context))
    elif row.name == "sqlalchemy":
        options = site.at(pattern["engine_options"]) if "engine_options" in pattern else site.options
        yield _engine(options, url, site, _sqlalchemy(context))
    else:
        opening = _pool(site, row, url, sites, context)
        yield opening
        yield from _copies(opening, site.get("copies"))


def _pool(site: Site, row: Library, url: Value, sites: Sites, context: Context) -> Opening:
    pattern, source = site.pattern, site.call.source
    size, missing = field(site.handle, "size"), row.default_size(source, context.node_cpus)
    if (newer := pattern.get("size_from")) and release(_version_of(newer["of"], context)) >= release(newer["version"]):
        size = reduce(or_else, map(site.at, newer["size"]))
    if default := sites.defaults.get(row.name):
        why = "only some versions of the library heed its defaults"
        missing = any_of((size_of(row, force(default), missing), missing), why, default.source)
    if name := pattern.get("url_size"):
        size = or_else(size, lift(lambda one: _from_its_variable(parameter(one, name), context), url))
        missing = unless_in_url(missing, url, name) if pattern.get("usually_in_url") else missing
    if variable := pattern.get("size_variable"):
        size = or_else(size, sites.reader.variable(variable, source))
    # The library has read the URL, or pays it no heed: either way its parameters count for nothing more.
    consumed = (*variables_of(size), *variables_of(url))
    least = site.get("least").integer() if "least" in pattern else 0
    figure = size_of(row, size, missing).no_lower_than(row.least if least is None else least)
    return Opening(pattern["library"], figure, site.call.way, url, consumed=consumed)


def _from_its_variable(size: Value, context: Context) -> Value:
    """A number in a URL that the code builds is edited where its variable is set."""
    names = [name for name in variables_of(size) if size.text() and context.env.get(name, ABSENT).text() == size.text()]
    return read_from(context.env[names[0]], names[0]) if len(names) == 1 else size


def _prisma_url(context: Context, reader: Interpreter) -> Value:
    project = context.project
    for path in project.files:
        if path.endswith(".prisma") and (block := re.search(_DATASOURCE, text_of(project.tree, path))):
            if provider := re.search(r'provider\s*=\s*"(sqlite|mongodb)"', block[1]):
                return Scalar(provider[1])
            if url := re.search(r'(?m)^[ \t]*url\s*=\s*(env\(\s*)?"([^"]+)"', block[1]):
                return reader.variable(url[2], Source(path)) if url[1] else Scalar(url[2], Source(path))
    return reader.variable("DATABASE_URL", Source(project.folder))


def _version_of(prefix: str, context: Context) -> str:
    return context.project.version("node", rf'"{re.escape(prefix)}[^"]*"\s*:\s*"([^"]*)')


def _copies(opening: Opening, copies: Value) -> Iterator[Opening]:
    """Replication keeps further pools of the same size."""
    if isinstance(copies, List) and not copies.unlisted:
        yield from [opening] * len(copies.items)
    elif isinstance(copies, Map):
        yield opening
    elif isinstance(copies, Unknown) and not opening.size.is_open:
        why = f"replication may add pools, and {copies.reason}"
        yield replace(opening, size=ranges.unknown(opening.size.label, why, copies.source, 0))


def _sqlalchemy(context: Context) -> Library:
    return library("sqlalchemy", context.project.version("python", _SQLALCHEMY))


def _engine(options: Value, url: Value, site: Site, row: Library) -> Opening:
    source = site.call.source
    if isinstance(own_pool := field(options, "pool"), Handle):
        options = field(own_pool, "options")
    variants = [
        _engine_sizes(row, one, pool_class, source)
        for one in alternatives(force(options))
        for pool_class in alternatives(field(one, "poolclass"))
    ]
    why = "it depends on a condition that is only known at run time"
    size, overflow = (any_of(figures, why, source) for figures in zip(*variants, strict=True))
    consumed = [name for key in ("pool_size", "max_overflow") for name in variables_of(field(options, key))]
    return Opening(row.name, size, site.call.way, url, overflow, consumed)


def _engine_sizes(row: Library, options: Value, pool_class: Value, source: Source) -> tuple[Range, Range]:
    kind = pool_class.name.rpartition(".")[2] if isinstance(pool_class, Unknown) else ""
    if kind in ("NullPool", "StaticPool"):
        return ranges.written(INFINITE if kind == "NullPool" else 1, "poolclass", source), ZERO
    size = size_of(row, field(options, "pool_size"), row.default_size(source))
    is_sized = "pool_size" in options.entries()  # only a queue pool takes a size
    if "pool" in options.entries() or (pool_class.present and not kind.endswith("QueuePool") and not is_sized):
        size = ranges.unknown(row.setting, "its options or pool class cannot be read without running the code", source)
    overflows = [_overflow(row, one, source) for one in alternatives(field(options, "max_overflow"))]
    return size, any_of(overflows, "max_overflow depends on a condition that is only known at run time", source)


def _overflow(row: Library, value: Value, source: Source) -> Range:
    if (value.integer() or 0) < 0:
        return ranges.written(INFINITE, "max_overflow", value.source)
    return value.count("max_overflow", row.default_overflow(source)).from_zero()


def _flask(site: Site, config: Sequence[ConfigEntry], row: Library) -> Iterator[Opening]:
    def chosen(key: str) -> Value:
        entries = [entry for entry in config if entry.key == key and not is_for_developers(entry.owner)]
        branches = {entry.way[:2] for entry in entries if len(entry.way) > 1}
        is_sure = any(len(entry.way) == 1 and _PRODUCTION.search(entry.owner) for entry in entries) or len(branches) > 1
        values = [force(entry.value) for entry in entries] + [Value(site.call.source)] * (not is_sure)
        return either(values, site.call.source)

    def overlaid(options: Value) -> Value:
        given = field(site.options, "engine_options")
        keys = ("pool_size", "max_overflow", "poolclass")
        found = {key: or_else(or_else(field(options, key), field(given, key)), chosen(key)) for key in keys}
        return Map({key: value for key, value in found.items() if value.present})

    opening = _engine(lift(overlaid, chosen("options")), chosen("url"), site, row)
    yield opening
    binds = chosen("binds")
    if any(one.entries() or one.rest() for one in alternatives(binds)):
        extra = ranges.unknown("SQLALCHEMY_BINDS", "each bind has a pool of its own", binds.source, 0)
        yield replace(opening, size=extra, overflow=ZERO)
