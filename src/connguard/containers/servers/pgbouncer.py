"""PgBouncer in a container, configured by an ini file or by the variables of its image."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from connguard.capacity.pgbouncer.arithmetic import PgBouncer
from connguard.capacity.pgbouncer.lines import entry_settings
from connguard.capacity.pgbouncer.pairs import ANY, Entry
from connguard.capacity.server_settings import layered, unseen
from connguard.catalog import Row, table
from connguard.containers.servers import image_version
from connguard.containers.servers.commands import Words, commands, server_starts
from connguard.containers.servers.files import mounted, named_file, read_lines
from connguard.containers.servers.pgbouncer_variables import entry_for, from_variables
from connguard.containers.start_commands import program
from connguard.model.containers import Runtime
from connguard.model.facts import Pooler, Workload
from connguard.model.values import Map, Unknown, Value

_FOLDERS = ("/etc/pgbouncer", "/bitnami/pgbouncer/conf", "/opt/bitnami/pgbouncer/conf")


def pooler(runtime: Runtime, workload: Workload, image: Row) -> Iterator[Pooler]:
    starts = list(server_starts(runtime, table("servers")["programs"]["pgbouncer"]))
    arguments = starts[-1] if starts else None
    programs = {program(command[0]) for command in commands(runtime) if command}
    if arguments is None and not programs.isdisjoint(table("servers")["client_tools"]):
        return
    files = _ini_files(runtime, arguments or ())
    bouncer = None if files or arguments is None else from_variables(runtime, image.get("style"))
    if bouncer is None:
        bouncer = _from_ini(runtime, files or [("", Unknown("pgbouncer.ini", "is not in the files", runtime.source))])
    bouncer.version = image_version(runtime.image, major="1")
    found = bouncer.pooler(workload.id, workload.name, workload.source)
    yield replace(found, namespace=workload.namespace, labels=workload.labels)


def _ini_files(runtime: Runtime, arguments: Words) -> list[tuple[str, Value]]:
    """The file that it is told to read, else the one in a usual place, else any that is named like it."""
    usual = [f"{folder}/pgbouncer.ini" for folder in _FOLDERS]
    for word in arguments:
        if word.spelling().endswith(".ini") and word.spelling() not in usual:
            return named_file(runtime, word)
    return next((files[:1] for path in (*usual, "*/pgbouncer.ini") if (files := mounted(runtime, path))), [])


def _from_ini(runtime: Runtime, files: Sequence[tuple[str, Value]]) -> PgBouncer:
    sections: dict[int, list[Value]] = defaultdict(list)
    entries: dict[str, Entry] = {}
    users: dict[str, Value] = {}
    unread = None
    for section, key, value, headers in read_lines(runtime, files):
        if not key and section in ("", "databases"):
            entries.setdefault(ANY, entry_for(ANY, unseen(value)))
        if not key and section == "users":
            unread = unseen(value)
        elif section == "pgbouncer" or not (section or key):
            sections[headers].append(Map({key.lower(): value}) if key else value)
        elif key and section == "databases":
            entries[key] = entry_for(ANY if "$" in key else key, entry_settings(value))
        elif key and section == "users":
            users[key] = entry_settings(value)
    source = files[0][1].source
    layers = sections[max(sections, default=0)]  # each [pgbouncer] header starts again from the defaults
    listed = list(entries.values()) or [entry_for(ANY, Value(source))]
    return PgBouncer(layered(*layers, Map({}, source)), listed, Map(users, unlisted=unread))
