"""convict: a variable wins over what is loaded, and that over a default. Source: npm convict 6, src/main.js."""

from functools import partial

from connguard.clients.source.pool_calls import Sites
from connguard.clients.source.project import Project
from connguard.code.builtins import or_else
from connguard.code.interpreter import Interpreter
from connguard.code.values import Call, External, Handle, Lazy, Slots, either, field, force, lift, unfollowed
from connguard.formats import jsonc
from connguard.model.values import ABSENT, List, Map, Value

_SCHEMA, _LAYERS = "(schema)", "(layers)"


def bind(project: Project, sites: Sites) -> None:
    reader = sites.reader
    sites.hooks["convict"] = lambda call: Handle(
        Slots([(_SCHEMA, call.argument(0)), (_LAYERS, List([]))]),
        call.source,
        unlisted=External("convict()", call.source),
    )
    sites.hooks |= dict.fromkeys(("convict().get", "convict().getProperties"), partial(_get, reader))
    sites.hooks["convict().load"] = lambda call: _add(reader, call, call.argument(0))
    sites.hooks["convict().set"] = lambda call: _add(reader, call, _nested(call))
    sites.hooks["convict().loadFile"] = lambda call: _add(reader, call, _in_files(project, call))


def _add(reader: Interpreter, call: Call, layer: Value) -> Value:
    reader.put(call.receiver, _LAYERS, lift(lambda one: List([*one.elements(), layer]), field(call.receiver, _LAYERS)))
    return call.receiver


def _nested(call: Call) -> Value:
    if (path := call.argument(0).text()) is None:
        return unfollowed(call.source)
    value = call.argument(1)
    for key in reversed(path.split(".")):
        value = Map({key: value})
    return value


def _in_files(project: Project, call: Call) -> Value:
    """A file is known by its name, as its folder depends on where the program runs."""
    name = f"/{call.argument(0).spelling()}".rpartition("/")[2]
    paths = [path for path in project.own_files if f"/{path}".endswith(f"/{name}") and name.endswith(".json")]
    unread = unfollowed(call.source, "the file that it loads")
    return either([project.tree.parsed_or(path, jsonc.document, unread) for path in paths] or [unread], call.source)


def _get(reader: Interpreter, call: Call) -> Value | None:
    if call.arguments and call.argument(0).text() is None:
        return None
    return _setting(reader, call, call.argument(0).spelling().split(".") if call.arguments else [])


def _setting(reader: Interpreter, call: Call, path: list[str]) -> Value:
    rule = field(call.receiver, _SCHEMA, *path)
    if isinstance(rule, Map) and "default" not in rule.items:
        items = ((key, Lazy(partial(_setting, reader, call, [*path, key]), call.source)) for key in rule.items)
        return Map(Slots(items), rule.source, unlisted=rule.unlisted)

    def over_default(layers: Value) -> Value:
        value = field(rule, "default") if isinstance(rule, Map) else rule
        for layer in layers.elements():
            value = or_else(field(force(layer), *path), value)
        return value

    name = field(rule, "env").text() if isinstance(rule, Map) else None
    given = reader.variable(name, call.source) if name else ABSENT
    return or_else(given, lift(over_default, field(call.receiver, _LAYERS)))
