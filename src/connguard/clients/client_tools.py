"""Client tools, exporters and migration runners, which hold a connection or two and no pool."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from connguard import catalog
from connguard.catalog import Row
from connguard.containers import images
from connguard.containers.flags import Options
from connguard.containers.start_commands import program
from connguard.model import ranges
from connguard.model.containers import Runtime
from connguard.model.ranges import Range
from connguard.model.values import Value
from connguard.scripts.shell import Command


class Tool(NamedTuple):
    sign: str
    connections: Range
    migrates: bool
    settings: Mapping[str, Value]  # where its flags say that it connects


def recognise(runtime: Runtime, base_image: str, commands: Sequence[Command]) -> Tool | None:
    """A container that runs nothing else. A script's tools run one after the other."""
    rows = [_row_for(program(command.words[0])) for command in commands]
    if row := images.row_for("tools", runtime.image.spelling()) or images.row_for("tools", base_image):
        runs = [(row, Options([word for command in commands for word in command.words], runtime.env))]
    elif commands and all(rows):
        runs = [(row, Options(command.words, command.env)) for row, command in zip(rows, commands, strict=True) if row]
    else:
        return None
    connections = ranges.largest(_connections(row, options, runtime) for row, options in runs)
    host = next(filter(None, (options.first(["-h", "--host"]) for _, options in runs)), None)
    settings = {"DB_HOST": host.value} if host else {}
    return Tool(f"it runs {runs[0][0]['name']}", connections, any("migrates" in row for row, _ in runs), settings)


@lru_cache(maxsize=1024)
def _row_for(name: str) -> Row | None:
    return next((row for row in catalog.table("images")["tools"] if re.fullmatch(row["program"], name)), None)


def _connections(row: Row, options: Options, runtime: Runtime) -> Range:
    figures = row["connections"] if isinstance(row["connections"], list) else [row["connections"]]
    own = ranges.one_of(ranges.default(figure, "pool", row["name"], runtime.source) for figure in figures)
    jobs = options.first(row.get("jobs", ()))
    return own + jobs.figure() if jobs else own
