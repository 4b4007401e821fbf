"""Telling a container that only inherits a database's variables from one that uses them."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property

from connguard.clients.settings.sql_evidence import own_variables
from connguard.files.kept import kept
from connguard.files.tree import Tree
from connguard.model.facts import Workload
from connguard.model.source import Source


class Heirs:
    def __init__(self, workloads: Sequence[Workload]) -> None:
        self._workloads = workloads

    def only_inherits(self, workload: Workload) -> bool:
        """Its SQL variables come in bulk, or from lines that serve other workloads too."""
        return all(self._users[line] > 1 for line in _lines(workload))

    @cached_property
    def _users(self) -> Counter[tuple[str, Source | None]]:
        once = {(each.id, each.source): each for each in self._workloads}  # the same one in each environment
        return Counter(line for workload in once.values() for line in _lines(workload))


def _lines(workload: Workload) -> set[tuple[str, Source | None]]:
    variables = (variable for container in workload.containers for variable in own_variables(container))
    return {(variable.name, variable.value.source) for variable in variables if variable.is_sql}


def has_no_sql(tree: Tree, folder: str, handler: str, variables: Collection[str]) -> bool:
    """Whether the source, or what a handler loads of it, was read and neither names SQL nor reads these variables."""
    return kept(tree, folder, _has_no_sql, handler, list(variables))


def _has_no_sql(tree: Tree, folder: str, handler: str, variables: Collection[str]) -> bool:
    from connguard.clients.source.project import project_at
    from connguard.clients.source.sql_words import is_silent

    return is_silent(project_at(tree, folder), handler, variables)
