"""Finding the files that open pools, and reading them against a container's env."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from connguard import catalog
from connguard.clients.source.following import Plan, is_registered
from connguard.clients.source.lifetimes import guard_around, settled_sites
from connguard.clients.source.markers import marks_in
from connguard.clients.source.openings import REQUEST, Context, Opening
from connguard.clients.source.overlap import at_once
from connguard.clients.source.pool_calls import Site, Sites
from connguard.clients.source.program import Program, program_of
from connguard.clients.source.project import Project, once
from connguard.clients.source.references import References, references_to
from connguard.clients.source.sizing import openings_at
from connguard.code.languages.syntax import Function
from connguard.code.texts import matching, unreadable_among
from connguard.code.values import PARAMETER, Turn, field, unreadable
from connguard.files.tree import is_within
from connguard.model import ranges
from connguard.model.ranges import ZERO, Range
from connguard.model.values import ABSENT, Unknown, Value

Prepare = Callable[[Sites], None]
_CALLER_LEVELS = 8
_MOST_FILES = 40  # that are read because they call something
_MOST_FILES_FOR_A_SINGLETON = 6  # its callers only show that it is used


class _AnyEnv(dict[str, Value]):
    """Leaves every branch open."""

    def get(self, name: str, default: object = None) -> Value:
        return Unknown(name, options=(ABSENT, Unknown(name)))


def read_source(context: Context, language: str, prepare: Prepare | None = None) -> list[Opening]:
    program, reading = read_sites(context, language, "markers", prepare)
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


def read_sites(context: Context, language: str, table: str, prepare: Prepare | None = None) -> tuple[Program, Sites]:
    """`table` in the catalog says which files to read."""
    program = program_of(context, language)
    if not program.handler and table == "markers" and not _plan(program, table).files:
        program = program.without_entry()  # it gets to its pools in some way that was not followed
    return program, _read(program, _plan(program, table), context.env, context.node_cpus, prepare)


def _is_idle(site: Site, project: Project, language: str) -> bool:
    """Such as the data source that is there only for TypeORM's command line."""
    if site.call.name != site.pattern.get("idle"):
        return False
    return not matching(project.tree, project.sources(language), site.pattern["woken_by"])


def _read(
    program: Program,
    plan: Plan,
    env: Mapping[str, Value],
    node_cpus: Range | None = None,
    prepare: Prepare | None = None,
) -> Sites:
    imports = program.project.imports
    reading = Sites(imports, env, node_cpus, plan)
    reading.scripts = program.scripts
    if prepare and plan.files:
        prepare(reading)
    for file in plan.files:
        reading.reader.imported(imports.unit_of(file))
    reading.run_uncalled()
    return reading


@once
def _plan(program: Program, table: str) -> Plan:
    return _Survey(program, table).plan()


def marked_files(program: Program, table: str) -> Mapping[str, list[str]]:
    """By marker."""
    marked = program.tree.search(program.paths, marks_in, program.language, table)
    found: dict[str, list[str]] = {}
    marks = [(mark, path) for path, own in marked.items() for mark in own]
    for mark, path in sorted(marks, key=lambda one: one[0].rank):
        found.setdefault(mark.marker, []).append(path)
    return found


class _Survey:
    """A function that opens a pool opens one for each call, so its callers are read too, and theirs."""

    def __init__(self, program: Program, table: str) -> None:
        self._program = program
        marked = marked_files(program, table)
        self._markers = list(marked)
        self._files = dict.fromkeys(path for paths in marked.values() for path in paths)
        self._own = len(self._files)
        self._references: dict[Function, References] = {}
        self._followed: set[Function] = set()
        self._handlers: set[Function] = set()

    def plan(self) -> Plan:
        """It grows by a level of callers at a time, for as long as all of it can be read."""
        plan = Plan()
        for _ in range(_CALLER_LEVELS if self._files else 0):
            known, followed = (len(self._markers), len(self._files), len(self._handlers)), set(self._followed)
            larger = Plan(tuple(self._files), re.compile("|".join(self._markers)), handlers=frozenset(self._handlers))
            reading = _read(self._program, larger, _AnyEnv())
            if plan.files and reading.reader.is_spent:
                break
            for site in (*reading.found(), *reading.prepared):
                self._search(site, reading)
            is_done = known == (len(self._markers), len(self._files), len(self._handlers))
            plan = self._completed(larger, reading, self._followed if is_done else followed)
            if is_done:
                break
        return plan

    def _completed(self, plan: Plan, reading: Sites, followed: set[Function]) -> Plan:
        left = {function for function, found in self._references.items() if found.files} - followed
        unnamed = frozenset(filter(self._is_unnamed, self._references.keys() - reading.called))
        plan = replace(plan, unnamed=unnamed, unused=frozenset(filter(self._is_unused, unnamed)))
        return replace(plan, called=frozenset(reading.called & followed), widely_used=frozenset(left))

    def _search(self, site: Site, reading: Sites) -> None:
        guard = guard_around(site, reading.guards)
        is_settled = guard is not None and not guard.age and not _needs_its_caller(site)
        for depth, (function, _) in reversed(list(enumerate(site.stack, 1))):
            if function not in self._references:
                self._references[function] = references_to(function, self._program)
                self._handlers |= {function} if self._is_handler(function) else set()
            names, files = self._references[function]
            is_outside = is_settled and guard is not None and depth <= guard.depth
            is_open = not is_settled and any(turn.kind == REQUEST for turn in site.call.way)
            most = _MOST_FILES_FOR_A_SINGLETON if is_outside or is_open else _MOST_FILES
            fits = len(files) <= most and len({*self._files, *files}) - self._own <= most
            if function not in self._followed and (fits or files in ([], [function.source.file])):
                self._followed.add(function)
                self._files |= dict.fromkeys(files)
                self._markers += [rf"\b{re.escape(name)}\b" for name in names if files]
            elif is_outside and function not in self._followed:
                return  # it is in use, and that is all that its callers could tell

    def _is_handler(self, function: Function) -> bool:
        program, (names, files) = self._program, self._references[function]
        if function.source.file in program.entries and program.handler.endswith(f".{function.called_as}"):
            return True
        forms = catalog.table("source")["per_request"]["references"]
        routed = [form.replace("{name}", re.escape(name)) for name in names for form in forms]
        return bool(matching(program.tree, files, *routed))

    def _is_unnamed(self, function: Function) -> bool:
        """A framework may call a method or a decorated function without naming it."""
        names, files = self._references[function]
        is_called = function.is_method or is_registered(function) or function in self._handlers
        return bool(names) and not (files or is_called or function.value in ("init", "main"))

    def _is_unused(self, function: Function) -> bool:
        """Or what an entry point exports."""
        program, home = self._program, function.source.file
        is_private = home not in program.entries or home in (program.scripts or ())
        return not is_within(home, program.project.folder) or (program.is_whole and is_private)


def _needs_its_caller(site: Site) -> bool:
    """For its size or its URL."""
    size, url = (field(site.handle, key) for key in ("size", "url"))
    is_open = isinstance(size, Unknown) and not (size.refs or size.options)
    return is_open or any(getattr(part, "why", "") == PARAMETER for part in getattr(url, "parts", (url,)))
