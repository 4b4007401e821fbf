"""For each ecosystem, which readers apply."""

import posixpath
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial
from importlib import import_module
from typing import Any

from connguard import catalog
from connguard.catalog import Row
from connguard.catalog.libraries import library
from connguard.clients.source.openings import FOREIGN, Context, Opening
from connguard.clients.source.pool_search import read_source
from connguard.clients.source.project import Project, first_match, pattern
from connguard.clients.source.reachable_files import imported_words, loaded_by_handler
from connguard.code.imports import text_of
from connguard.code.interpreter import guarded
from connguard.code.values import Turn, read_from
from connguard.containers.variable_names import Role, classify
from connguard.files.tree import is_within, join
from connguard.formats.dotenv import sections
from connguard.model import ranges
from connguard.model.source import Source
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
    program = posixpath.basename(context.command[0]) if context.command else ""
    running = [name for name in project.ecosystems if pattern("ecosystems", name, "programs").fullmatch(program)]
    openings: list[Opening] = []
    unseen: list[Opening] = []
    for ecosystem in running or project.ecosystems:
        libraries = _row(ecosystem)["libraries"]
        named = [name for name in libraries if name in project.dependencies]
        if named or _may_hide_a_library(context, ecosystem):
            found = guarded(partial(_read, context, ecosystem, named), project.folder)
            openings += [_unknown(named, found.reason, found.source)] if isinstance(found, Unknown) else found
            unseen += [] if found or not _may_use(context, ecosystem) else _unseen(context, ecosystem, named)
    return [opening for opening in openings if opening is not FOREIGN] or unseen[:1]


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
    if loaded := _loaded(context, ecosystem):
        return any(_speaks_of_sql(" ".join(imported_words(text) or ())) for text in loaded.values())
    texts = _texts(context.project, language)
    return not texts or any(map(_speaks_of_sql, texts.values()))


@lru_cache(maxsize=8192)
def _speaks_of_sql(text: str) -> bool:
    return pattern("speaks_of_sql").search(text) is not None


def _is_told_of_sql(context: Context) -> bool:
    return any(classify(name).is_sql for name in context.env)


def _unseen(context: Context, ecosystem: str, named: list[str]) -> list[Opening]:
    """A lock file also lists what other packages depend on, and a file further up what other projects do."""
    project, why = context.project, "it depends on {}, and nothing in its source was seen to open a pool"
    imported = {word for text in _loaded(context, ecosystem).values() for word in imported_words(text) or ()}

    def is_its_own(name: str) -> bool:
        file = project.dependencies[name].file
        is_listed = is_within(file, project.folder) and not file.endswith(".lock")
        return is_listed or not imported.isdisjoint(library(name).dependencies)

    own = filter(is_its_own, named)
    return [_unknown([name], why.format(library(name).title), project.dependencies[name]) for name in own]


def _loaded(context: Context, ecosystem: str) -> Mapping[str, str]:
    """The files that a function's handler loads; empty if it has none or they cannot be told."""
    language = _importing(ecosystem) if context.handler else None
    return (loaded_by_handler(_texts(context.project, language), context.handler) if language else None) or {}


def _read(context: Context, ecosystem: str, named: list[str]) -> list[Opening]:
    project, patterns = context.project, catalog.table("source")
    for language in sorted(patterns["unparsed"].keys() & _row(ecosystem)["languages"]):
        if source := first_match(project.tree, project.sources(language), pattern("unparsed", language)):
            return [_unknown(named, f"it is set up in {language.title()} source, which is not read", source)]
    reader = import_module(f"{__package__}.frameworks.{_row(ecosystem)['reader']}")
    return list(reader.read(context)) or _plain_connections(context, ecosystem)


def _plain_connections(context: Context, ecosystem: str) -> list[Opening]:
    """A function that does one thing at a time holds one connection for each that it opens, or closes each in turn."""
    loaded = _loaded(context, ecosystem)
    if not loaded or any(map(pattern("concurrency").search, loaded.values())):
        return []
    return [
        replace(opening, way=(Turn(number), *(turn for turn in opening.way if turn.repeats)))
        for number, opening in enumerate(read_source(context, _importing(ecosystem), table="connection_markers"))
        if opening is not FOREIGN
    ]


def _row(ecosystem: str) -> Row:
    row: Row = catalog.table("source")["ecosystems"][ecosystem]
    return row


def _importing(ecosystem: str) -> str:
    """Its language, if that loads a library only by naming it."""
    return _row(ecosystem)["languages"][0] if _row(ecosystem).get("loads_by_name") else ""


def _texts(project: Project, language: str) -> Mapping[str, str]:
    return {path: text_of(project.tree, path) for path in project.sources(language)}


def _unknown(named: list[str], why: str, source: Source | None) -> Opening:
    return Opening(named[0] if named else "", ranges.unknown("pool", why, source), (Turn(why),))
