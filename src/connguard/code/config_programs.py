"""Settings in config files that are programs: gunicorn.conf.py, puma.rb, a pm2 file, YAML with ERB in it."""

import re
from collections.abc import Mapping, Sequence

from connguard.code.imports import Imports
from connguard.code.interpreter import Interpreter, guarded
from connguard.code.languages import language_of, parse
from connguard.code.languages.syntax import Node
from connguard.code.languages.traits import named
from connguard.code.policy import Hook, Policy
from connguard.code.values import Call, Handle, Slots, default_export, field, force, settled, unfollowed
from connguard.files.tree import Tree
from connguard.formats.yaml import document
from connguard.model.patterns import regex
from connguard.model.ranges import Range
from connguard.model.values import ABSENT, List, Map, Scalar, Value, concatenate

# Any key but those that have no bearing on where a pool leads or how large it is.
_WEIGHTY_KEY = regex(
    r"(?m)^(?![ \t]*(?:gssencmode|ssl\w*|encoding|\w*timeout|username|password"
    r"|prepared_statements|advisory_locks):)[^#\n]*:"
)
_TAG = regex(r"<%(?!%)([=#-]?)(.*?)-?%>", re.DOTALL)
_STAND_IN = regex(r"erb(\d+)bre")


def setting_in(tree: Tree, path: str, name: str, env: Mapping[str, Value], node_cpus: Range | None) -> Value:
    """Python's `name = x`, in which a dot leads into a dict, or the last argument of Ruby's `name x`. Never raises."""

    def read() -> Value:
        reader = ruby_reader(tree, env, node_cpus)
        given = Map(Slots())
        reader.policy.hooks[name] = lambda call: reader.put(given, name, call.argument(max(len(call.arguments) - 1, 0)))
        module = reader.module((path,))
        return settled(field(given if language_of(path) == "ruby" else module, *name.split(".")))

    return guarded(read, path)


def exported_by(tree: Tree, path: str, env: Mapping[str, Value], node_cpus: Range | None) -> Value:
    """What a JavaScript file exports, or a PHP file returns. Never raises."""

    reader = Interpreter(Imports(tree), env, node_cpus)
    return guarded(lambda: settled(default_export(reader.module((path,)))), path)


class _WithSettings(Policy):
    """Knows `Settings.a.b`, of Rails' config gem."""

    def __init__(self, settings: Value) -> None:
        super().__init__()
        self._settings = settings

    def meaning(self, call: Call) -> Hook | None:
        owner = self._settings if call.name == f"Settings{call.suffix}" else call.receiver
        if not (owner.present and (owner is self._settings or isinstance(owner, Handle))):
            return super().meaning(call)
        keys = [key.spelling() for key in call.arguments] if call.suffix == ".dig" else [call.suffix[1:]]
        found = owner.get(*keys)
        return lambda call: Handle(found.items, found.source) if isinstance(found, Map) else found


def ruby_reader(
    tree: Tree, env: Mapping[str, Value], node_cpus: Range | None = None, settings: Value = ABSENT
) -> Interpreter:
    reader = Interpreter(Imports(tree), env, node_cpus, _WithSettings(settings))
    stage = env.get("RAILS_ENV") or env.get("RACK_ENV")
    if stage and stage.text():
        reader.policy.hooks["Rails.env"] = lambda call: stage
        for name in ("development", "production", "staging", "test"):
            reader.policy.hooks[f".{name}?"] = lambda call: (
                Scalar(call.name == f".{stage.text()}?") if call.receiver is stage else None
            )
    return reader


def erb_yaml(
    tree: Tree, path: str, env: Mapping[str, Value], node_cpus: Range | None = None, settings: Value = ABSENT
) -> Value:
    """A value that ERB writes keeps the place of its literal or variable. Never raises."""

    def read() -> Value:
        program, pieces = tree.parsed(path, _as_program)
        reader = ruby_reader(tree, env, node_cpus, settings)
        written: dict[int, Call] = {}
        reader.policy.hooks["_"] = lambda call: written.update({call.arguments[-1].integer() or 0: call})
        reader.run([program], named("ruby"))
        for call in written.values():
            if len(call.way) > 1 and _WEIGHTY_KEY.search(pieces[call.arguments[-1].integer() or 0]):
                return unfollowed(call.source, "which lines its ERB writes")
        lines = [
            piece if number in written or not number else "\n" * piece.count("\n")
            for number, piece in enumerate(pieces)
        ]
        values = {number: _output(call) for number, call in written.items()}
        return _filled(document("".join(lines), path), values, {})

    return guarded(read, path)


def _output(call: Call) -> Value:
    value = force(call.arguments[0])
    if len(call.way) > 1:
        return unfollowed(call.source)
    return value if value.present else Scalar(None, call.source, value.refs)


def _as_program(text: str, path: str) -> tuple[Node, Sequence[str]]:
    """Ruby with the tags' code where it was, which calls `_(value, n)` for each piece of YAML that it writes."""
    code: list[str] = []
    pieces: list[str] = []
    parts = _TAG.split(text)
    for position in range(0, len(parts), 3):
        plain, mark, inner = (*parts[position : position + 3], "#", "")[:3]
        code.append((f";_({len(pieces)});" if position else "") + re.sub(r"[^\n]", " ", plain))
        pieces.append(plain)
        breaks = "\n" * inner.count("\n")
        if mark == "=":
            code.append(f"_(({inner}),{len(pieces)})")
            pieces.append(f"erb{len(pieces)}bre{breaks}")
        else:
            code.append(breaks if mark == "#" else " " * (2 + len(mark)) + re.sub(r"#(?!\{)[^\n\"']*\Z", "", inner))
            pieces.append(breaks)
    return parse("".join(code), path, "ruby"), pieces


def _filled(value: Value, values: Mapping[int, Value], done: dict[int, Value]) -> Value:
    if id(value) in done:
        return done[id(value)]
    result = value
    if isinstance(value, Map):
        is_open = any(_STAND_IN.search(key) for key in value.items)
        items = {key: _filled(item, values, done) for key, item in value.items.items()}
        result = Map(items, value.source, unlisted=unfollowed(value.source, "a key") if is_open else None)
    elif isinstance(value, List):
        result = List([_filled(item, values, done) for item in value.items], value.source)
    elif whole := _STAND_IN.fullmatch(value.spelling()):
        result = values.get(int(whole[1]), ABSENT)
    elif _STAND_IN.search(value.spelling()):
        pieces = _STAND_IN.split(value.spelling())
        parts = [values.get(int(piece), ABSENT) if odd % 2 else piece for odd, piece in enumerate(pieces)]
        result = concatenate(parts, value.source)
    done[id(value)] = result
    return result
