"""Django: a connection for each thread and alias in DATABASES, or psycopg's pool."""

from collections.abc import Iterator

from connguard.catalog.libraries import library
from connguard.clients.source.openings import FOREIGN, Context, Opening, any_of, is_foreign, size_of
from connguard.code.builtins import or_else
from connguard.code.interpreter import Interpreter
from connguard.code.objects import Class
from connguard.code.texts import holding, text_of
from connguard.code.values import Call, Slots, Turn, either, field, force, variables_of
from connguard.files.seen import ends_with
from connguard.files.tree import folder_of, join
from connguard.model import ranges
from connguard.model.patterns import regex
from connguard.model.ranges import Range
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Scalar, Unknown, Value, alternatives

_NAMED_MODULE = regex(r"""(?m)^[^#\n]*DJANGO_SETTINGS_MODULE["']\s*(?:,|\]\s*=)\s*["']([\w.]+)["']""")
_ASYNC_SERVER = regex(r"(?i)asgi|uvicorn|daphne|hypercorn")
_BY_VARIABLE = ("dj_database_url.config", ".db", ".db_url", ".dj_db_url")
_BY_URL = ("dj_database_url.parse", ".db_url_config")


def read(context: Context) -> Iterator[Opening]:
    for branch, path in enumerate(_settings_files(context)):
        yield from _openings(context, path, (Turn("django", branch),))


def _settings_files(context: Context) -> list[str]:
    project = context.project
    files = [path for path in project.files if path.endswith(".py")]
    chosen = context.env.get("DJANGO_SETTINGS_MODULE", ABSENT)
    modules = [word.partition("=")[2] for word in context.command if word.startswith("--settings=")]
    if chosen.present and not modules:
        modules = [chosen.spelling()]
    for entries in (("wsgi.py", "asgi.py"), ("manage.py", "celery.py")):
        texts = [text_of(project.tree, path) for path in files if path.endswith(entries)] if not modules else []
        modules += [module for text in texts for module in _NAMED_MODULE.findall(text)]
    endings = tuple(f"/{module.replace('.', '/')}{end}" for module in modules for end in (".py", "/__init__.py"))
    named = [path for path in project.tree.where(project.folder, ends_with, ".py") if f"/{path}".endswith(endings)]
    settings = [path for path in files if "settings" in path.removeprefix(join(project.folder, ""))]
    return named or list(holding(project.tree, settings, "DATABASES"))


def _openings(context: Context, path: str, way: tuple[Turn, ...]) -> Iterator[Opening]:
    reader = Interpreter(context.project.imports, context.env, context.node_cpus)
    tree, parts = context.project.tree, list[str]()

    def from_url(call: Call) -> Value:
        variable = call.argument(0, "env").text() or "DATABASE_URL"
        url = call.argument(0, "url") if call.name.endswith(_BY_URL) else reader.variable(variable, call.source)
        engine = [("ENGINE", Scalar("as in the URL"))] if url.present else []
        return Map(Slots([("URL", url), *engine, ("OPTIONS", Map(Slots(), call.source))]), call.source)

    def include(call: Call) -> None:
        names = (tree.resolve(folder_of(call.source.file), name.spelling()) for name in call.arguments)
        parts.extend(filter(tree.is_file, filter(None, names)))

    reader.policy.hooks |= dict.fromkeys((*_BY_VARIABLE, *_BY_URL), from_url)
    reader.policy.hooks["split_settings.tools.include"] = include
    module = reader.module((path,))
    # django-split-settings runs its files in one scope.
    databases = _databases(reader.module((path, *parts)) if parts else module, context)
    for branch, aliases in enumerate(alternatives(databases)):
        inner = (*way, Turn(path, branch))
        if (rest := aliases.rest()) or not aliases.present:
            why = rest.reason if rest else "DATABASES is not set in plain sight"
            yield Opening("django", ranges.unknown("pool", why, aliases.source or Source(path)), inner)
        for alias in map(force, aliases.entries().values()):
            if alias.entries() or alias.rest():  # an empty alias is never connected to
                yield _alias(context, alias, inner)


def _databases(module: Value, context: Context) -> Value:
    """django-configurations keeps the settings in classes, of which a variable names one."""
    classes = {
        name: one for name, one in module.entries().items() if isinstance(one, Class) and "DATABASES" in one.items
    }
    chosen = classes.get(context.env.get("DJANGO_CONFIGURATION", ABSENT).spelling())
    if "DATABASES" in module.entries() or not classes:
        return field(module, "DATABASES")
    return either([field(one, "DATABASES") for one in ([chosen] if chosen else classes.values())], module.source)


def _alias(context: Context, alias: Value, way: tuple[Turn, ...]) -> Opening:
    url, engine = field(alias, "URL"), field(alias, "ENGINE")
    engines = [option.spelling() for option in alternatives(engine)]
    if is_foreign(url) or all("sqlite" in name or "dummy" in name for name in engines):
        return FOREIGN
    pools = alternatives(field(alias, "OPTIONS", "pool"))
    sizes = [_size(context, pool, alias.source, engines) for pool in pools]
    consumed = [name for pool in pools for key in ("max_size", "min_size") for name in variables_of(field(pool, key))]
    size = any_of(sizes, "the pool option depends on a condition", alias.source)
    return Opening("django", size, way, or_else(url, field(alias, "HOST")), consumed=consumed)


def _size(context: Context, pool: Value, source: Source | None, engines: list[str]) -> Range:
    row = library("psycopg_pool")
    if isinstance(pool, Unknown) or (isinstance(pool, Map) and (pool.items or pool.unlisted)):
        return size_of(row, or_else(field(pool, "max_size"), field(pool, "min_size")), row.default_size(pool.source))
    if pool.flag():
        return row.default_size(pool.source)
    if any("pool" in engine for engine in engines):
        return ranges.unknown("pool", "its database backend keeps a pool of its own", source)
    if any(map(_ASYNC_SERVER.search, context.command)):
        return ranges.unknown("pool", "under ASGI, Django opens a connection for each request in flight", source)
    return context.threads or library("django").default_size(source)
