"""Configuration in nested braces, as located values: libconfig's, and blocks of `name "label" { key value }`."""

import re
from collections import deque
from typing import NamedTuple

from connguard.formats.lines import numbered_matches, place_of_line
from connguard.formats.masked import Mask
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import List, Map, Value

_TOKEN = regex(
    r'#.*|//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?P<string>(?s:\\.|[^"\\])*+)"?'
    r'|(?P<sign>[][{}()])|(?P<word>(?:\$\{\w+\}|[^][\s{}()=:;,"#\ufeff])+)'
)
_CLOSING = {"{": "}", "(": ")", "[": "]"}


class Statement(NamedTuple):
    key: str
    arguments: list[Value]
    body: list["Statement"]


class _Token(NamedTuple):
    sign: str  # a bracket, a quotation mark for a string, or empty for a word
    value: Value
    line: int


class _Tokens:
    """Separators are dropped: neither syntax needs them to be understood."""

    def __init__(self, content: Value) -> None:
        mask, self._content = Mask(), content
        self.pending = deque(
            _Token(
                found["sign"] or ('"' if found.lastgroup == "string" else ""),
                mask.restore(found[found.lastgroup], place_of_line(content, line - 1)),
                line,
            )
            for line, found in numbered_matches(_TOKEN, mask.hide(content))
            if found.lastgroup
        )

    def take(self, depth: int) -> _Token:
        if not self.pending or depth > limits.NESTING_DEPTH:
            raise UnreadableError("its brackets do not close, or nest too deeply", self._content.source)
        return self.pending.popleft()

    def key(self, depth: int) -> _Token:
        token = self.take(depth)
        if token.sign != '"' and not re.fullmatch(r"[A-Za-z][\w-]*", token.value.text() or ""):
            raise UnreadableError("it has something else where a setting's name belongs", token.value.source)
        return token

    def closes(self, sign: str, depth: int) -> bool:
        """Takes that bracket if it is next. With no sign, whether the text has ended."""
        if not sign:
            return not self.pending
        return self.next_is(sign) and bool(self.take(depth))

    def next_is(self, sign: str) -> bool:
        return bool(self.pending) and self.pending[0].sign == sign


def libconfig(content: Value) -> Value:
    """Raises UnreadableError."""
    return _group(_Tokens(content), "", content.source, 0)


def _group(tokens: _Tokens, closing: str, source: Source | None, depth: int) -> Value:
    items = {}
    while not tokens.closes(closing, depth):
        name = tokens.key(depth).value.spelling()
        items[name] = _value(tokens, depth + 1)
        while tokens.next_is('"'):  # a long string, such as a query, goes on in the next
            tokens.take(depth)
    return Map(items, source)


def _value(tokens: _Tokens, depth: int) -> Value:
    sign, value, _ = tokens.take(depth)
    if sign == "{":
        return _group(tokens, "}", value.source, depth)
    if sign not in _CLOSING:
        return value
    elements = []
    while not tokens.closes(_CLOSING[sign], depth):
        elements.append(_value(tokens, depth + 1))
    return List(elements, value.source)


def statements(content: Value) -> list[Statement]:
    """Raises UnreadableError."""
    return _block(_Tokens(content), "", 0)


def _block(tokens: _Tokens, closing: str, depth: int) -> list[Statement]:
    found = []
    while not tokens.closes(closing, depth):
        key, arguments = tokens.key(depth), list[Value]()
        while tokens.next_is('"') or (tokens.next_is("") and not arguments and tokens.pending[0].line == key.line):
            arguments.append(tokens.take(depth).value)
        body = _block(tokens, "}", depth + 1) if tokens.closes("{", depth) else []
        found.append(Statement(key.value.spelling(), arguments, body))
    return found
