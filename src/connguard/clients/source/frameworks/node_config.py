"""The `config` package on npm: files in layers, and a file that maps settings to env variables."""

import posixpath
from functools import partial

from connguard.clients.source.openings import Context
from connguard.clients.source.pool_calls import Sites
from connguard.code.builtins import or_else
from connguard.code.interpreter import Interpreter
from connguard.code.values import Call, Slots, default_export, field, force, lift, unfollowed
from connguard.files.tree import folder_of, join
from connguard.formats.yaml import document
from connguard.model.values import ABSENT, Map, Scalar, Unknown, Value

_VARIABLES = "custom-environment-variables"
_OVERRIDES = ("NODE_CONFIG", "NODE_CONFIG_ENV", "NODE_APP_INSTANCE")
_DATA, _CODE = (".json", ".yaml", ".yml"), (".js", ".cjs", ".ts")


def bind(context: Context, sites: Sites) -> None:
    project, chosen = context.project, context.env.get("NODE_CONFIG_DIR", ABSENT)
    ending = f"/{posixpath.normpath(chosen.spelling() or 'config')}/default".replace("//", "/")
    folders = {folder_of(path) for path in project.own_files if f"/{posixpath.splitext(path)[0]}".endswith(ending)}
    if len(folders) != 1 or any(name in context.env for name in _OVERRIDES):
        return
    (folder,) = folders
    is_readable = all(
        name.endswith((*_DATA, *_CODE, ".md")) for name in project.tree.names_in(folder) if name[0] != "."
    )
    if is_readable and project.version("node", r'"config"\s*:\s*"([^"]+)'):
        sites.hooks |= dict.fromkeys(("config.get", "config.has"), partial(_get, sites.reader, folder))


def _get(reader: Interpreter, folder: str, call: Call) -> Value | None:
    if (setting := call.argument(0).text()) is None:
        return None

    def in_file(name: str) -> Value:
        for path in filter(reader.tree.is_file, (join(folder, name + suffix) for suffix in (*_DATA, *_CODE))):
            top = reader.tree.parsed(path, document) if path.endswith(_DATA) else reader.module((path,))
            return field(default_export(top), *setting.split("."))
        return ABSENT

    def layered(stage: Value) -> Value:
        name = stage.text() if stage.present else "development"
        if name is None:
            return stage
        value = Value(call.source)
        for layer in (*map(in_file, ("default", name, "local", f"local-{name}")), from_env(in_file(_VARIABLES))):
            value = _over(layer, value)
        return value

    def from_env(names: Value) -> Value:
        if "__name" in names.entries():
            names = field(names, "__name")
        if isinstance(names, Map):
            return Map({key: from_env(force(inner)) for key, inner in names.items.items()}, names.source)
        return reader.variable(names.spelling(), call.source) if isinstance(names, Scalar) else names

    value = lift(layered, reader.variable("NODE_ENV", call.source))
    return lift(partial(_is_there, call), value) if call.name.endswith("has") else value


def _over(strong: Value, weak: Value) -> Value:
    if not isinstance(strong, Map):
        return or_else(strong, weak)
    keys = dict.fromkeys((*weak.entries(), *strong.items))
    items = Slots((key, _over(field(strong, key), field(weak, key))) for key in keys)
    return Map(items, strong.source, unlisted=strong.rest() or weak.rest())


def _is_there(call: Call, value: Value) -> Value:
    is_open = isinstance(value, Unknown) and not value.refs
    return unfollowed(call.source) if is_open else Scalar(value.present, call.source)
