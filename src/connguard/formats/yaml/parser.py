"""The one module that knows ruamel.yaml: values are built from its parser's events."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from _ruamel_yaml import CParser
from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from connguard.formats.yaml.stream import Broken
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Origin, Source
from connguard.model.values import List, Map, Primitive, Scalar, Value

_DOCUMENT_START = regex(r"^(?=---(?:\s|$))|(?<=\n\.\.\.\n)", re.MULTILINE)
_DECIMAL = regex(r"-?(?:0|[1-9][0-9]{0,17})(\.[0-9]{0,17}[1-9])?")
_QUOTATION = regex(r" '[^'<]{3,}'")
_NO_BREAK_SPACE = "it has a no-break space where YAML needs an ordinary one"
_SLOW_PARSER_LENGTH = 500_000  # of all that it is given from one file
_CHARACTERS_PER_NODE = 100
_WORDS: dict[str, Primitive] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}


class _TooLargeError(Exception):
    """The file as a whole, so no part of it is read."""


def parse(text: str, file: str, origin: Origin, strict: bool) -> list[Value | Broken]:
    try:
        if text.count("\n---") > limits.YAML_DOCUMENTS:
            raise _TooLargeError(f"{limits.YAML_DOCUMENTS:,} documents")
        with suppress(YAMLError, UnreadableError):
            return list(_Builder(file, origin, strict).build(CParser(text).get_event))
        return list(_one_by_one(text, _Builder(file, origin, strict)))
    except _TooLargeError as limit:
        return [Broken(text, UnreadableError(f"it is past the limit of {limit}", Source(file)))]


def _one_by_one(text: str, builder: "_Builder") -> Iterator[Value | Broken]:
    for part in _DOCUMENT_START.split(text):
        yield from _document(part, builder)
        builder.line += part.count("\n")


def _document(text: str, builder: "_Builder") -> list[Value | Broken]:
    # The C parser refuses a colon inside a flow scalar; the slow one reads that, but refuses tabs that C reads.
    try:
        try:
            return list(builder.build(CParser(text).get_event))
        except YAMLError:
            builder.slowly_parsed += len(text) + 500
            if builder.slowly_parsed > _SLOW_PARSER_LENGTH:
                raise
            return list(builder.build(YAML(typ="safe", pure=True).parse(text).__next__))
    except UnreadableError as error:
        return [Broken(text, error)]
    except (YAMLError, ValueError, AssertionError, NotImplementedError) as error:  # the slow parser raises all four
        mark = getattr(error, "problem_mark", None)
        line = min(mark.line, text.count("\n")) if mark else 0  # the parser adds a missing last line end
        return [Broken(text, UnreadableError(_cause(error, text, line), Source(builder.file, builder.line + line)))]


def _cause(error: Exception, text: str, line: int) -> str:
    if "\n<<<<<<< " in f"\n{text}":
        return "it holds merge conflict markers"
    if "\xa0" in "".join(text.split("\n")[max(line - 1, 0) : line + 1]):
        return _NO_BREAK_SPACE
    # The parser's own message quotes the file, and may so hold a credential.
    problem = getattr(error, "problem", None) or getattr(error, "reason", None) or "it is not valid YAML"
    return _QUOTATION.sub("", problem)


def _plain(text: str) -> Primitive:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] in "-0123456789" and (number := _DECIMAL.fullmatch(text)):
        return float(text) if number[1] else int(text)
    return text


class _Builder:
    def __init__(self, file: str, origin: Origin, strict: bool) -> None:
        self.file, self.line, self.origin, self.strict = file, 1, origin, strict
        self.anchors: dict[str, tuple[Value, int, int]] = {}  # with its size and height once expanded
        self.nodes = self.deepest = self.slowly_parsed = 0

    def build(self, pull: Callable[[], Any]) -> Iterator[Value]:
        self.pull = pull
        while not isinstance(event := pull(), events.StreamEndEvent):
            if isinstance(event, events.DocumentStartEvent):
                self.anchors, self.nodes_before = {}, self.nodes
                yield self.node(pull(), 0)

    def node(self, event: Any, depth: int) -> Value:
        mark = event.start_mark
        source = tuple.__new__(Source, (self.file, self.line + mark.line, mark.column + 1, self.origin))
        kind = type(event)
        if kind is events.AliasEvent:
            return self.alias(event.anchor, source, depth)
        before, outer_deepest = self.nodes, self.deepest
        self.nodes += 1
        if self.nodes > limits.YAML_NODES:
            raise _TooLargeError(f"{limits.YAML_NODES:,} nodes")
        self.deepest = depth
        value: Value
        if kind is events.ScalarEvent:
            value = Scalar(_plain(event.value) if event.implicit[0] else event.value, source)
            self.nodes += len(event.value) // _CHARACTERS_PER_NODE
        elif depth >= limits.NESTING_DEPTH:
            raise _too_deep(source)
        elif kind is events.MappingStartEvent:
            value = self.mapping(source, depth + 1)
        else:
            items = []
            while type(inner := self.pull()) is not events.SequenceEndEvent:
                items.append(self.node(inner, depth + 1))
            value = List(items, source)
        if event.ctag is not None and (tag := event.tag or "").startswith("!") and tag != "!":
            value = Map({tag: value}, source)
        if event.anchor:
            self.anchors[event.anchor] = value, self.nodes - before, self.deepest - depth
        if outer_deepest > self.deepest:
            self.deepest = outer_deepest
        return value

    def mapping(self, source: Source, depth: int) -> Map:
        items: dict[str, Value] = {}
        inherited: dict[str, Value] = {}
        while type(event := self.pull()) is not events.MappingEndEvent:
            simple = type(event) is events.ScalarEvent and not event.anchor
            key = event.value if simple else self.node(event, depth).spelling()
            value = self.node(self.pull(), depth)
            if key == "<<":
                for parent in value.elements():
                    inherited |= {name: item for name, item in parent.entries().items() if name not in inherited}
                continue
            # With the line between two documents lost, the second would replace the first.
            if key in items and (self.strict or (key == "kind" and depth == 1)):
                raise UnreadableError(f"the key {key} appears twice", value.source)
            if not key and simple and event.implicit[0]:  # only the slow parser takes it; Kubernetes' does not
                raise UnreadableError("a colon has no key before it", value.source)
            if "\xa0" in key[:1]:
                raise UnreadableError(_NO_BREAK_SPACE, value.source)
            items[key] = value
        return Map(inherited | items if inherited else items, source)

    def alias(self, name: str, source: Source, depth: int) -> Value:
        if name not in self.anchors:
            raise UnreadableError("an alias has no anchor before it", source)
        value, size, height = self.anchors[name]
        self.nodes += size
        self.deepest = max(self.deepest, depth + height)
        if self.nodes > limits.YAML_NODES:
            self.nodes = self.nodes_before  # the other documents can still be read
            raise UnreadableError(f"its aliases expand past the limit of {limits.YAML_NODES:,} nodes", source)
        if self.deepest > limits.NESTING_DEPTH:
            raise _too_deep(source)
        return value


def _too_deep(source: Source) -> UnreadableError:
    return UnreadableError(f"it nests past the limit of {limits.NESTING_DEPTH} levels", source)
