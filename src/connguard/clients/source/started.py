"""The processes and threads that an application's own code starts."""

from collections.abc import Sequence
from typing import NamedTuple

from connguard.clients.source.lifetimes import settled_sites
from connguard.clients.source.markers import marks_in
from connguard.clients.source.openings import PROGRAM, Context, Opening
from connguard.clients.source.pool_calls import Site
from connguard.clients.source.pool_search import read_sites
from connguard.clients.source.program import Program
from connguard.clients.source.project import pattern
from connguard.clients.source.totals import figure_of
from connguard.code.builtins import cpus
from connguard.code.expressions import Expressions
from connguard.code.texts import matching, text_of
from connguard.code.values import RECOVERY, Turn
from connguard.model import ranges
from connguard.model.ranges import ONE, ZERO, Range
from connguard.model.source import Origin


class Started(NamedTuple):
    workers: Range = ZERO  # copies of the whole program, in place of one
    helpers: Range = ZERO  # processes beside each of those, which may connect
    threads: Range = ZERO  # that may use a connection of their own


def started_in(context: Context, language: str) -> Started:
    program, reading = read_sites(context, language, "start_markers")
    sites = settled_sites([site for site in reading.found() if "starts" in site.pattern], reading, program)
    sites = [site for site in sites if not any(turn.kind == RECOVERY for turn in site.call.way)]
    figures = {}
    for kind in Started._fields:
        own = [site for site in sites if site.pattern["starts"] == kind and _may_connect(site, program)]
        figures[kind] = figure_of([_as_opening(site, reading.reader) for site in own]) if own else ZERO
    started = Started(**figures)
    has_primary = any(site.pattern.get("primary_may_connect") for site in sites)
    return started._replace(workers=_or_more(started.workers, ONE)) if has_primary and started.workers.high else started


def with_started(count: Range, more: Range) -> Range:
    """Each of `count` starts up to `more` besides."""
    return _or_more(count, count * more, more) if more.high else count


def _or_more(count: Range, more: Range, cited: Range | None = None) -> Range:
    cited = cited or count
    why = cited.note if cited.is_open else "its code starts more, which may connect too"
    return Range(count.low, count.high + more.high, Origin.UNKNOWN, cited.label, cited.source, why)


def _may_connect(site: Site, program: Program) -> bool:
    """Whether the code that it runs can get to a database."""
    file, kind = site.call.source.file, site.pattern["starts"]
    scripts = _scripts_of(site, program) if site.pattern.get("runs_a_script") else [file]
    if kind == "workers" or matching(program.tree, scripts, pattern("uses_models").pattern):
        return True
    if kind == "threads":
        return False
    return bool(program.tree.search(program.graph.reached_from(scripts), marks_in, program.language, "markers"))


def _scripts_of(site: Site, program: Program) -> Sequence[str]:
    """The files that the starting file names in a string; itself if it names none."""
    file = site.call.source.file
    stems = pattern("script_name").findall(text_of(program.tree, file))
    return [path for path in program.graph.paths if path.rpartition("/")[2].rpartition(".")[0] in stems] or [file]


def _as_opening(site: Site, reader: Expressions) -> Opening:
    row, source = site.pattern, site.call.source
    label, default = row["label"], row.get("default", 1)
    if default == "cpus":
        missing = cpus(reader, source).count(label)
    elif default == "unknown":
        missing = ranges.unknown(label, "its code starts workers of its own", source)
    else:
        missing = ranges.default(default, label, site.call.name.lstrip("."), source)
    count = site.get("size").count(label, missing)
    way = site.call.way if site.call.way[0] == PROGRAM else (*site.call.way, Turn(site.opened_at))
    return Opening("", count, way, at=source)
