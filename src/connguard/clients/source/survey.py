"""Works out a program's plan. A function that opens a pool opens one for each call, so its callers are read too."""

import re
from collections.abc import Collection, Mapping, Sequence

from connguard import catalog
from connguard.clients.source.following import is_registered
from connguard.clients.source.lifetimes import guard_around
from connguard.clients.source.markers import Mark
from connguard.clients.source.openings import REQUEST
from connguard.clients.source.plan import Plan, has_any_name
from connguard.clients.source.pool_calls import Site, Sites
from connguard.clients.source.program import Program
from connguard.clients.source.references import References, is_known_by_name, references_to
from connguard.code.languages.syntax import Function
from connguard.code.texts import matching
from connguard.code.values import PARAMETER, field
from connguard.files.tree import is_within
from connguard.model.values import ABSENT, Unknown, Value

_CALLER_LEVELS = 8
_MOST_STEPS_FOR_A_HELPER = 1500  # no size is needed yet
_MOST_FILES = 40  # that are read because they call something
_MANY_USERS = 6  # more files than this show that a function is in use, without being read


class _AnyEnv(dict[str, Value]):
    """Leaves every branch open."""

    def get(self, name: str, default: object = None) -> Value:
        return Unknown(name, options=(ABSENT, Unknown(name)))


class Survey:
    def __init__(self, program: Program, marked: Mapping[str, Sequence[Mark]]) -> None:
        self._program = program
        marks = sorted(((mark, path) for path, own in marked.items() for mark in own), key=lambda one: one[0].rank)
        self._markers = tuple(dict.fromkeys(mark.marker for mark, _ in marks))
        self._files = dict.fromkeys(path for _, path in marks)
        self._own = len(self._files)
        self._references: dict[Function, References] = {}
        self._followed: dict[Function, None] = {}  # those whose callers are read
        self._handlers: set[Function] = set()
        self._called: set[Function] = set()

    def plan(self) -> Plan:
        """It grows by a level of callers at a time, for as long as all of it can be read."""
        plan, steps = Plan(), 0
        latest: Collection[Function] = ()
        for _ in range(_CALLER_LEVELS if self._files else 0):
            followed = set(self._followed)
            by_name = {one.called_as: one for one in self._followed if is_known_by_name(one, self._program)}
            larger = Plan(
                tuple(self._files), self._markers, self._names_of(followed), frozenset(self._handlers), by_name
            )
            reading = self._read(larger, latest)
            steps += reading.reader.steps
            if plan.files and steps > reading.most_steps_in_all:
                break
            self._called |= reading.called
            for site in (*reading.found(), *reading.prepared):
                self._search(site, reading)
            latest = [one for one in self._followed if one not in followed and self._references[one].files]
            plan = self._completed(larger, followed if latest else set(self._followed))
            if not latest:
                break
        return plan

    def _read(self, plan: Plan, latest: Collection[Function]) -> Sites:
        """After the first level, only what names one of the latest functions can lead anywhere new."""
        if latest:
            files = {file for function in latest for file in self._references[function].files}
            plan = plan._replace(files=tuple(file for file in plan.files if file in files))
        reading, names = Sites(self._program.project.imports, _AnyEnv(), None, plan), self._names_of(latest)
        reading.scripts, reading.most_steps_for_a_helper = self._program.scripts, _MOST_STEPS_FOR_A_HELPER
        reading.read_files(lambda function: not latest or has_any_name(function.text, names))
        return reading

    def _names_of(self, functions: Collection[Function]) -> frozenset[str]:
        references = map(self._references.__getitem__, functions)
        return frozenset(name for names, files in references if files for name in names)

    def _completed(self, plan: Plan, followed: set[Function]) -> Plan:
        unnamed = frozenset(filter(self._is_unnamed, self._references.keys() - self._called))
        return plan._replace(
            handlers=frozenset(self._handlers),
            called=frozenset(self._called & followed),
            unused=frozenset(filter(self._is_unused, unnamed)),
            unnamed=unnamed,
            widely_used=frozenset(one for one, found in self._references.items() if found.files).difference(followed),
        )

    def _search(self, site: Site, reading: Sites) -> None:
        guard = guard_around(site, reading.guards)
        is_settled = guard is not None and not guard.age and not _needs_its_caller(site)
        for depth, (function, _) in reversed(list(enumerate(site.stack, 1))):
            if function not in self._references:
                self._references[function] = references_to(function, self._program)
                self._handlers |= {function} if self._is_handler(function) else set()
            files = self._references[function].files
            is_outside = is_settled and guard is not None and depth <= guard.depth
            is_open = not is_settled and any(turn.kind == REQUEST for turn in site.call.way)
            most = _MANY_USERS if is_outside or is_open else _MOST_FILES
            fits = len(files) <= most and len({*self._files, *files}) - self._own <= most
            if function not in self._followed and (fits or files in ([], [function.source.file])):
                self._followed[function] = None
                self._files |= dict.fromkeys(files)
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
