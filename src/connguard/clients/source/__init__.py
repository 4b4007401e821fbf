"""Pools as an application's own config and source set them."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from connguard.files.tree import Tree
from connguard.model.containers import Pool
from connguard.model.ranges import Range
from connguard.model.source import Source
from connguard.model.values import Value


class Application(NamedTuple):
    pools: tuple[Pool, ...]
    sign: str
    consumed: frozenset[str]  # variables that these pools already account for
    forks: Callable[[], Source | None]  # where it starts further processes itself; slow to find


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
    from connguard.clients.source.ecosystems import find_openings
    from connguard.clients.source.openings import Context
    from connguard.clients.source.project import project_at
    from connguard.clients.source.totals import pools_of

    words = [word.spelling() for word in command]
    context = Context(project_at(tree, folder), env, words, node_cpus, threads, handler)
    openings = find_openings(context, has_unread_env)
    if not openings:
        return None
    name = next((library(opening.library).title for opening in openings if opening.library), "a SQL library")
    consumed = frozenset(variable for opening in openings for variable in opening.consumed)
    return Application(pools_of(openings, env), f"its source uses {name}", consumed, lambda: context.project.forks)
