"""Finding the files that open pools, and reading them against a container's env."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from connguard import catalog
from connguard.catalog import Row
from connguard.clients.source.openings import Context, Opening
from connguard.clients.source.pool_calls import CONNECTION, Site, Sites
from connguard.clients.source.project import Project, first_match
from connguard.clients.source.reachable_files import loaded_by_handler, loaded_by_modules, modules_in
from connguard.clients.source.sizing import openings_at
from connguard.code.imports import text_of
from connguard.code.interpreter import guarded
from connguard.code.languages import language_of, traits
from connguard.code.languages.syntax import Function
from connguard.files.tree import folder_of, is_within
from connguard.model.ranges import Range
from connguard.model.values import ABSENT, Unknown, Value

_CALLER_LEVELS = 4
_MOST_CALLERS = 40
_DISTINCT_NAME = 8  # a name this long is taken to mean one function, wherever it appears


class Survey(NamedTuple):
    """What has to be read of a project, whatever the env."""

    files: tuple[str, ...]
    leading: re.Pattern[str]
    called: frozenset[Function] = frozenset()  # not to be entered by themselves, which would disturb a singleton
    unused: frozenset[Function] = frozenset()  # in shared packages, and called by nothing in this application


class _AnyEnv(dict[str, Value]):
    """Leaves every branch open."""

    def get(self, name: str, default: object = None) -> Value:
        return Unknown(name, options=(ABSENT, Unknown(name)))


def read_source(
    context: Context, language: str, prepare: Callable[[Sites], None] | None = None, table: str = "markers"
) -> list[Opening]:
    """`table` in the catalog says which files to read."""
    project, rows = context.project, catalog.table("source")[table][language]
    named = tuple(_named_by_command(context, language))
    is_by_file = traits.named(language).imports in ("module", "script")
    handler, modules = (context.handler, modules_in(context.command)) if is_by_file else ("", ())
    if (key := ("survey", table, language, named, handler, modules)) not in project.memo:
        texts = {path: text_of(project.tree, path) for path in (*project.sources(language), *named)}
        loaded = loaded_by_handler(texts, handler)
        marked = _marked(loaded or texts, rows)[0]
        loaded = loaded or _of_program(project, marked, texts, modules)
        if (same_files := ("survey", table, *loaded)) not in project.memo:
            project.memo[same_files] = _survey(project, rows, loaded, marked)
        project.memo[key] = project.memo[same_files]
    survey: Survey = project.memo[key]
    if not survey.files:
        return []
    sites = _read(project, survey, context.env, context.node_cpus, prepare)
    found = [site for site in sites.found() if (site.pattern["library"] == CONNECTION) == (table != "markers")]
    used = [site for site in found if site.call.way[0].fork not in survey.unused]
    awake = [site for site in used if not _is_idle(site, project, language)]
    return [opening for site in awake or used for opening in openings_at(site, sites, context)]


def _of_program(
    project: Project, marked: Sequence[str], texts: Mapping[str, str], modules: Sequence[str]
) -> Mapping[str, str]:
    """Without the folder's other programs, if this one is seen to open a pool. A shared package has other names."""
    loaded = loaded_by_modules(texts, modules) if modules and len(marked) > 1 else None
    if not (loaded and any(path in loaded for path in marked)):
        return texts
    return {path: text for path, text in texts.items() if path in loaded or not is_within(path, project.folder)}


def _is_idle(site: Site, project: Project, language: str) -> bool:
    """Such as the data source that is there only for TypeORM's command line."""
    if site.call.name != site.pattern.get("idle"):
        return False
    if (key := ("woken", site.call.name)) not in project.memo:
        project.memo[key] = first_match(project.tree, project.sources(language), re.compile(site.pattern["woken_by"]))
    return project.memo[key] is None


def _named_by_command(context: Context, language: str) -> Iterator[str]:
    """A script is source when it is what the container runs."""
    project = context.project
    for word in context.command:
        if language_of(word) == language:
            ending = "/" + re.sub(r"^(\./|/app/|/)", "", word)
            own = project.sources(language)
            yield from (
                path for path in project.tree.below(project.folder) if f"/{path}".endswith(ending) and path not in own
            )


def _read(
    project: Project,
    survey: Survey,
    env: Mapping[str, Value],
    node_cpus: Range | None = None,
    prepare: Callable[[Sites], None] | None = None,
) -> Sites:
    sites = Sites(project.imports, env, node_cpus, survey.leading)
    sites.called |= survey.called
    if prepare:
        prepare(sites)
    for file in survey.files:
        sites.reader.module(project.imports.unit_of(file))
    sites.run_uncalled()
    return sites


def _survey(project: Project, rows: Sequence[Row], texts: Mapping[str, str], marked: Sequence[str]) -> Survey:
    """A function that opens a pool opens one for each call, so its callers are read too."""
    files, markers = _marked({path: text for path, text in texts.items() if path in marked}, rows)
    survey = Survey(tuple(files), re.compile("|".join(markers)))
    searched: set[Function] = set()
    for level in range(_CALLER_LEVELS if files else 0):
        sites = guarded(partial(_read, project, survey, _AnyEnv()), files[0])
        if isinstance(sites, Unknown):
            break
        roots = {root for site in sites.found() if isinstance(root := site.call.way[0].fork, Function)} - searched
        called = frozenset(function for function in sites.called if survey.leading.search(f"{function.called_as}("))
        unused, known = set(survey.unused), len(markers)
        for function in sorted((root for root in roots if root.called_as), key=lambda root: root.source):
            callers, is_shared = _callers(function, texts), not is_within(function.source.file, project.folder)
            if callers and (function.parts or is_shared or not level):
                files += [path for path in callers if path not in files]
                markers.append(rf"\b{re.escape(function.called_as)}\(")
            elif is_shared and not callers and not function.is_method:
                unused.add(function)
        searched |= roots
        survey = Survey(tuple(files), re.compile("|".join(markers)), called, frozenset(unused))
        if len(markers) == known:
            break
    return survey


def _marked(texts: Mapping[str, str], rows: Sequence[Row]) -> tuple[list[str], list[str]]:
    files: dict[str, None] = {}
    markers = []
    for row in rows:
        marker = re.compile(row["marker"])
        holders = [path for word in row["words"] for path, text in texts.items() if word in text]
        if marked := [
            path for path in holders if marker.search(texts[path]) and not _is_test_helper(path, texts[path])
        ]:
            files |= dict.fromkeys(marked)
            markers.append(row["marker"])
    return list(files), markers


def _is_test_helper(path: str, text: str) -> bool:
    return path.endswith(".go") and ('\t"testing"\n' in text or "//go:build ignore" in text)


def _callers(function: Function, texts: Mapping[str, str]) -> list[str]:
    name, home = function.called_as, function.source.file
    homes = "|".join(
        map(re.escape, (posixpath.splitext(posixpath.basename(home))[0], posixpath.basename(folder_of(home))))
    )
    word = re.compile(rf"\b{re.escape(name)}\b")
    # A short name means this function only beside its module's: `db.open(`, `import { open } from "./db"`.
    qualified = re.compile(
        rf"(?i:{homes})(\.|\b[^\n]{{0,99}}import\b[^\n]{{0,200}}){word.pattern}|{word.pattern}[^;(]{{0,300}}(from|require).{{0,99}}({homes})"
    )

    def calls(path: str, text: str) -> bool:
        if path.endswith("/__init__.py") and not re.search(rf"{word.pattern}(\(| as )|[=(] *{word.pattern}", text):
            return False  # it only passes the name on
        if path == home or (path.endswith(".go") and folder_of(path) == folder_of(home)):
            return len(word.findall(text)) > (path == home)
        return bool((word if len(name) >= _DISTINCT_NAME else qualified).search(text)) and not _is_test_helper(
            path, text
        )

    return [path for path, text in texts.items() if name in text and calls(path, text)][:_MOST_CALLERS]
