"""Rust: the builders of sqlx, SeaORM, deadpool, bb8 and r2d2, and settings that clap, envconfig or envy read."""

import re
from collections.abc import Iterable
from functools import partial

from connguard import catalog
from connguard.clients.source.openings import Context, Opening
from connguard.clients.source.pool_calls import Sites
from connguard.clients.source.pool_search import read_source
from connguard.code.builtins import or_else
from connguard.code.texts import holding, matching, text_of
from connguard.code.values import Call, Handle, unfollowed, with_number
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Scalar, Value

_DESCRIBED = r"#\[(?:arg|clap|structopt|envconfig)\(([^\]]*+)\]\s*+(?://.*\s*+)*+(?:pub(?:\(\w+\))? )?{name}:"
_VARIABLE = regex(r"""\b(?:env|from)\b(?:\s*[=(]\s*"(\w+)")?""")
_ENVY = "envy::from_env"  # it fills each field from the variable of its name
_DEFAULT = regex(r"""\bdefault(?:_value(?:_t)?)?\s*[=(]\s*"?(\w+)""")


def read(context: Context) -> Iterable[Opening]:
    return read_source(context, "rust", partial(_bind, context))


def _bind(context: Context, sites: Sites) -> None:
    methods = catalog.table("source")["builders"]
    generic = context.project.version("rust", r"(deadpool)(?![-_]redis)", r"(bb8)(?![-_]redis)") or "r2d2"

    def size(call: Call) -> Value | None:
        if not isinstance(call.receiver, Handle):
            return None
        given = call.argument(0)
        sites.reader.put(call.receiver, "size", given if given.present else unfollowed(call.source))
        return call.receiver

    def opened(name: str, call: Call, options: Value = ABSENT) -> Value | None:
        options = options.otherwise(call.receiver)
        if (
            not (isinstance(options, Handle) or options is not call.receiver)
            or "redis" in call.argument(0).spelling().lower()
        ):
            return None
        return sites.hooks[name](call._replace(name=name, arguments=[call.argument(0), options]))

    built = partial(opened, f"{generic}.Pool")
    sites.hooks |= dict.fromkeys(methods["size"], size) | dict.fromkeys(methods["build"], built)
    sites.hooks |= dict.fromkeys(methods["connect"], partial(opened, "Pool.connect"))
    sites.hooks["Pool.new"] = partial(built, options=Map({}))
    sites.hooks[".create_pool"] = lambda call: built(call, unfollowed(call.source, "its configuration"))
    sites.by_field = partial(_setting, context, sites)


def _setting(context: Context, sites: Sites, name: str) -> Value | None:
    """The one field of this name that an attribute describes, or that envy fills."""
    project, wanted = context.project, _DESCRIBED.format(name=re.escape(name))
    paths = matching(project.tree, holding(project.tree, project.sources("rust"), f" {name}:"), wanted)
    found = [(path, hit) for path in paths for hit in re.finditer(wanted, text_of(project.tree, path))]
    if not found and name.upper() in context.env and holding(project.tree, project.sources("rust"), _ENVY):
        return sites.reader.variable(name.upper(), Source(project.folder))
    if len(found) != 1 or any(f"--{name.replace('_', '-')}" in word for word in context.command):
        return None
    path, hit = found[0]
    source = Source(path, hit.string.count("\n", 0, hit.start()) + 1)
    variable, default = _VARIABLE.search(hit[1]), _DEFAULT.search(hit[1])
    fallback = Scalar(int(default[1][:18]), source) if default and default[1].isdecimal() else unfollowed(source, name)
    value = or_else(sites.reader.variable(variable[1] or name.upper(), source), fallback) if variable else fallback
    return with_number(value)
