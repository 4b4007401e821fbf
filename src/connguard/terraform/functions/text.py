"""String functions. Where they can, they keep the known parts of a partly known string."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import partial

from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import List, Partial, Scalar, Unknown, Value, concatenate
from connguard.terraform.conversion import as_integer, as_number, as_text
from connguard.terraform.functions import patterns
from connguard.terraform.functions.call import Call, Function, NotKnownError, is_open, items_of, known, simple
from connguard.terraform.functions.encoding import encode_json
from connguard.terraform.strings import check_length, encoded_in, joined, leaves
from connguard.terraform.unknowns import derived, led_by

_VERB = regex(r"%([-+# 0]*+)([0-9]*+)(?:\.([0-9]++))?(?:\[([0-9]{1,9})\])?([a-zA-Z%])")
_HOLE = "\ue000"  # a private-use character stands in for an unknown part


def join_list(separator: Value, items: Value, source: Source) -> Value:
    if rest := items.rest():
        return derived("join", rest, [separator, items], source)
    pieces = [piece for item in items_of(items) for piece in (separator, item)][1:]
    return pieces[0] if len(pieces) == 1 and is_open(pieces[0]) else joined(pieces, source)


def _join(call: Call, separator: Value, first: Value, *others: Value) -> Value:
    items = List([item for one in (first, *others) for item in items_of(one)]) if others else first
    return join_list(separator, items, call.source)


def _format(call: Call, spec: Value, *arguments: Value) -> Value:
    known(spec)
    pieces = [piece for piece in _formatted(call, spec, arguments) if piece.text() != ""]
    return joined(pieces, pieces[0].source if len(pieces) == 1 else call.source)


def _formatted(call: Call, spec: Value, arguments: tuple[Value, ...]) -> Iterator[Value]:
    text, done, following = as_text(spec), 0, 0
    for verb in _VERB.finditer(text):
        yield Scalar(text[done : verb.start()], spec.source)
        done = verb.end()
        if verb[5] == "%":
            yield Scalar("%", spec.source)
            continue
        following = int(verb[4] or following + 1)
        yield _format_one(call, verb, arguments[following - 1])
    yield Scalar(text[done:], spec.source)


def _format_one(call: Call, verb: re.Match[str], value: Value) -> Value:
    flags, width, precision, _, letter = verb.groups()
    if letter == "q":
        return encode_json(joined([value], value.source), call.source)
    if letter == "v" and ("#" in flags or not (value.text() is not None or is_open(value))):
        return encode_json(value, call.source)
    if letter in "svdt" and not (flags or width or precision):
        return value if letter != "d" or is_open(value) else Scalar(as_integer(value), value.source, value.refs)
    if is_open(value):
        return call.unknown([value, Scalar(verb[0])])
    check_length(int(width or 0) + int(precision or 0))
    data = as_text(value) if letter in "svt" else as_integer(value) if letter in "dboxX" else as_number(value)
    if letter == "b":
        data = f"{data:b}"
    pattern = f"%{flags}{width}{f'.{precision}' if precision else ''}{'s' if letter in 'vtb' else letter}"
    return call.made(pattern % data, [value])


def _formatlist(call: Call, spec: Value, *arguments: Value) -> Value:
    if any(argument.rest() and (isinstance(argument, List) or not argument.refs) for argument in arguments):
        raise NotKnownError
    if not (sizes := {len(argument.items) for argument in arguments if isinstance(argument, List)}):
        known(*arguments)
    (size,) = sizes or {1}
    rows = ([one.items[at] if isinstance(one, List) else one for one in arguments] for at in range(size))
    return call.made([_format(call, spec, *row) for row in rows])


def _edit(apply: Callable[..., str], call: Call, value: Value, *settings: Value) -> Value:
    """A change that goes character by character, so that it can be made around the unknown parts."""
    known(*settings)
    if isinstance(value, Unknown):
        raise NotKnownError
    parts = value.parts if isinstance(value, Partial) else (as_text(value),)
    before = "".join(part if isinstance(part, str) else _HOLE for part in parts)
    after = apply(before, *map(as_text, settings))
    holes = [derived(call.name, part, [part, *settings], call.source) for part in parts if isinstance(part, Unknown)]
    if not holes:
        return value if after == before and type(value) is not Scalar else _changed(call, value, after, settings)
    first, *others = after.split(_HOLE)
    if len(others) != len(holes):
        raise NotKnownError
    pieces: list[str | Value] = [piece for pair in zip(holes, others, strict=True) for piece in pair]
    return led_by(value.refs, concatenate([first, *pieces], call.source))


def _changed(call: Call, value: Value, text: str, settings: tuple[Value, ...]) -> Value:
    return Scalar(text, value.source, value.refs) if text == value.text() else call.made(text, [value, *settings])


def _strip(characters: str | None, both_ends: bool, call: Call, value: Value) -> Value:
    """Keeps the pieces, since JSON from a heredoc or a file is often trimmed before it is used."""
    if isinstance(value, Unknown) or encoded_in(value):
        return value
    pieces = list(leaves(value))
    for end, strip in ((-1, str.rstrip), (0, str.lstrip))[: 1 + both_ends]:
        while pieces and not is_open(piece := pieces[end]) and not encoded_in(piece):
            if text := strip(as_text(piece), characters):
                pieces[end] = Scalar(text, piece.source, piece.refs)
                break
            del pieces[end]
    return led_by(value.refs, joined(pieces, pieces[0].source if len(pieces) == 1 else value.source))


def _indent(call: Call, width: Value, value: Value) -> Value:
    known(width)
    check_length(as_integer(width) * (value.spelling().count("\n") + 1))
    return _edit(lambda text: text.replace("\n", "\n" + " " * as_integer(width)), call, value)


def _split(separator: str, text: str) -> list[str]:
    return text.split(separator) if separator else list(text)


def _substr(text: str, offset: int, length: int) -> str:
    return text[offset:] if length < 0 else text[offset:][:length]


def _title(text: str) -> str:
    return re.sub(r"\b\w", lambda letter: letter[0].upper(), text)


FUNCTIONS: dict[str, Function] = {
    "basename": simple(lambda path: posixpath.basename(path.rstrip("/")) or path[:1] or ".", as_text),
    "chomp": partial(_strip, "\r\n", False),
    "dirname": simple(lambda path: posixpath.normpath(posixpath.dirname(path)), as_text),
    "endswith": simple(str.endswith, as_text),
    "format": _format,
    "formatlist": _formatlist,
    "indent": _indent,
    "join": _join,
    "lower": partial(_edit, str.lower),
    "regex": simple(lambda pattern, text: patterns.find_all(pattern, text)[0], as_text),
    "regexall": simple(patterns.find_all, as_text),
    "replace": partial(_edit, patterns.replace),
    "split": simple(_split, as_text),
    "startswith": simple(str.startswith, as_text),
    "strcontains": simple(str.__contains__, as_text),
    "strrev": simple(lambda text: text[::-1], as_text),
    "substr": simple(_substr, as_text, as_integer),
    "title": partial(_edit, _title),
    "trim": partial(_edit, str.strip),
    "trimprefix": partial(_edit, str.removeprefix),
    "trimspace": partial(_strip, None, True),
    "trimsuffix": partial(_edit, str.removesuffix),
    "upper": partial(_edit, str.upper),
}
