"""Telling a container that only inherits a database's variables from one that uses them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property

from connguard import catalog
from connguard.clients.settings.sql_evidence import own_variables
from connguard.containers.variable_names import classify
from connguard.files.kept import kept
from connguard.files.tree import Tree
from connguard.model.facts import Workload
from connguard.model.source import Source

_OFF_THE_SHELF = re.compile(r"""["']/opt/|subprocess|child_process|os/exec""")  # a layer, or another program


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
    from connguard.clients.source.import_graph import imports_in
    from connguard.clients.source.program import loaded_by_handler
    from connguard.clients.source.project import pattern, project_at
    from connguard.code.imports import text_of
    from connguard.code.languages.traits import language_of, traits_of

    def imported(path: str, text: str) -> str:
        names = (one.name for one in imports_in(text, traits_of(path).imports))
        return " ".join(name for name in names if name not in catalog.table("source")["not_drivers"])

    project = project_at(tree, folder)
    manifests = [path for ecosystem in project.ecosystems for path in project.manifests(ecosystem)]
    if not manifests or (project.dependencies and not handler):
        return False
    texts = {path: text_of(tree, path) for path in project.files if language_of(path)}
    loaded = loaded_by_handler(project, handler) if project.dependencies else texts
    return bool(loaded) and not any(
        not text
        or pattern("speaks_of_sql").search(imported(path, text) if project.dependencies else text)
        or _OFF_THE_SHELF.search(text)
        or any(name in text for name in variables)
        or any(classify(name).is_sql for name in imported(path, text).split())
        for path, text in loaded.items()
        if not path.endswith("__init__.py") or text
    )
