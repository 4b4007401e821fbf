"""Pydantic's settings classes, whose fields are env variables with fallbacks."""

import re
from functools import partial

from connguard.code.builtins import FIELD_DEFAULT, as_flag, as_number, is_flag, or_else
from connguard.code.expressions import Expressions
from connguard.code.languages.traits import named
from connguard.code.values import Lazy, field, force, unfollowed
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Unknown, Value

_OTHER_SOURCES = frozenset({"json_file", "toml_file", "yaml_file", "customise_sources", "settings_customise_sources"})


def is_settings_class(base: Unknown) -> bool:
    return bool(re.search(r"(?i)(settings|conf)\w*$", base.name))


def read_settings(reader: Expressions, this: Map, fields: list[str]) -> None:
    source = this.source or Source("")
    config = force(this.items.get("model_config") or this.items.get("Config") or ABSENT)
    prefix, has_files = field(config, "env_prefix"), not _OTHER_SOURCES.isdisjoint((*config.entries(), *this.items))
    for key in fields:
        declared = Unknown(key, "may be set in a settings file", source) if has_files else this.items[key]
        reader.put(this, key, Lazy(partial(_setting, reader, prefix, key, declared, source), source))


def read_defaults(reader: Expressions, this: Map, fields: list[str]) -> None:
    """For a data class or a model, which reads no variables."""
    for key in fields:
        if FIELD_DEFAULT in (described := this.items[key].entries()):
            reader.put(this, key, described[FIELD_DEFAULT])


def _setting(reader: Expressions, prefix: Value, key: str, declared: Value, source: Source) -> Value:
    fallback, name = force(declared), prefix
    if FIELD_DEFAULT in fallback.entries():
        aliases = (field(fallback, keyword) for keyword in ("validation_alias", "alias", "env"))
        name = next((alias for alias in aliases if alias.present), prefix)
        fallback = field(fallback, FIELD_DEFAULT)
    spellings = {variable.upper(): variable for variable in reader.env}
    if isinstance(name, List):  # AliasChoices
        name = next((one for one in name.items if force(one).spelling().upper() in spellings), name.child(0))
    wanted = (name.spelling() + key * (name is prefix)).upper()
    is_nested = any(variable.startswith(f"{wanted}_") for variable in spellings) and isinstance(fallback, Map)
    if is_nested or isinstance(name, Unknown) or (name.present and name.text() is None):
        return unfollowed(source, key)
    if type(fallback) is Value:  # a required field: the program would not start without it
        fallback = Unknown(wanted, "is not set", source)
    value = reader.variable(spellings.get(wanted, wanted), source)
    value = as_flag(value) if is_flag(fallback) or value.spelling().lower() in ("false", "true") else value
    return or_else(value if value.integer() is None else as_number(value, source, named("python")), fallback)
