"""Rails: one pool for each database of the environment in config/database.yml."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from connguard import catalog
from connguard.catalog.libraries import Library, library, release
from connguard.clients.source.frameworks.rails_extras import cable_listener, own_connections, settings_of
from connguard.clients.source.openings import FOREIGN, Context, Opening, is_foreign, parameter, size_of
from connguard.code.config_programs import erb_yaml
from connguard.code.texts import first_match, holding
from connguard.code.values import Turn, read_from, variables_of
from connguard.files.tree import folder_of, join
from connguard.model import ranges
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Scalar, Unknown, Value

_RESIZED = r"""(?m)^[^#\n]*?(\b(pool|max_connections):|[:"'](pool|max_connections)["']?(\] *=| *=>))"""


def read(context: Context) -> Iterator[Opening]:
    project = context.project
    version = project.version(
        "ruby", r"(?m)^ {4}activerecord \((.*)\)", r"""gem ["'](?:rails|activerecord)["'], *["'][~= >]*(\d[^"']*)"""
    )
    code = [path for path in project.own_files if path.endswith(".rb") and "/config/" in f"/{path}"]
    reconnecting = holding(project.tree, code, "establish_connection")
    if source := first_match(project.tree, reconnecting, _RESIZED):
        yield Opening("rails", ranges.unknown("pool", "Ruby code resizes the pool at boot", source), (Turn(source),))
        return
    found = [path for path in project.own_files if f"/{path}".endswith("/config/database.yml")]
    built = project.built_file("config/database.yml")
    homes = {built: join(project.folder, "config")} if built else {path: folder_of(path) for path in found}
    for path, home in homes.items():
        yield from _from_file(context, library("rails", version), path, home, version)


def _from_file(context: Context, row: Library, path: str, home: str, version: str) -> Iterator[Opening]:
    tree = context.project.tree
    settings = settings_of(context, home, _stages(context, Map({"production": ABSENT}))[0])
    config = erb_yaml(tree, path, context.env, context.node_cpus, settings)
    if isinstance(config, Unknown):
        yield Opening("rails", config.count("pool"), (Turn(path),))
        return
    is_old = () < release(version) < release(catalog.table("source")["max_connections_since"])
    keys = ("pool",) if is_old else ("max_connections", "pool")
    for branch, stage in enumerate(_stages(context, config)):
        way, databases = (Turn(path, branch),), _databases(config.child(stage))
        for name, database in databases.items():
            opening = _opening(context, row, keys, name, database, way)
            is_main = name == "primary" and opening is not FOREIGN
            yield replace(opening, overflow=cable_listener(context, home, stage)) if is_main else opening
        for given, source in own_connections(context):
            name = given.text() or ""
            if name in config.child(stage).entries():  # counted above, whether or not it is a pool of its own
                continue
            database = config.child(name) if name in config.entries() else given
            if isinstance(database, Unknown) and not variables_of(database):
                why = "a model opens a pool of its own, whose settings were not followed"
                yield Opening("rails", ranges.unknown("pool", why, source, 0), way)
            elif database.present:
                yield _opening(context, row, keys, "model", database, way)


def _stages(context: Context, config: Value) -> list[str]:
    """Those that may be the one that runs."""
    chosen = context.env.get("RAILS_ENV") or context.env.get("RACK_ENV")
    flagged = [word for flag, word in pairwise(context.command) if flag in ("-e", "--environment")]
    given = flagged[-1:] or ([chosen.spelling()] if chosen else [])
    if given and re.fullmatch(r"[\w-]+", given[0]):
        return given
    # Where it is not in sight, a base image or the platform sets it: nobody deploys the development settings.
    usual = ("production", "staging") if given else ("production",)
    return [stage for stage in usual if stage in config.entries()] or ["development"]


def _databases(stage: Value) -> dict[str, Value]:
    entries = stage.entries()
    if entries and all(isinstance(entry, Map) for entry in entries.values()):
        first = "primary" if "primary" in entries else next(iter(entries))
        return {"primary" if name == first else name: entry for name, entry in entries.items()}
    return {"primary": stage}


def _opening(
    context: Context, row: Library, keys: Sequence[str], name: str, database: Value, way: tuple[Turn, ...]
) -> Opening:
    source = database.source or Source(str(way[0].fork))
    url = database.get("url") if isinstance(database, Map) else database
    variables = [f"{name.upper()}_DATABASE_URL", *["DATABASE_URL"] * (name == "primary")]
    if not url.present and (variable := next((one for one in variables if one in context.env), None)):
        url = read_from(context.env[variable], variable)
    if is_foreign(url if url.present else database.get("adapter")):
        return FOREIGN
    written = [database.entries()[key] for key in keys if key in database.entries()]
    size = parameter(url, *keys).otherwise(written[0] if written else Value(source))
    if written and not size.present:
        size = Scalar(None, size.source or source, size.refs)
    rest = database.rest() if isinstance(database, Map) else None
    missing = ranges.unknown(row.setting, rest.reason, source) if rest else row.default_size(source)
    # Rails itself does not read RAILS_MAX_THREADS: the file has the last word.
    consumed = (*variables_of(size), *variables_of(url), "RAILS_MAX_THREADS")
    return Opening("rails", size_of(row, size, missing), way, url.otherwise(database.get("host")), consumed=consumed)
