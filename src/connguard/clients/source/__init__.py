"""Pools as an application's own config and source set them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from connguard.files.kept import kept
from connguard.files.tree import Tree
from connguard.model.containers import Pool
from connguard.model.findings import Finding
from connguard.model.ranges import Count, Range
from connguard.model.source import Source
from connguard.model.values import Value

if TYPE_CHECKING:
    from connguard.clients.source.openings import Context
    from connguard.clients.source.project import Project


class Application(NamedTuple):
    pools: tuple[Pool, ...]
    sign: str
    consumed: frozenset[str]  # variables that these pools already account for
    findings: tuple[Finding, ...]
    processes: Callable[[Range], Range]  # given those that its command starts
    ignores: Callable[[Iterable[str]], bool]  # whether it surely connects by none of these variables
    smallest: Count  # the least that one place opens, as a pool may be the sum of several


def read_application(
    tree: Tree,
    folder: str,
    env: Mapping[str, Value],
    command: Sequence[Value],
    node_cpus: Range | None,
    threads: Range | None,
    has_unread_env: bool = False,
    handler: str = "",
) -> Application | None:
    """None when the folder uses no SQL library. With `has_unread_env`, a URL or host outside `env` may be set."""
    asked = (dict(env), [word.spelling() for word in command], node_cpus, threads, handler)
    if not (found := kept(tree, folder, _application, has_unread_env, *asked)):
        return None
    pools, sign, consumed, findings, is_all_seen, smallest = found

    def processes(started: Range) -> Range:
        return kept(tree, folder, _processes, started, *asked)

    def ignores(variables: Iterable[str]) -> bool:
        return is_all_seen and kept(tree, folder, _ignores, list(variables), *asked)

    return Application(pools, sign, consumed, findings, processes, ignores, smallest)


def libraries_of(tree: Tree, folder: str) -> Mapping[str, Source]:
    """The SQL libraries that a project's dependency files name, each with the line that does."""
    return dict(kept(tree, folder, _libraries))


def ecosystems_of(tree: Tree, folder: str) -> Sequence[str]:
    return kept(tree, folder, _ecosystems)


def packages_of(tree: Tree, folder: str) -> Sequence[str]:
    """The folders outside a project that its dependency files name."""
    return kept(tree, folder, _packages)


# Each of these imports the readers itself, as an answer that was kept needs none of them.


def _project(tree: Tree, folder: str) -> "Project":
    from connguard.clients.source.project import project_at

    return project_at(tree, folder)


def _libraries(tree: Tree, folder: str) -> list[tuple[str, Source]]:
    return list(_project(tree, folder).dependencies.items())


def _ecosystems(tree: Tree, folder: str) -> Sequence[str]:
    return _project(tree, folder).ecosystems


def _packages(tree: Tree, folder: str) -> Sequence[str]:
    return list(_project(tree, folder).packages.values())


def _context(tree: Tree, folder: str, *asked: Any) -> "Context":
    from connguard.clients.source.openings import Context

    return Context(_project(tree, folder), *asked)


def _application(
    tree: Tree, folder: str, has_unread_env: bool, *asked: Any
) -> tuple[tuple[Pool, ...], str, frozenset[str], tuple[Finding, ...], bool, Count] | None:
    from connguard.catalog.libraries import library
    from connguard.clients.source import ecosystems
    from connguard.clients.source.openings import CONNECTION, findings_of
    from connguard.clients.source.totals import pools_of

    context = _context(tree, folder, *asked)
    openings = ecosystems.find_openings(context, has_unread_env)
    if not openings:
        return None
    libraries = sorted(filter(None, (opening.library for opening in openings)), key=CONNECTION.__eq__)
    name = library(libraries[0]).title if libraries else "a SQL library"
    return (
        pools_of(openings, context.env),
        f"its source uses {name}",
        frozenset(variable for opening in openings for variable in opening.consumed),
        tuple(findings_of(openings)),
        all(opening.at and not opening.unread for opening in openings),
        min((opening.size.low for opening in openings if opening.size.low), default=0),
    )


def _processes(tree: Tree, folder: str, started: Range, *asked: Any) -> Range:
    from connguard.clients.source import ecosystems

    return ecosystems.processes_of(_context(tree, folder, *asked), started)


def _ignores(tree: Tree, folder: str, variables: Sequence[str], *asked: Any) -> bool:
    from connguard.clients.source import ecosystems

    return ecosystems.ignores(_context(tree, folder, *asked), variables)
