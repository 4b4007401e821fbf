"""Encoding and hash functions."""

import base64
import json
from collections.abc import Iterator
from functools import partial

from connguard.model.source import Source
from connguard.model.values import List, Map, Partial, Scalar, Unknown, Value
from connguard.terraform.conversion import as_text
from connguard.terraform.decoding import decode
from connguard.terraform.functions.call import Call, Function, is_open, simple
from connguard.terraform.strings import Joined, check_length, encoded_in, joined
from connguard.terraform.unknowns import Lazy

_HTML_ESCAPES = {ord(letter): f"\\u{ord(letter):04x}" for letter in "<>&\u2028\u2029"}  # as Go's encoder has them


def encode_json(value: Value, source: Source) -> Value:
    return _gathered(_json(value), source, ("json", value))


def _gathered(parts: Iterator[str | Value], source: Source, encodes: tuple[str, Value]) -> Value:
    pieces: list[Value] = []
    run: list[str] = []
    length = 0
    for part in parts:
        check_length(length := length + (len(part) + 2 if isinstance(part, str) else 10))
        if isinstance(part, str):
            run.append(part)
        else:
            pieces += [Scalar("".join(run), source), part]
            run = []
    return joined([*pieces, Scalar("".join(run), source)], source, encodes)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).translate(_HTML_ESCAPES)


def _json(value: Value) -> Iterator[str | Value]:
    if isinstance(value, Lazy) and value.unlisted:
        yield value.unlisted
    elif isinstance(value, List):
        yield "["
        for at, item in enumerate(value.elements()):
            yield "," * (at > 0)
            yield from _json(item)
        yield "]"
    elif isinstance(value, Map):
        yield "{"
        for at, key in enumerate(sorted(value.items)):
            yield f"{',' * (at > 0)}{_quoted(key)}:"
            yield from _json(value.items[key])
        yield value.unlisted or ""
        yield "}"
    elif isinstance(value, Partial):
        yield from ('"', *(_quoted(part)[1:-1] if isinstance(part, str) else part for part in value.parts), '"')
    elif isinstance(value, Scalar) and value.present:
        text = _quoted(value.value) if isinstance(value.value, str) else value.spelling()
        yield Scalar(text, value.source, value.refs) if value.refs else text
    else:
        yield value if isinstance(value, Unknown) else "null"


def _yaml(value: Value, indent: str = "") -> Iterator[str | Value]:
    if not _is_block(value):
        yield from (*_json(value), "\n")
    elif isinstance(value, List):
        for at, item in enumerate(value.items):
            yield f"{indent * (at > 0)}- "
            yield from _yaml(item, f"{indent}  ")
    else:
        for at, (key, item) in enumerate(sorted(value.entries().items())):
            inner = f"{indent}  " if isinstance(item, Map) else indent
            yield f"{indent * (at > 0)}{_quoted(key)}:" + (f"\n{inner}" if _is_block(item) else " ")
            yield from _yaml(item, inner)


def _is_block(value: Value) -> bool:
    return isinstance(value, List | Map) and bool(value.items) and not value.unlisted


def _decode(language: str, call: Call, value: Value) -> Value:
    if not is_open(value):
        as_text(value)
    elif not encoded_in(value):
        call.unknown([value])  # notes that it may fail
    return decode(value, language)


def _base64encode(call: Call, value: Value) -> Value:
    if is_open(value):
        return joined([call.unknown([value])], call.source, ("base64", value))
    text = base64.b64encode(as_text(value).encode()).decode()
    return joined([call.made(text, [value])], call.source, ("base64", value))


def _base64decode(call: Call, value: Value) -> Value:
    if isinstance(value, Joined) and value.encodes and value.encodes[0] == "base64":
        return value.encodes[1]
    return simple(lambda text: base64.b64decode(text, validate=True).decode(), as_text)(call, value)


def _urlencode(text: str) -> str:
    from urllib.parse import quote_plus

    return quote_plus(text)


def _csvdecode(text: str) -> list[dict[str, str]]:
    import csv

    try:
        header, *rows = filter(None, csv.reader(text.splitlines(keepends=True)))
    except csv.Error:
        raise ValueError from None
    return [dict(zip(header, row, strict=True)) for row in rows]


def _digest(algorithm: str, in_base64: bool, text: str) -> str:
    import hashlib

    digest = hashlib.new(algorithm, text.encode(), usedforsecurity=False)
    return base64.b64encode(digest.digest()).decode() if in_base64 else digest.hexdigest()


FUNCTIONS: dict[str, Function] = {
    "base64decode": _base64decode,
    "base64encode": _base64encode,
    "csvdecode": simple(_csvdecode, as_text),
    "jsondecode": partial(_decode, "json"),
    "jsonencode": lambda call, value: encode_json(value, call.source),
    "urlencode": simple(_urlencode, as_text),
    "yamldecode": partial(_decode, "yaml"),
    "yamlencode": lambda call, value: _gathered(_yaml(value), call.source, ("yaml", value)),
    **{name: simple(partial(_digest, name, False), as_text) for name in ("md5", "sha1", "sha256", "sha512")},
    **{f"base64{name}": simple(partial(_digest, name, True), as_text) for name in ("sha256", "sha512")},
}
