"""For each ecosystem, which readers apply."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from connguard import catalog
from connguard.catalog.libraries import library
from connguard.clients.source.frameworks import django, dotnet, ecto, go_tags, node, quarkus, rails, spring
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

_IMPORT_BY_NAME = {"python": "python", "node": "javascript"}  # the language, by ecosystem
_SQLX_POOL = re.compile(r"(Pg|MySql)Pool(Options::new|::connect)")


def _python(context: Context) -> Iterator[Opening]:
    if "django" in context.project.dependencies or not context.project.manifests("python"):
        yield from django.read(context)
    yield from read_source(context, "python")


def _jvm(context: Context) -> Iterable[Opening]:
    project = context.project
    if "quarkus" in project.dependencies:
        return quarkus.read(context)
    return (
        spring.read(context) if project.version("jvm", r"(spring.?(framework.)?boot)") else read_source(context, "java")
    )


def _php(context: Context) -> Iterator[Opening]:
    dependencies = context.project.dependencies
    name = "laravel" if "laravel" in dependencies else "doctrine"
    yield Opening(name, library(name).default_size(dependencies[name]), (Turn("php"),))


def _sqlx(context: Context) -> Iterator[Opening]:
    """Only reached when nothing in the source sets a size."""
    project = context.project
    for path in project.sources("rust"):
        if source := first_match(project.tree, [path], _SQLX_POOL):
            yield Opening("sqlx", library("sqlx").default_size(source), (Turn(path),))


_READERS: Mapping[str, Callable[[Context], Iterable[Opening]]] = {
    "dotnet": dotnet.read,
    "elixir": ecto.read,
    "go": go_tags.read,
    "jvm": _jvm,
    "node": node.read,
    "php": _php,
    "python": _python,
    "ruby": rails.read,
    "rust": _sqlx,
}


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
        libraries = catalog.table("patterns")["ecosystems"][ecosystem]["libraries"]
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
    if ecosystem not in ("go", "jvm", "node", "python"):
        return False
    return not context.project.manifests(ecosystem) or _is_told_of_sql(context)


def _may_use(context: Context, ecosystem: str) -> bool:
    """A dependency may be left over, or be there for another handler. Some languages load one only by naming it."""
    language = _IMPORT_BY_NAME.get(ecosystem)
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
    language = _IMPORT_BY_NAME.get(ecosystem) if context.handler else None
    return (loaded_by_handler(_texts(context.project, language), context.handler) if language else None) or {}


def _read(context: Context, ecosystem: str, named: list[str]) -> list[Opening]:
    project, patterns = context.project, catalog.table("patterns")
    for language in sorted(patterns["unparsed"].keys() & patterns["ecosystems"][ecosystem]["languages"]):
        if source := first_match(project.tree, project.sources(language), pattern("unparsed", language)):
            return [_unknown(named, f"it is set up in {language.title()} source, which is not read", source)]
    return list(_READERS[ecosystem](context)) or _plain_connections(context, ecosystem)


def _plain_connections(context: Context, ecosystem: str) -> list[Opening]:
    """A function that does one thing at a time holds one connection for each that it opens, or closes each in turn."""
    loaded = _loaded(context, ecosystem)
    if not loaded or any(map(pattern("concurrency").search, loaded.values())):
        return []
    return [
        replace(opening, way=(Turn(number), *(turn for turn in opening.way if turn.repeats)))
        for number, opening in enumerate(read_source(context, _IMPORT_BY_NAME[ecosystem], table="connection_markers"))
        if opening is not FOREIGN
    ]


def _texts(project: Project, language: str) -> Mapping[str, str]:
    return {path: text_of(project.tree, path) for path in project.sources(language)}


def _unknown(named: list[str], why: str, source: Source | None) -> Opening:
    return Opening(named[0] if named else "", ranges.unknown("pool", why, source), (Turn(why),))
