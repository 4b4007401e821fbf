"""How many of the pools that a reading saw opened are open at once. It is told by rewriting their ways."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from connguard.clients.source.following import is_registered
from connguard.clients.source.mentions import times_named
from connguard.clients.source.openings import CONNECTION, HANDED, PROGRAM, REQUEST, STRAY, USED
from connguard.clients.source.pool_calls import Site, Sites
from connguard.clients.source.program import Program
from connguard.clients.source.singletons import Guard, key_of
from connguard.code.languages.syntax import CONSTRUCTOR, Function
from connguard.code.languages.traits import traits_of
from connguard.code.values import LOOP, RECOVERY, Turn
from connguard.model.source import Source

Way = tuple[Turn, ...]


def settled_sites(found: Sequence[Site], reading: Sites, program: Program) -> list[Site]:
    taken = {guard.at for guard in reading.guards if guard.at}
    is_all_dropped = all(_is_dropped(site, reading) for site in found)
    for site in found:
        root, *turns = site.call.way
        turns += [Turn(start, 0, True, one.source, LOOP) for one, start in site.stack if start in reading.recursive]
        turns = sorted((turn for turn in turns if turn.at not in taken or turn.repeats), key=_time)
        turns += [Turn(site.opened_at, 0, True, site.call.source, HANDED)] * _is_made_for_each_call(
            site, reading, is_all_dropped
        )
        turns = [turn._replace(repeats=turn.repeats and not _ends_in_its_round(site, turn)) for turn in turns]
        if site.is_keyed:  # its key may be one that has a pool already, and only calls without number have more
            site.is_keyed = isinstance(root.fork, Function) or any(turn.repeats for turn in turns)
            turns.append(Turn(site.opened_at))
        _move(site, (_ranked(root, reading, program), *turns))
    sites = _one_for_each_place(found, reading, bool(program.handler))
    first_tries = {site.call.source for site in sites if not _recovers(site)}
    sites = [site for site in sites if not (_recovers(site) and site.call.source in first_tries)]
    for site in _never_used(sites, program):
        _move(site, (*site.call.way, Turn(site.opened_at)))
    return sites


def _move(site: Site, way: Way) -> None:
    site.call = site.call._replace(way=way)


def _time(turn: Turn) -> int:
    return turn.fork if isinstance(turn.fork, int) else 0


def _recovers(site: Site) -> bool:
    return any(turn.kind == RECOVERY for turn in site.call.way)


def _ends_in_its_round(site: Site, turn: Turn) -> bool:
    return turn.kind == LOOP and site.closed_at is not None and _time(turn) >= site.strand


def _is_dropped(site: Site, reading: Sites) -> bool:
    """The function that opened it uses it, and does not keep it."""
    is_kept = site.is_stored or any(value is site.handle for value in reading.returned)
    is_used = site.is_queried and not traits_of(site.call.source.file).has_package_scope
    return not is_kept and (site.pattern.get("library") == CONNECTION or is_used)


def _is_made_for_each_call(site: Site, reading: Sites, is_all_dropped: bool) -> bool:
    """By a method, resolver or job whose callers were not seen, which drops it and does not listen on it."""
    root = site.call.way[0].fork
    if not isinstance(root, Function) or reading.is_handler(root) or "listen" in root.text.lower():
        return False
    if root.is_method or not root.value:
        return _is_dropped(site, reading)
    # Unlike a program's `main`, a job takes something to work on. One that nothing names may be dead code.
    is_a_job = any(part.op in ("name", "map") for part in root.parts) and root.value not in ("main", CONSTRUCTOR)
    lives_on = site.is_handed_on or any(isinstance(part, Function) for part in root.body().walk())
    return (
        is_a_job
        and not lives_on
        and _is_dropped(site, reading)
        and (is_all_dropped or root not in reading.plan.unnamed)
    )


def _ranked(root: Turn, reading: Sites, program: Program) -> Turn:
    if _surely_runs(root.fork, reading, program):
        return PROGRAM
    file = root.fork.source.file if isinstance(root.fork, Function) else str(root.fork)
    is_stray = file not in program.imported and program.is_stray(file, root.fork in reading.plan.unnamed)
    return root._replace(kind=STRAY) if is_stray else root


def _surely_runs(root: object, reading: Sites, program: Program) -> bool:
    if not isinstance(root, Function):
        return root in program.loaded
    if root.source.file.endswith(".go") and root.value in ("init", "main"):
        return root.source.file in program.loaded
    is_used = is_registered(root) or root in reading.plan.widely_used or root in reading.plan.handlers
    return is_used and root.source.file in program.imported


def guard_around(site: Site, guards: Sequence[Guard]) -> Guard | None:
    """That of the oldest place, and of those the innermost."""
    around = [guard for guard in guards if guard.start < site.opened_at < guard.end]
    chosen = min(around, key=lambda guard: (guard.age, -guard.start), default=None)
    return chosen and min((guard for guard in around if guard.place == chosen.place), key=lambda guard: guard.start)


def _one_for_each_place(sites: Sequence[Site], reading: Sites, is_a_function: bool) -> list[Site]:
    """Of the calls that fill one place only the first does anything, and any of them may be the first."""
    by_place: dict[object, dict[int, list[Site]]] = defaultdict(dict)
    ages, kept = {}, []
    guarded = [(site, guard_around(site, reading.guards)) for site in sites]
    in_sight = {site.call.source for site, guard in guarded if guard and not guard.is_supposed}
    for site, guard in guarded:
        if not guard:
            kept.append(site)
        elif not (guard.is_supposed and site.call.source in in_sight):
            by_place[guard.place].setdefault(guard.start, []).append(site)
            ages[guard.place] = guard.age
    for place, runs in by_place.items():
        ways = {start: members[0].call.way for start, members in runs.items()}
        if not ages[place] and any(_serves(way, REQUEST, USED) for way in ways.values()):
            # Some request will get to it. One instance of a function may never get to all.
            is_sure = not (is_a_function or _conditions_on_all(ways))
            anchor: Way = (PROGRAM if is_sure else Turn(place),)
        else:
            anchor = _shared([_before(way, start, ages[place]) for start, way in ways.items()], place)
        distinct: dict[object, tuple[int, list[Site]]] = {}
        for start, members in sorted(runs.items(), key=lambda run: not run[1][0].handle.get("size").present):
            distinct.setdefault(tuple(map(_signature, members)), (start, members))
        for branch, (start, members) in enumerate(distinct.values()):
            choice = [Turn(("first", place), branch)] * (len(distinct) > 1)
            for site in members:
                _move(site, (*anchor, *choice, *(turn for turn in site.call.way[1:] if _time(turn) > start)))
            kept += members
    return sorted(kept, key=lambda site: site.opened_at)


def _serves(way: Way, *kinds: str) -> bool:
    return way[0] == PROGRAM and len(way) > 1 and way[1].kind in kinds


def _conditions_on_all(ways: Mapping[int, Way]) -> set[tuple[Source, int]]:
    """The branches on every way to a guard. Such a condition may well be the same for every request."""
    branches = [
        {(turn.at, turn.branch) for turn in way if turn.at and not turn.kind and _time(turn) < start}
        for start, way in ways.items()
    ]
    return branches[0].intersection(*branches)


def _signature(site: Site) -> object:
    values = (site.get("size"), site.get("overflow"), site.get("url"), site.call.argument(0))
    return site.call.source, *(key_of(value) if value.text() else value.spelling() for value in values)


def _before(way: Way, start: int, age: int) -> Way:
    """The way to a guard. However often that is reached, a place that was there before is filled once."""
    turns = (turn for turn in way[1:] if _time(turn) < start)
    once = (turn._replace(repeats=False) if _time(turn) > age else turn for turn in turns)
    return way[0], *(turn for turn in once if turn.repeats or turn.kind not in (REQUEST, USED))


def _shared(ways: Sequence[Way], place: object) -> Way:
    """One way that is taken whenever any of these is."""
    shortest = min(ways, key=lambda way: (not any(turn.repeats for turn in way), len(way), way[0] != PROGRAM))
    if (
        len(shortest) == 1
        or any(turn.repeats for turn in shortest)
        or all(way[: len(shortest)] == shortest for way in ways)
    ):
        return shortest
    return shortest[0], Turn(place)


def _never_used(sites: Sequence[Site], program: Program) -> list[Site]:
    """A pool connects when it is first used, so one in a variable that nothing names may never, beside one in use."""

    def is_named(name: str) -> bool:
        made = sum(site.variable == name for site in sites)
        return sum(program.tree.search(program.paths, times_named, name, made + 1).values()) > made

    idle = [site for site in sites if len(sites) > 1 and site.variable and not is_named(site.variable)]
    pools = [
        site for site in sites if site.pattern.get("library") != CONNECTION and not any(site is one for one in idle)
    ]
    return idle if any(site.variable for site in pools) else []
