"""PostgreSQL, MySQL and MariaDB in a container."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from connguard.capacity.ceilings.figures import estimate, unknown_ceiling
from connguard.capacity.login_limits import login_limit
from connguard.capacity.server_settings import (
    Unseen,
    ceiling_from,
    layered,
    reserve_from,
    stock_ceiling,
    within_user_limit,
)
from connguard.catalog import Row, table
from connguard.containers.servers import image_path
from connguard.containers.servers.commands import Words, commands, server_starts, split_script
from connguard.containers.servers.files import Line, bare, mounted, named_file, read_lines, unread_variables, variable
from connguard.containers.start_commands import program
from connguard.formats.lines import place_of_line
from connguard.formats.masked import Mask
from connguard.formats.sql_limits import limit_statements
from connguard.model.address import HOST, SERVICE, Address
from connguard.model.containers import Runtime
from connguard.model.facts import Database, LoginLimit, Workload
from connguard.model.patterns import regex
from connguard.model.ranges import Range
from connguard.model.values import Map, Unknown, Value, concatenate

_OPTION = regex(r"(?:--|-c\s*)?(?P<name>[A-Za-z][\w.-]*)=(?P<value>.*)|-N\s*(?P<count>.+)", re.DOTALL)
_SERVER_SECTIONS = regex(r"|(mysqld|mariadbd?|server|galera)(-[\d.]+)?")
_ALTER_SYSTEM = regex(
    r"""^(?![ \t]*+(?:#|--))(?:.*\balter\s+system\s+set\s+|(?=.*postgresql\.(?:auto\.)?conf).*\b(?=max_connections))"""
    r"""(\w+)\s*(?:=|to)\s*'?([^'";/\s]+)""",
    re.IGNORECASE | re.MULTILINE,
)
_FIRST_SCRIPTS = "/docker-entrypoint-initdb.d/*"
_FIRST_START = regex(r"POSTGRES(QL)?_PASSWORD|PGDATA|(MYSQL|MARIADB)_ROOT_PASSWORD")


def postgres(runtime: Runtime, workload: Workload, image: Row) -> Iterator[Database | LoginLimit]:
    if (options := _options(runtime, workload, image)) is None:
        return
    data = runtime.env["PGDATA"].spelling() if "PGDATA" in runtime.env else "/var/lib/postgresql/data"
    files = [
        file for pattern in (f"{data}/postgresql.conf", *image.get("files", ())) for file in mounted(runtime, pattern)
    ]
    if "config_file" in options.entries():
        files = named_file(runtime, options.child("config_file"))
    initdb = _parsed(_flags(runtime, "POSTGRES_INITDB_ARGS"))
    layers = [_variables(runtime, image), Map(initdb.entries()), *_layers(read_lines(runtime, files))]
    yield _database(runtime, workload, image, "postgres", layered(*layers, _altered(runtime), options))
    yield from _login_limits(runtime, workload.id, "postgres")


def mysql(runtime: Runtime, workload: Workload, image: Row) -> Iterator[Database | LoginLimit]:
    if (options := _options(runtime, workload, image)) is None:
        return
    files = [file for pattern in image["files"] for file in mounted(runtime, pattern)]
    if "defaults_file" in options.entries():
        files = named_file(runtime, options.child("defaults_file"))
    if "defaults_extra_file" in options.entries():
        files += named_file(runtime, options.child("defaults_extra_file"))
    layers = _layers(read_lines(runtime, files, ".cnf"))
    engine = "mariadb" if "mariadb" in image_path(runtime.image) else "mysql"
    yield _database(runtime, workload, image, engine, layered(_variables(runtime, image), *layers, options))
    yield from _login_limits(runtime, workload.id, "mysql")


def _database(runtime: Runtime, workload: Workload, image: Row, engine: str, settings: Value) -> Database:
    ceiling = ceiling_from(settings.child("max_connections"), lambda: _default(runtime, image, engine))
    return Database(
        workload.id,
        workload.name,
        workload.source,
        within_user_limit(ceiling, settings.child("max_user_connections")),
        reserve_from(settings, engine),
        engine,
        identity=workload.identity,
        primary=_primary(runtime, workload, image),
        managed=not workload.in_cluster,
        namespace=workload.namespace,
        labels=workload.labels,
    )


def _default(runtime: Runtime, image: Row, engine: str) -> Range:
    match image.get("default"):
        case None:
            return stock_ceiling(engine, runtime.image.source)
        case [low, high]:
            return estimate(low, high, "its image, by the memory that it finds", runtime.image.source)
    return unknown_ceiling("it is not set, and the image has a configuration of its own", runtime.image.source)


def _options(runtime: Runtime, workload: Workload, image: Row) -> Value | None:
    """The settings on the server's command line; None when the container runs something else."""
    if image.get("needs_signs") and not _looks_like_a_server(runtime, workload, image):
        return None
    if runtime.entrypoint and workload.kind in ("Job", "CronJob"):  # its own entrypoint.sh dumps or restores
        return None
    flags = _flags(runtime, *image.get("flags", ()))
    if starts := list(server_starts(runtime, table("servers")["programs"][image["reader"]])):
        return _of_any_start([_parsed((*flags, *arguments)) for arguments in starts])
    if _looks_like_a_server(runtime, workload, image):
        return Unseen("the script that starts it", "is not read", runtime.source)
    return None


def _of_any_start(starts: list[Value]) -> Value:
    """The last one's settings. An earlier start that sets the ceiling may be another branch of the script."""
    *earlier, last = starts
    others = [start.entries()["max_connections"] for start in earlier if "max_connections" in start.entries()]
    if not others:
        return last
    options = (*others, last.child("max_connections"))
    ceiling = Unknown("max_connections", "depends on a condition in the script", others[0].source, options=options)
    return layered(last, Map({"max_connections": ceiling}))


def _looks_like_a_server(runtime: Runtime, workload: Workload, image: Row) -> bool:
    programs = {program(word) for command in commands(runtime) for word in command}
    return (
        workload.kind in image.get("kinds", ["StatefulSet"])
        and runtime.name == next((container.name for container in workload.containers), runtime.name)
        and any(_FIRST_START.fullmatch(name) for name in runtime.env)
        and programs.isdisjoint((*table("servers")["client_tools"], "sleep", "tail"))
    )


def _flags(runtime: Runtime, *names: str) -> Words:
    """The words of a variable that the image's start script hands to a program."""
    flags = variable(runtime, *names)
    line = concatenate(["program ", flags], flags.source)
    return [word for command in split_script(line, runtime) for word in command[1:]] if flags.present else ()


def _parsed(words: Words) -> Value:
    """`-c name=1`, `--name=1`, `--name 1` and `-N 1`. The last one wins."""
    layers: list[Value] = []
    before = ""
    for word in words:
        mask = Mask()
        text = mask.hide(word)
        awaited = before == "-N" or (before.startswith("--") and "=" not in before and not text.startswith("-"))
        if found := _OPTION.fullmatch(f"{before}{'' if before == '-N' else '='}{text}" if awaited else text):
            value = mask.restore(found["count"] or found["value"], word.source)
            layers.append(Map({_key(found["name"] or "max_connections"): bare(value)}))
        elif isinstance(word, Unknown):
            layers.append(word)
        before = "" if awaited else text
    return layered(*layers)


def _key(name: str) -> str:
    return name.lower().replace("-", "_").removeprefix("loose_")


def _layers(lines: Iterable[Line]) -> Iterator[Value]:
    for section, key, value, _ in lines:
        if not key or _SERVER_SECTIONS.fullmatch(section):
            yield Map({_key(key): bare(value)}) if key else value


def _variables(runtime: Runtime, image: Row) -> Value:
    names = image.get("variables", {})
    found = {name: value for name, each in names.items() if (value := variable(runtime, *each)).present}
    return Map(found, unlisted=unread_variables(runtime) if names else None)


def _altered(runtime: Runtime) -> Value:
    """What the scripts of the first start alter or write. Those that cannot be read are taken to be schemas."""
    scripts = (text for _, text in mounted(runtime, _FIRST_SCRIPTS))
    mask = Mask()
    return Map(
        {
            name.lower(): mask.restore(value, script.source)
            for script in scripts
            for name, value in _ALTER_SYSTEM.findall(mask.hide(script))
        }
    )


def _login_limits(runtime: Runtime, server: str, engine: str) -> Iterator[LoginLimit]:
    """Those that the scripts of the first start give to roles and databases."""
    for _, script in mounted(runtime, _FIRST_SCRIPTS):
        mask = Mask()
        for found in limit_statements(mask.hide(script)):
            source = place_of_line(script, found.line - 1)
            variable = re.fullmatch(r"\$\{?(\w+)\}?", found.name)
            name = (variable and runtime.env.get(variable[1])) or mask.restore(found.name, source)
            limits = login_limit(found.kind, name, mask.restore(found.limit, source), found.label, engine)
            yield from (replace(each, servers=(server,)) for each in limits)


def _primary(runtime: Runtime, workload: Workload, image: Row) -> tuple[Address, ...]:
    for prefix in image.get("replication", ()):
        if variable(runtime, f"{prefix}_REPLICATION_MODE").text() in ("slave", "replica", "secondary"):
            host = variable(runtime, f"{prefix}_MASTER_HOST")
            name = host.spelling().lower()
            return (Address(SERVICE, name.partition(".")[0], workload.namespace), Address(HOST, name), *host.refs)
    return ()
