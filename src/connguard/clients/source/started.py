"""The processes and threads that an application's own code starts."""

from collections.abc import Sequence

from connguard.clients.source.lifetimes import settled_sites
from connguard.clients.source.markers import marks_in
from connguard.clients.source.openings import PROGRAM, Context, Opening
from connguard.clients.source.plan import Plan
from connguard.clients.source.pool_calls import Site
from connguard.clients.source.pool_search import read_sites
from connguard.clients.source.program import Program, program_of
from connguard.clients.source.project import once, pattern
from connguard.clients.source.survey import Survey
from connguard.clients.source.totals import figure_of
from connguard.code.builtins import cpus
from connguard.code.expressions import Expressions
from connguard.code.texts import matching, text_of
from connguard.code.values import RECOVERY, Turn
from connguard.model import ranges
from connguard.model.ranges import ONE, ZERO, Range
from connguard.model.source import Origin


def started_in(context: Context, language: str, kind: str) -> Range:
    """Of "workers", copies of the program in place of one; "helpers", processes beside each; or "threads"."""
    program = program_of(context, language)
    if not (plan := _plan(program.surveyed, kind)).files:
        return ZERO
    reading = read_sites(context, program, plan)
    found = [site for site in reading.found() if site.pattern.get("starts") == kind]
    sites = settled_sites(found, reading, program)
    sites = [site for site in sites if not any(turn.kind == RECOVERY for turn in site.call.way)]
    count = figure_of([_as_opening(site, reading.reader) for site in sites]) if sites else ZERO
    has_primary = any(site.pattern.get("primary_may_connect") for site in sites)
    return _or_more(count, ONE) if has_primary and count.high else count


@once
def _plan(program: Program, kind: str) -> Plan:
    marked = program.tree.search(program.paths, marks_in, program.language, f"starting_{kind}")
    return Survey(program, {file: marked[file] for file in marked if _may_connect(program, file, kind)}).plan()


def with_started(count: Range, more: Range) -> Range:
    """Each of `count` starts up to `more` besides."""
    return _or_more(count, count * more, more) if more.high else count


def _or_more(count: Range, more: Range, cited: Range | None = None) -> Range:
    cited = cited or count
    why = cited.note if cited.is_open else "its code starts more, which may connect too"
    return Range(count.low, count.high + more.high, Origin.UNKNOWN, cited.label, cited.source, why)


def _may_connect(program: Program, file: str, kind: str) -> bool:
    """Whether what a file starts can get to a database."""
    scripts = _scripts_of(program, file) if program.language == "javascript" else [file]
    if kind == "workers" or matching(program.tree, scripts, pattern("uses_models").pattern):
        return True
    if kind == "threads":
        return False
    return bool(program.tree.search(program.graph.reached_from(scripts), marks_in, program.language, "markers"))


def _scripts_of(program: Program, file: str) -> Sequence[str]:
    """The files that the starting file names in a string; itself if it names none."""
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
