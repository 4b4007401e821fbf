"""Pools as an application's own config and source set them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from connguard.files.tree import Tree
from connguard.model.containers import Pool
from connguard.model.findings import Finding
from connguard.model.ranges import Range
from connguard.model.values import Value


class Application(NamedTuple):
    pools: tuple[Pool, ...]
    sign: str
    consumed: frozenset[str]  # variables that these pools already account for
    findings: tuple[Finding, ...]
    processes: Callable[[Range], Range]  # given those that its command starts
    ignores: Callable[[Iterable[str]], bool]  # whether it surely connects by none of these variables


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
    # Imported here because a scan without source needs none of it.
    from connguard.catalog.libraries import library
    from connguard.clients.source import ecosystems
    from connguard.clients.source.findings import findings_of
    from connguard.clients.source.openings import Context
    from connguard.clients.source.project import project_at
    from connguard.clients.source.totals import pools_of

    words = [word.spelling() for word in command]
    context = Context(project_at(tree, folder), env, words, node_cpus, threads, handler)
    openings = ecosystems.find_openings(context, has_unread_env)
    if not openings:
        return None
    name = next((library(opening.library).title for opening in openings if opening.library), "a SQL library")
    return Application(
        pools_of(openings, env),
        f"its source uses {name}",
        frozenset(variable for opening in openings for variable in opening.consumed),
        tuple(findings_of(openings)),
        partial(ecosystems.processes_of, context),
        partial(ecosystems.ignores, context, openings),
    )
