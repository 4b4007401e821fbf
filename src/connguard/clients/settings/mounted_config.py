"""Application config that is mounted into the container, where it replaces or outranks the source's."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from connguard.catalog import sizes
from connguard.clients.settings.connections import without_foreign
from connguard.clients.settings.sql_evidence import has_a_place
from connguard.clients.settings.sql_variables import Variable, sql_variables
from connguard.clients.settings.unread_inputs import flattened
from connguard.containers.variable_names import Role
from connguard.formats import dotenv, yaml
from connguard.formats.lines import relocated
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value, interpolate

_SPRING = regex(r"/application\.(ya?ml|properties)\Z")
_APPLICATION_CONFIG = regex(
    r"/(application[\w-]*\.(ya?ml|properties|conf)|database\.(yml|php)|appsettings[\w.]*\.json|\w*settings\.py|knexfile\.\w+|\.env)\Z"
)
_NAMES_A_DATABASE = regex(r"(?i)db|database|postgres|mysql|maria")
_PLACEHOLDER = regex(r"\$\{([\w.-]+)(?::([^{}]*))?\}")
_DATASOURCE = regex(r"(spring|quarkus)\.(datasource|r2dbc)\.")


def mounted_properties(files: Mapping[str, Value], env: Mapping[str, Value]) -> dict[str, Value]:
    """The data source settings of a mounted application.yml or .properties, or else the pool sizes in other files."""
    found = {}
    for path, content in files.items():
        for key, value in _settings(path, content) or ():
            found[key] = _in_place(value, content, env)
    return found or _mounted_pools(files, env)


def _mounted_pools(files: Mapping[str, Value], env: Mapping[str, Value]) -> dict[str, Value]:
    """For a container whose variables say where its database is, and not how large its pool is."""
    variables = sql_variables(env) if files else ()
    if not has_a_place(variables) or any(one.role is Role.POOL and one.is_sql for one in variables):
        return {}
    in_files = (variable for found in _in_files(files, env) for variable in found)
    return {one.name: one.value for one in in_files if one.role in (Role.POOL, Role.OVERFLOW) and one.is_sql}


def mounted_database(files: Mapping[str, Value]) -> dict[str, Value]:
    """The settings of the database that a mounted file names: `db: {host, maxOpenConns}` and the like."""
    return {variable.name: variable.value for variable in next(filter(has_a_place, _in_files(files, {})), ())}


def _in_files(files: Mapping[str, Value], env: Mapping[str, Value]) -> Iterator[Sequence[Variable]]:
    for path, content in files.items():
        text = content.text()
        if text and _NAMES_A_DATABASE.search(text) and not _APPLICATION_CONFIG.search(path):
            with suppress(UnreadableError):
                settings = flattened(_without_lists(_document(text, path)), "", 0)
                found = {key: _in_place(value, content, env) for key, value in settings}
                yield without_foreign(sql_variables(found))


def _document(text: str, path: str) -> Value:
    if path.endswith(".toml"):
        from connguard.formats import toml  # slow to load, and seldom needed

        return toml.file(text, path)
    if path.endswith((".ini", ".cfg")):
        return Map({name: Map(keys) for name, keys in dotenv.sections(text, path).items()})
    if path.endswith((".yaml", ".yml", ".json")):
        return yaml.document(text, path)
    lines = (line for line in map(str.strip, text.split("\n")) if line and line[0] != "#")
    is_variables = all(re.match(r"(export )?[\w.-]+ ?=", line) for line in lines)
    return Map(dotenv.sections(text, path)[""] if is_variables else {})


def _in_place(value: Value, content: Value, env: Mapping[str, Value]) -> Value:
    text = Scalar(value.text(), relocated(value.source, content))
    return interpolate(text, _PLACEHOLDER, lambda name: _filled(name, env))


def _without_lists(value: Value) -> Value:
    """A list of databases is of those that a program watches or offers, as a dashboard's data sources are."""
    if not isinstance(value, Map):
        return value
    return Map({key: _without_lists(item) for key, item in value.items.items() if not isinstance(item, List)})


def overriding_file(files: Mapping[str, Value]) -> str | None:
    """The name of a mounted file that may size a pool and was not understood."""
    for path, content in files.items():
        if _APPLICATION_CONFIG.search(path) and _settings(path, content) is None:
            text = content.text()
            if text is None or sizes.mention("pool").search(text):
                return path.rpartition("/")[2]
    return None


def _settings(path: str, content: Value) -> list[tuple[str, Value]] | None:
    """None unless it is Spring's main file, readable, and with no data source in a later profile's document."""
    text = content.text() if _SPRING.search(path) else None
    if text is None:
        return None
    from connguard.formats.layers import layers_in  # slow to load, and seldom needed

    try:
        layers = [[pair for pair in layer.items() if _DATASOURCE.match(pair[0])] for layer in layers_in(text, path)]
    except UnreadableError:
        return None
    return None if any(layers[1:]) else next(iter(layers), [])


def _filled(placeholder: re.Match[str], env: Mapping[str, Value]) -> str | Value:
    name, fallback = placeholder.groups()
    value = env.get(name) or env.get(re.sub("[.-]", "_", name).upper(), ABSENT)
    return value if value.present else Unknown(name, "is not set") if fallback is None else fallback
