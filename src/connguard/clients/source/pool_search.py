"""Finding the files that open pools, and reading them against a container's env."""

from collections.abc import Callable, Iterator

from connguard.clients.source.lifetimes import settled_sites
from connguard.clients.source.markers import marks_in
from connguard.clients.source.openings import Context, Opening
from connguard.clients.source.overlap import at_once
from connguard.clients.source.plan import Plan
from connguard.clients.source.pool_calls import Site, Sites
from connguard.clients.source.program import Program, program_of
from connguard.clients.source.project import Project, once
from connguard.clients.source.sizing import openings_at
from connguard.clients.source.survey import Survey
from connguard.code.texts import matching, unreadable_among
from connguard.code.values import Turn, unreadable
from connguard.model import ranges
from connguard.model.ranges import ZERO

Prepare = Callable[[Sites], None]


def read_source(context: Context, language: str, prepare: Prepare | None = None) -> list[Opening]:
    program = program_of(context, language)
    if not program.handler and not _plan(program.surveyed).files:
        program = program.without_entry()  # it gets to its pools in some way that was not followed
    reading = read_sites(context, program, _plan(program.surveyed), prepare)
    found = [site for site in reading.found() if "library" in site.pattern]
    awake = [site for site in found if not _is_idle(site, context.project, language)]
    sites = settled_sites(awake or found, reading, program)
    openings = at_once([(site, list(openings_at(site, reading, context))) for site in sites], program, context)
    errors = unreadable_among(program.tree, program.paths)
    reading.unread += [(unreadable(error, path), path in program.imported) for path, error in errors.items()]
    return openings + list(_of_unread(reading, bool(openings)))


def _of_unread(reading: Sites, has_others: bool) -> Iterator[Opening]:
    """Code that cannot be read adds an unknown if it may open a pool. Otherwise it is only named."""
    for failure, matters in {
        failure.name: (failure, matters) for failure, matters in sorted(reading.unread, key=lambda one: one[1])
    }.values():
        size = ranges.unknown("pool", failure.reason, failure.source, int(not has_others))
        if matters or has_others:
            yield Opening(
                "", size if matters else ZERO, (Turn(failure.name),), at=failure.source, unread=failure.reason
            )


def read_sites(context: Context, program: Program, plan: Plan, prepare: Prepare | None = None) -> Sites:
    reading = Sites(program.project.imports, context.env, context.node_cpus, plan)
    reading.scripts = program.scripts
    if prepare and plan.files:
        prepare(reading)
    reading.read_files()
    return reading


def _is_idle(site: Site, project: Project, language: str) -> bool:
    """Such as the data source that is there only for TypeORM's command line."""
    if site.call.name != site.pattern.get("idle"):
        return False
    return not matching(project.tree, project.sources(language), site.pattern["woken_by"])


@once
def _plan(program: Program) -> Plan:
    return Survey(program, program.tree.search(program.paths, marks_in, program.language, "markers")).plan()
