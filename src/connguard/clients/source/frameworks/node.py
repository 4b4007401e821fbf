"""Node.js: its source, or else a knexfile, Prisma schema or Strapi config that a framework opens the pool from."""

from functools import partial

from connguard.clients.source.frameworks import convict, node_config
from connguard.clients.source.frameworks.nest_config import NestConfig
from connguard.clients.source.openings import Context, Opening
from connguard.clients.source.pool_calls import Sites
from connguard.clients.source.pool_search import read_source
from connguard.clients.source.project import Project
from connguard.clients.source.sizing import openings_at
from connguard.code.interpreter import Interpreter
from connguard.code.objects import Closure
from connguard.code.values import Call, External, Lazy, Turn, default_export, either, field, force, lift, unfollowed
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Value, alternatives

_KNEXFILE = regex(r"(^|/)knexfile\.[cm]?[jt]s$")
_ORMCONFIG = regex(r"(^|/)ormconfig\.(json|[cm]?[jt]s)$")
_STRAPI = r'"@strapi/strapi"'
_STRAPI_CONFIG = regex(r"(^|/)config/database\.[jt]s$")
_STRAPI_STAGE_CONFIG = regex(r"(^|/)config/env/(?!development/|test/)[^/]+/database\.")


def read(context: Context) -> list[Opening]:
    return read_source(context, "javascript", partial(_prepare, context)) or _from_config(context)


def _prepare(context: Context, sites: Sites) -> None:
    node_config.bind(context, sites)
    convict.bind(context.project, sites)
    NestConfig(context.project, sites.reader)
    files = [path for path in context.project.own_files if _ORMCONFIG.search(path)]
    if len(files) == 1 and not context.env.keys() & {"TYPEORM_CONNECTION", "TYPEORM_URL"}:
        sites.options_files["typeorm"] = Lazy(partial(_exported, sites.reader, files[0]), Source(files[0]))


def _from_config(context: Context) -> list[Opening]:
    project = context.project
    sites = Sites(project.imports, context.env, context.node_cpus)
    node_config.bind(context, sites)
    for path in project.own_files:
        if _KNEXFILE.search(path):
            name, arguments = "knex", [_knex_options(sites.reader, path)]
        elif path.endswith("schema.prisma"):
            name, arguments = ".PrismaClient", []
        elif _STRAPI_CONFIG.search(path) and project.mention("node", _STRAPI):
            name, arguments = "(strapi)", [_strapi_options(sites.reader, path, project)]
        else:
            continue
        sites.hooks[name](Call(name, ABSENT, arguments, Map({}), Source(path), (Turn(path),)))
    return [opening for site in sites.found() for opening in openings_at(site, sites, context)]


def _exported(reader: Interpreter, path: str) -> Value:
    return force(default_export(reader.module((path,))))


def _strapi_options(reader: Interpreter, path: str, project: Project) -> Value:
    """A file for one stage is merged into the main one, which is not followed."""
    config, source = _exported(reader, path), Source(path)
    if any(map(_STRAPI_STAGE_CONFIG.search, project.own_files)):
        return unfollowed(source, "the config of its stage")
    if isinstance(config, Closure):
        return reader.enter(config, ABSENT, [Map({"env": External("(strapi).env", source)})], Map({}))
    return config


def _knex_options(reader: Interpreter, path: str) -> Value:
    config = _exported(reader, path)
    if "client" in config.entries() or not isinstance(config, Map):
        return config

    def for_stage(stage: Value) -> Value:
        name = stage.text() if stage.present else "development"
        return field(config, name) if name else reader.member(config, stage, Source(path))

    options = lift(for_stage, reader.variable("NODE_ENV", Source(path)))
    return either([one for one in alternatives(options) if one.present] or [unfollowed(Source(path))], Source(path))
