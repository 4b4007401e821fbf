"""For each ecosystem, which readers apply."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

from connguard import catalog
from connguard.catalog import Row
from connguard.catalog.libraries import library
from connguard.clients.source.openings import CONNECTION, FOREIGN, Context, Opening
from connguard.clients.source.program import loaded_by_handler
from connguard.clients.source.project import Project, pattern
from connguard.clients.source.sql_words import any_speaks_of_sql, imported_by, speaks_of_sql
from connguard.clients.source.started import started_in, with_started
from connguard.code.interpreter import guarded
from connguard.code.texts import matches_in_lower_case, text_of
from connguard.code.values import Turn, read_from
from connguard.containers.variable_names import Role, classify
from connguard.files.tree import is_within, join
from connguard.formats.dotenv import sections
from connguard.model import ranges
from connguard.model.ranges import Range
from connguard.model.source import Origin, Source
from connguard.model.values import ABSENT, Unknown, Value


class _PartlyReadEnv(dict[str, Value]):
    """A secret that was not read is where a database's URL or host is usually kept."""

    def get(self, name: str, default: Any = None) -> Any:
        named = classify(name)
        if name in self or not (named.is_sql and named.role in (Role.URL, Role.HOST)):
            return super().get(name, default)
        return Unknown(name, "may be set", options=(ABSENT, read_from(Unknown(name), name)))


def find_openings(context: Context, has_unread_env: bool) -> list[Opening]:
    project = context.project
    env = {**_in_env_files(project), **context.env}
    context = context._replace(env=_PartlyReadEnv(env) if has_unread_env else env)
    openings: list[Opening] = []
    unseen: list[Opening] = []
    for ecosystem in ecosystems_run_by(context):
        libraries = _row(ecosystem)["libraries"]
        named = [name for name in libraries if name in project.dependencies]
        if named or _may_hide_a_library(context, ecosystem):
            found = guarded(partial(_read, context, ecosystem), project.folder)
            openings += [_unknown(named, found.reason, found.source)] if isinstance(found, Unknown) else found
            if not isinstance(found, Unknown) and found and all(one.library == CONNECTION for one in found):
                openings += _unseen(context, ecosystem, [name for name in named if not library(name).is_driver])[:1]
            unseen += [] if found or not _may_use(context, ecosystem) else _unseen(context, ecosystem, named)
    return [opening for opening in openings if opening is not FOREIGN] or unseen[:1]


def ecosystems_run_by(context: Context) -> Sequence[str]:
    program, found = posixpath.basename(context.command[0]) if context.command else "", context.project.ecosystems
    return [name for name in found if pattern("ecosystems", name, "programs").fullmatch(program)] or found


def processes_of(context: Context, started: Range) -> Range:
    """With those that its own code starts. Where its command or a variable gives a count, that is of the workers."""
    running = ecosystems_run_by(context)
    if started.origin is Origin.ASSUMED and len(running) == 1 and (title := _row(running[0]).get("one_process")):
        return ranges.default(1, "processes", title, started.source).playing(ranges.Role.PROCESSES)
    for language in filter(None, map(_importing, running)):
        workers = started_in(context, language, "workers") if started.origin is Origin.ASSUMED else ranges.ZERO
        started = with_started(workers if workers.high else started, started_in(context, language, "helpers"))
    return started


def ignores(context: Context, variables: Iterable[str]) -> bool:
    """Source that has no word of a variable does not connect by it, unless a library or framework reads it."""
    languages = [_importing(name) or ("go" if name == "go" else "") for name in ecosystems_run_by(context)]
    if not all(languages):
        return False
    words = tuple(re.escape(name.lower()) for name in variables)
    paths = [path for language in languages for path in context.project.sources(language)]
    is_implicit = not words or any(word.startswith("pg") for word in words)
    return not is_implicit and not context.project.tree.search(paths, matches_in_lower_case, words)


def _in_env_files(project: Project) -> dict[str, Value]:
    """Numbers in a committed .env file, which the application may or may not load."""
    found: dict[str, Value] = {}
    for path in (join(project.folder, name) for name in (".env", ".env.production")):
        if project.tree.is_file(path):
            for name, value in sections(text_of(project.tree, path), path)[""].items():
                if value.integer() is not None:
                    found[name] = Unknown(name, f"may be taken from {path}", value.source, options=(ABSENT, value))
    return found


def _may_hide_a_library(context: Context, ecosystem: str) -> bool:
    """No dependency file names one, but there is none, or the code may import it from a neighbouring folder."""
    if not _row(ecosystem).get("may_hide_a_library"):
        return False
    return not context.project.manifests(ecosystem) or _is_told_of_sql(context)


def _may_use(context: Context, ecosystem: str) -> bool:
    """A dependency may be left over, or be there for another handler. Some languages load one only by naming it."""
    language = _importing(ecosystem)
    if not language or isinstance(context.env, _PartlyReadEnv) or _is_told_of_sql(context):
        return True
    if loaded := loaded_by_handler(context.project, context.handler):
        return speaks_of_sql(" ".join(imported_by(context.project, loaded)))
    paths = context.project.sources(language)
    return not paths or any_speaks_of_sql(context.project, paths)


def _is_told_of_sql(context: Context) -> bool:
    return any(classify(name).is_sql for name in context.env)


def _unseen(context: Context, ecosystem: str, named: list[str]) -> list[Opening]:
    """A lock file also lists what other packages depend on, and a file further up what other projects do."""
    project, why = context.project, "it depends on {}, and nothing in its source was seen to open a pool"
    names = imported_by(project, loaded_by_handler(project, context.handler))
    imported = {word for name in names for word in (name, *re.split(r"[./]", name))}

    def is_its_own(name: str) -> bool:
        file = project.dependencies[name].file
        is_listed = is_within(file, project.folder) and not file.endswith(".lock")
        return is_listed or not imported.isdisjoint(library(name).dependencies)

    own = filter(is_its_own, named)
    return [_unknown([name], why.format(library(name).title), project.dependencies[name]) for name in own]


def _read(context: Context, ecosystem: str) -> list[Opening]:
    reader = import_module(f"{__package__}.frameworks.{_row(ecosystem)['reader']}")
    return list(reader.read(context))


def _row(ecosystem: str) -> Row:
    row: Row = catalog.table("source")["ecosystems"][ecosystem]
    return row


def _importing(ecosystem: str) -> str:
    """Its language, if that loads a library only by naming it."""
    return _row(ecosystem)["languages"][0] if _row(ecosystem).get("loads_by_name") else ""


def _unknown(named: list[str], why: str, source: Source | None) -> Opening:
    return Opening(named[0] if named else "", ranges.unknown("pool", why, source), (Turn(why),))
