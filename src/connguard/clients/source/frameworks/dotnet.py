""".NET: a pool for each connection string in appsettings.json or the env, as its code may resize it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from connguard.catalog.libraries import library
from connguard.clients.settings.sql_variables import sql_variables
from connguard.clients.source.openings import Context, Opening, parameter, size_of, unless_in_url
from connguard.clients.source.pool_calls import Sites
from connguard.clients.source.pool_search import read_source
from connguard.code.builtins import or_else
from connguard.code.texts import first_match
from connguard.code.values import Call, Handle, Turn, from_variables, read_from, unfollowed, variables_of, with_number
from connguard.containers.endpoints import read_connection
from connguard.containers.variable_names import Role, classify
from connguard.formats import jsonc
from connguard.formats.masked import Mask
from connguard.model import ranges
from connguard.model.patterns import regex
from connguard.model.ranges import INFINITE, ZERO
from connguard.model.source import Origin
from connguard.model.values import ABSENT, Scalar, Value, keyed_leaves

_SIZE = r"(?im)^(?![ \t]*//).*Max(imum)? ?Pool ?Size"
_VARIABLE = regex(r"(?i)ConnectionStrings(?:__|:)(.+)")


def read(context: Context) -> list[Opening]:
    project = context.project
    name = "npgsql" if "npgsql" in project.dependencies else "mysqlconnector"
    configured = list(_configured(context, name))
    if unpooled := first_match(project.tree, project.sources("csharp"), "(?i)Pooling ?= ?false"):
        why = "its code turns pooling off for some connections"
        return [Opening(name, ranges.unknown("pool", why, unpooled), (Turn(why),))]
    mention = first_match(project.tree, project.sources("csharp"), _SIZE)
    if not mention:
        return configured
    found = read_source(context, "csharp", partial(_bind, context))
    sized = [replace(one, library=name) for one in found if one.size.origin is not Origin.DEFAULT]
    resized = {one.url.source for one in sized}
    others = [one for one in configured if one.url.source not in resized]
    if not sized or len(others) == len(configured) > 1:
        why = "its code sizes a pool in a way that was not followed"
        return [
            replace(one, size=ranges.unknown("pool", why, mention))
            for one in configured or [Opening(name, ZERO, (Turn(why),))]
        ]
    return [*sized, *(others if len(configured) > 1 else ())]


def _bind(context: Context, sites: Sites) -> None:
    """Lets source read its configuration."""
    strings = _connection_strings(context)
    settings = {":".join(keys).lower(): value for file in _files(context) for keys, value in keyed_leaves(file)}
    settings |= {name.replace("__", ":").lower(): read_from(value, name) for name, value in context.env.items()}

    def path_of(call: Call) -> str:
        return ":".join(
            filter(None, (call.receiver.entries().get("(path)", ABSENT).text(), call.argument(0).spelling()))
        )

    def setting(call: Call) -> Value | None:
        path = path_of(call)
        value = settings.get(path.lower()) or from_variables(Value(call.source), [path.replace(":", "__")])
        if call.argument(0).text() is None or (
            not value.present and any(key.endswith(f":{path.lower()}") for key in settings)
        ):
            return None  # it may have been handed a section
        return with_number(or_else(value, call.argument(1)))

    sites.hooks[".GetValue"] = setting
    sites.hooks[".GetSection"] = lambda call: Handle({"(path)": Scalar(path_of(call))}, call.source)
    sites.hooks[".Get"] = lambda call: unfollowed(call.source)
    sites.hooks[".GetConnectionString"] = lambda call: strings.get(call.argument(0).spelling().lower())


def _configured(context: Context, name: str) -> Iterator[Opening]:
    row = library(name)
    for key, text in _connection_strings(context).items():
        is_other = classify(f"ConnectionStrings__{key}").role is not Role.URL
        if is_other or (text.text() is not None and not read_connection(text, Mask()).is_sql):
            continue
        missing = unless_in_url(row.default_size(text.source), text, row.setting)
        size = size_of(row, parameter(text, "Maximum Pool Size", "Max Pool Size"), missing)
        if parameter(text, "Pooling").flag() is False:
            size = ranges.written(INFINITE, "Pooling", text.source)
        yield Opening(name, size, (Turn(key),), text, consumed=variables_of(text))


def _files(context: Context) -> list[Value]:
    """Weakest first."""
    project, env = context.project, context.env
    stage = (env.get("ASPNETCORE_ENVIRONMENT") or env.get("DOTNET_ENVIRONMENT", ABSENT)).text() or "Production"
    names = ("/appsettings.json", f"/appsettings.{stage.lower()}.json")
    paths = (path for name in names for path in project.own_files if f"/{path.lower()}".endswith(name))
    return [project.tree.parsed(path, jsonc.document) for path in paths]


def _connection_strings(context: Context) -> dict[str, Value]:
    env, files = context.env, _files(context)
    found = {key.lower(): value for file in files for key, value in file.get("ConnectionStrings").entries().items()}
    found |= {named[1].lower(): read_from(env[name], name) for name in env if (named := _VARIABLE.fullmatch(name))}
    # Without any of those, the code takes its string from a variable of its own choice.
    own = (variable.name for variable in sql_variables(env) if variable.role is Role.URL)
    return found or {name.lower(): read_from(env[name], name) for name in own}
