""".NET: a pool for each connection string in appsettings.json or the env."""

import re
from collections.abc import Iterator

from connguard.catalog.libraries import library
from connguard.clients.settings.sql_variables import sql_variables
from connguard.clients.source.openings import Context, Opening, parameter, size_of, unless_in_url
from connguard.code.values import Turn, read_from, variables_of
from connguard.containers.endpoints import read_connection
from connguard.containers.variable_names import Role, classify
from connguard.formats import jsonc
from connguard.formats.masked import Mask
from connguard.model import ranges
from connguard.model.ranges import INFINITE
from connguard.model.values import ABSENT, Value

_VARIABLE = re.compile(r"(?i)ConnectionStrings(?:__|:)(.+)")


def read(context: Context) -> Iterator[Opening]:
    name = "npgsql" if "npgsql" in context.project.dependencies else "mysqlconnector"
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


def _connection_strings(context: Context) -> dict[str, Value]:
    project, env = context.project, context.env
    stage = (env.get("ASPNETCORE_ENVIRONMENT") or env.get("DOTNET_ENVIRONMENT", ABSENT)).text() or "Production"
    found: dict[str, Value] = {}
    for name in ("/appsettings.json", f"/appsettings.{stage.lower()}.json"):
        for path in (path for path in project.own_files if f"/{path.lower()}".endswith(name)):
            strings = project.tree.parsed(path, jsonc.document).get("ConnectionStrings").entries()
            found |= {key.lower(): value for key, value in strings.items()}
    found |= {named[1].lower(): read_from(env[name], name) for name in env if (named := _VARIABLE.fullmatch(name))}
    # Without any of those, the code takes its string from a variable of its own choice.
    own = (variable.name for variable in sql_variables(env) if variable.role is Role.URL)
    return found or {name.lower(): read_from(env[name], name) for name in own}
