"""Whether source has any word of SQL in it, in its text or in what it imports."""

import re
from collections.abc import Collection

from connguard import catalog
from connguard.clients.source.import_names import imports_in
from connguard.clients.source.program import loaded_by_handler
from connguard.clients.source.project import Project
from connguard.code.languages.traits import language_of, named
from connguard.code.texts import matches_in_lower_case, matching
from connguard.containers.variable_names import classify


def speaks_of_sql(text: str) -> bool:
    return matches_in_lower_case(text, _words())


def any_speaks_of_sql(project: Project, paths: Collection[str]) -> bool:
    return any(project.tree.search((path,), matches_in_lower_case, _words()) for path in paths)


def imported_by(project: Project, paths: Collection[str]) -> set[str]:
    names: set[str] = set()
    for language in set(map(language_of, paths)):
        own = [path for path in paths if language_of(path) == language]
        for imported in project.tree.search(own, imports_in, named(language).imports).values():
            names.update(one.name for one in imported)
    return names


def is_silent(project: Project, handler: str, variables: Collection[str]) -> bool:
    """With a SQL library among its dependencies, only a handler that imports none of them is."""
    table = catalog.table("source")
    if not any(map(project.manifests, project.ecosystems)) or (project.dependencies and not handler):
        return False
    paths = loaded_by_handler(project, handler) if project.dependencies else list(filter(language_of, project.files))
    with_text = matching(project.tree, paths, "(?s).")
    if not paths or any(path not in with_text and not path.endswith("__init__.py") for path in paths):
        return False
    names = imported_by(project, paths).difference(table["not_drivers"])
    return not (
        (speaks_of_sql(" ".join(names)) if project.dependencies else any_speaks_of_sql(project, paths))
        or any(classify(name).is_sql for name in names)
        or matching(project.tree, paths, *table["off_the_shelf"], *map(re.escape, variables))
    )


def _words() -> tuple[str, ...]:
    return tuple(catalog.table("source")["speaks_of_sql"])
