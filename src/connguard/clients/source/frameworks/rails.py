"""Rails: one pool for each database of the environment in config/database.yml."""

import re
from collections.abc import Iterator

from connguard.catalog.libraries import Library, library
from connguard.clients.source.openings import FOREIGN, Context, Opening, is_foreign, parameter, size_of
from connguard.clients.source.project import first_match
from connguard.code.config_programs import erb_yaml
from connguard.code.imports import text_of
from connguard.code.values import Turn, read_from, variables_of
from connguard.model import ranges
from connguard.model.source import Source
from connguard.model.values import Map, Scalar, Unknown, Value

_RESIZED = re.compile(r"""(?m)^[^#\n]*?(\b(pool|max_connections):|[:"'](pool|max_connections)["']?(\] *=| *=>))""")


def read(context: Context) -> Iterator[Opening]:
    project = context.project
    version = project.version(
        "ruby", r"(?m)^ {4}activerecord \((.*)\)", r"""gem ["'](?:rails|activerecord)["'], *["'][~= >]*(\d[^"']*)"""
    )
    code = [path for path in project.own_files if path.endswith(".rb") and "/config/" in f"/{path}"]
    reconnecting = [path for path in code if "establish_connection" in text_of(project.tree, path)]
    if source := first_match(project.tree, reconnecting, _RESIZED):
        yield Opening("rails", ranges.unknown("pool", "Ruby code resizes the pool at boot", source), (Turn(source),))
        return
    for path in project.own_files:
        if f"/{path}".endswith("/config/database.yml"):
            config = erb_yaml(project.tree, path, context.env, context.node_cpus)
            if isinstance(config, Unknown):
                yield Opening("rails", config.count("pool"), (Turn(path),))
                continue
            for branch, stage in enumerate(_stages(context, config)):
                for name, database in _databases(config.child(stage)).items():
                    yield from _opening(context, library("rails", version), name, database, (Turn(path, branch),))


def _stages(context: Context, config: Value) -> list[str]:
    """Those that may be the one that runs."""
    chosen = context.env.get("RAILS_ENV") or context.env.get("RACK_ENV")
    flagged = [
        word
        for flag, word in zip(context.command, context.command[1:], strict=False)
        if flag in ("-e", "--environment")
    ]
    if flagged or (chosen and chosen.text()):
        return flagged[-1:] or [chosen.spelling() if chosen else ""]
    # Where it is not in sight, a base image or the platform sets it: nobody deploys the development settings.
    usual = ("production", "staging") if chosen else ("production",)
    return [stage for stage in usual if stage in config.entries()] or ["development"]


def _databases(stage: Value) -> dict[str, Value]:
    entries = stage.entries()
    if entries and all(isinstance(entry, Map) for entry in entries.values()):
        first = "primary" if "primary" in entries else next(iter(entries))
        return {"primary" if name == first else name: entry for name, entry in entries.items()}
    return {"primary": stage}


def _opening(context: Context, row: Library, name: str, database: Value, way: tuple[Turn, ...]) -> Iterator[Opening]:
    source = database.source or Source(str(way[0].fork))
    url = database.get("url") if isinstance(database, Map) else database
    variables = [f"{name.upper()}_DATABASE_URL", *["DATABASE_URL"] * (name == "primary")]
    if not url.present and (variable := next((one for one in variables if one in context.env), None)):
        url = read_from(context.env[variable], variable)
    if is_foreign(url if url.present else database.get("adapter")):
        yield FOREIGN
        return
    written = [database.entries()[key] for key in ("max_connections", "pool") if key in database.entries()]
    size = parameter(url, "max_connections", "pool").otherwise(written[0] if written else Value(source))
    if written and not size.present:
        size = Scalar(None, size.source or source, size.refs)
    rest = database.rest() if isinstance(database, Map) else None
    missing = ranges.unknown(row.setting, rest.reason, source) if rest else row.default_size(source)
    # Rails itself does not read RAILS_MAX_THREADS: the file has the last word.
    consumed = (*variables_of(size), *variables_of(url), "RAILS_MAX_THREADS")
    yield Opening("rails", size_of(row, size, missing), way, url.otherwise(database.get("host")), consumed=consumed)
