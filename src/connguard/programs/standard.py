"""The standard functions with which programs build names and read their settings. Their names are in the catalog."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from connguard.code import operators
from connguard.code.builtins import or_else
from connguard.code.objects import Class, Closure
from connguard.code.texts import text_of
from connguard.code.values import Array, Call, Slots, force, lift, unfollowed
from connguard.files.tree import join, upward
from connguard.formats import dotenv, yaml
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.values import List, Map, Partial, Scalar, Unknown, Value, interpolate
from connguard.programs import files
from connguard.programs.inputs import VARIABLE, named
from connguard.programs.things import Reference, frozen, plain, prop, refs_in
from connguard.terraform.decoding import decode_yaml

if TYPE_CHECKING:
    from connguard.programs.recording import Recording

Meaning = Callable[["Recording", Call], Value | None]
_PLACE = regex(r"\{(\w*)\}")


def _same(run: "Recording", call: Call) -> Value:
    return call.subject


def _encoded(run: "Recording", call: Call) -> Value:
    """JSON stays the structure that it spells, which is how adapters take it too."""
    return frozen(call.subject)


def _applied(run: "Recording", call: Call) -> Value | None:
    """`output.apply(f)` and `promise.then(f)`."""
    if not isinstance(function := call.argument(0), Closure):
        return Unknown("the result", "is not known", call.source, refs_in(frozen(call.receiver)))
    result = run.reader.invoke(function, [call.receiver], call.source)
    return result.with_refs(refs_in(frozen(call.receiver))) if type(result) is Unknown else result


def _gathered(run: "Recording", call: Call) -> Value:
    """`all([a, b])` in TypeScript, `all(a, b)` or `all(x=a)` in Python."""
    if call.keywords.entries():
        return call.keywords
    is_whole = len(call.arguments) == 1 and not call.source.file.endswith(".py")
    return call.arguments[0] if is_whole else List(call.arguments, call.source)


def _concatenated(run: "Recording", call: Call) -> Value:
    return operators.join(call.arguments or [Scalar("")], call.source)


def _formatted(run: "Recording", call: Call) -> Value | None:
    layout, *given = (call.receiver, *call.arguments) if call.name.startswith(".") else call.arguments or [Scalar("")]
    positions = iter(range(len(given)))

    def filling(place: re.Match[str]) -> Value:
        at = Scalar(place[1]).integer()
        if place[1] and at is None:
            return force(call.keywords.child(place[1]))
        return List(given).child(next(positions, -1) if at is None else at)

    return interpolate(layout, _PLACE, filling) if isinstance(layout, Scalar | Partial) else None


def _on_text(change: Callable[..., str | Sequence[str]], call: Call) -> Value | None:
    """`change` takes the text and the call's arguments, and gives a text or several."""
    arguments = (*call.arguments, *call.keywords.entries().values())
    given = [one.value if isinstance(one, Scalar) else None for one in arguments]

    def changed(one: Value) -> Value:
        if one.text() is not None and None not in given:
            with suppress(TypeError, ValueError):
                result = change(one.spelling(), *given)
                if isinstance(result, str):
                    return Scalar(result, one.source, one.refs)
                return Array([Scalar(piece, one.source, one.refs) for piece in result], one.source)
        return Unknown(one.spelling().strip("${}") or "the text", "is not known", call.source, one.refs)

    return None if isinstance(call.receiver, Map | List) else lift(changed, call.receiver)


def _of_str(run: "Recording", call: Call) -> Value | None:
    """A method of Python's `str`."""
    return _on_text(getattr(str, plain(call.suffix[1:])), call)


def _replaced(run: "Recording", call: Call) -> Value | None:
    is_once = not call.source.file.endswith(".py") and call.suffix == ".replace"
    return _on_text(lambda text, old, new, count=1 if is_once else -1: text.replace(old, new, count), call)


def _sliced(run: "Recording", call: Call) -> Value | None:
    ends = [one.integer() for one in call.arguments]
    if isinstance(whole := call.receiver, List) and not whole.unlisted and None not in ends:
        return Array(whole.items[slice(*(*ends, None, None)[:2])], whole.source)
    return _on_text(lambda text, start=0, end=None: text[start:end], call)


def _length(run: "Recording", call: Call) -> Value | None:
    return None if (text := call.argument(0).text()) is None else Scalar(len(text), call.source)


def _membership(run: "Recording", call: Call) -> None:
    """Only watched: the interpreter knows the answer."""
    run.reader.compared(call.argument(0), call.receiver)


def _path(run: "Recording", call: Call) -> Value:
    """A folder that the program searches for, with a path below it, is the nearest folder that has that path."""
    given = [call.receiver, *call.arguments] if call.name.startswith(".") else call.arguments
    path = files.joined(given, call.source)
    head, *tail = path.parts if isinstance(path, Partial) else ("",)
    if isinstance(head, Unknown) and not head.refs and all(isinstance(part, str) for part in tail):
        below = re.sub(r"^[./]*/", "", posixpath.normpath("".join(map(str, tail))))
        for found in (join(folder, below) for folder in upward(run.tree, run.folder) if "/" in below):
            if run.tree.is_file(found) or run.tree.is_folder(found):
                return Scalar(posixpath.relpath(found, run.folder), call.source)
    return path


def _file(run: "Recording", path: Value) -> str | None:
    if (text := path.text()) is None:
        run.open_path(path, run.folder)
    found = run.tree.resolve(run.folder, text) if text else None
    return found if found and run.tree.is_file(found) else None


class _Content(Scalar):
    """A file's text, which is parsed with that file's positions."""

    __slots__ = ()


def _read(run: "Recording", call: Call) -> Value:
    if isinstance(subject := call.subject, _Content):
        return subject
    if (path := _file(run, subject)) and (text := text_of(run.tree, path)):
        return _Content(text, call.source._replace(file=path, line=1, column=1))
    return Unknown(subject.text() or "the file", "is not in the repository", call.source)


def _exists(run: "Recording", call: Call) -> Value:
    """What is missing here may be there when it is deployed."""
    return Scalar(True, call.source) if _file(run, call.subject) else unfollowed(call.source)


def _listing(run: "Recording", call: Call) -> Value | None:
    folder = run.tree.resolve(run.folder, call.argument(0).text() or "/")
    if folder is None or not run.tree.is_folder(folder):
        return None
    names = dict.fromkeys(posixpath.relpath(path, folder).partition("/")[0] for path in run.tree.below(folder))
    return Array([Scalar(name, call.source) for name in names], call.source)


def _parsed(run: "Recording", call: Call) -> Value:
    text = call.argument(0)
    if isinstance(text, _Content) and text.source:
        try:
            return changeable(run.tree.parsed(text.source.file, yaml.document))
        except UnreadableError as error:
            return Unknown(text.source.file, f"could not be read: {error.cause}", error.source)
    if isinstance(text, Unknown):
        return Unknown(text.name, text.why, text.source, text.refs)
    return changeable(decode_yaml(text))


def changeable(document: Value) -> Value:
    """A document as objects that the program may write to."""
    if isinstance(document, Map):
        entries = Slots((key, changeable(item)) for key, item in document.items.items())
        return Map(entries, document.source, document.refs, document.unlisted)
    return Array(list(map(changeable, document.items)), document.source) if isinstance(document, List) else document


def _validated(run: "Recording", call: Call) -> Value | None:
    """`Model.model_validate(data)` is `Model(**data)`."""
    if not isinstance(call.receiver, Class):
        return None
    data = call.argument(0)
    return run.reader.instance(call.receiver, Map(data.entries(), data.source, unlisted=data.rest()))


def _fields(run: "Recording", call: Call) -> Value:
    """What a model's own constructor hands on to pydantic's."""
    for key, item in call.keywords.entries().items():
        run.reader.put(call.this, key, item)
    rest = call.keywords.rest()
    for key, item in list(call.this.entries().items()):
        if rest and key not in call.keywords.entries() and not isinstance(item, Closure):
            run.reader.put(call.this, key, rest.child(key))
    return Value(call.source)


def _popped(run: "Recording", call: Call) -> Value | None:
    if not isinstance(owner := call.receiver, Map) or (key := call.argument(0).text()) is None:
        return None
    value = or_else(force(owner.child(key)), call.argument(1))
    run.reader.put(owner, key, Value(call.source))
    return value


def _search_path(run: "Recording", call: Call) -> Value:
    if call.arguments and (folder := run.tree.resolve(run.folder, call.arguments[-1].text() or "/")):
        run.imports.folders.append(folder)
    return Value(call.source)


def _dotenv(run: "Recording", call: Call) -> Value:
    given = call.argument(0, "dotenv_path")
    path = (prop(given, "path") if isinstance(given, Map) else given).otherwise(Scalar(".env"))
    if file := _file(run, path):
        for name, value in run.tree.parsed_or(file, dotenv.sections, {"": {}})[""].items():
            run.inputs.defaults.setdefault(named(VARIABLE, name), value)
    else:
        run.inputs.has_unread_file = True
    return unfollowed(call.source)


def _merged(run: "Recording", call: Call) -> Value | None:
    """lodash's `merge`."""

    def merge(into: Value, other: Value) -> None:
        for key, item in other.entries().items():
            if isinstance(item := force(item), Map) and not isinstance(item.unlisted, Reference):
                kept, deeper = force(into.child(key)), Map(Slots(), item.source)
                for layer in (kept, item) if isinstance(kept, Map) else (item,):
                    merge(deeper, layer)
                item = deeper
            if item.present:
                run.reader.put(into, key, item)
        if other.rest() and isinstance(into, Map):
            run.reader.spread(into, other)

    is_new = call.name.startswith("deepmerge")
    made = Map(Slots(), call.source) if is_new else call.argument(0)
    for layer in call.arguments[not is_new :]:
        merge(made, layer)
    return made


MEANINGS: Mapping[str, Meaning] = {
    "applied": _applied,
    "concatenated": _concatenated,
    "dotenv": _dotenv,
    "encoded": _encoded,
    "exists": _exists,
    "fields": _fields,
    "folder": lambda run, call: files.above(call.argument(0)),
    "formatted": _formatted,
    "gathered": _gathered,
    "listing": _listing,
    "membership": _membership,
    "merged": _merged,
    "parsed": _parsed,
    "path": _path,
    "popped": _popped,
    "read": _read,
    "replaced": _replaced,
    "same": _same,
    "search_path": _search_path,
    "validated": _validated,
    "length": _length,
    "sliced": _sliced,
    "letter": lambda run, call: _on_text(lambda text, at: text[at : at + 1], call),
    "of_str": _of_str,
    "upper": lambda run, call: _on_text(str.upper, call),
}
