"""Templates: heredocs, template files and strings with directives."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from connguard.formats.hcl.scanning import UnclosedError, closing_brace
from connguard.formats.hcl.syntax import Node, Passage, Place, too_deep
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source

ParseExpression = Callable[[str, Place], Node]

_TEXT = regex(r"(?:[^$%\n]++|\$\$\{|%%\{|[$%](?!\{))*+\n?")
_DIRECTIVE = regex(r"\s*(?:(if)\b|(else|endif|endfor)\s*\Z|(for)\s+(?:([\w-]+)\s*,\s*)?([\w-]+)\s+in\b)")
_ESCAPE = regex(r'\\(?:[nrt"\\]|u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})')
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}


class _Segment(NamedTuple):
    kind: str  # "text", "value" or a directive's keyword
    place: Place
    content: Any
    strips: tuple[bool, bool] = (False, False)  # the space before it and after it


def unescape(text: str) -> str:
    if "\\" not in text:
        return text
    unescaped = _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[0][1]) or chr(int(escape[0][2:], 16)), text)
    return unescaped.encode(errors="replace").decode()


def template(passage: Passage, parse: ParseExpression, quoted: bool = False, dedent: bool = False) -> Node:
    """Each line of text is a literal of its own, so that a number in it can be cited."""
    segments = list(_segments(passage, parse, quoted))
    if len(segments) == 1 and segments[0].kind == "value":
        return tuple(segments[0].content)
    _strip(segments)
    if dedent:
        _dedent(segments)
    return _assemble(iter(segments), passage.start, ("",), 0)[0]


def _segments(passage: Passage, parse: ParseExpression, quoted: bool) -> Iterator[_Segment]:
    text, at = passage.text, 0
    while at < len(text):
        if (found := _TEXT.match(text, at)) and found[0]:
            plain = found[0].replace("$${", "${").replace("%%{", "%{")
            yield _Segment("text", passage.place(at), unescape(plain) if quoted else plain)
            at = found.end()
            continue
        try:
            end = closing_brace(text, at + 2)
        except UnclosedError as error:
            raise passage.error(error.cause, error.offset) from None
        yield _sequence(passage, at, end, parse)
        at = end + 1


def _sequence(passage: Passage, at: int, end: int, parse: ParseExpression) -> _Segment:
    text, place = passage.text, passage.place(at)
    strips = text[at + 2] == "~", text[end - 1] == "~"
    start, end = at + 2 + strips[0], end - strips[1]
    if text[at] == "$":
        return _Segment("value", place, parse(text[start:end], passage.place(start)), strips)
    if not (directive := _DIRECTIVE.match(text, start, end)):
        raise passage.error("a template directive is not valid", at)
    if directive[2]:
        return _Segment(directive[2], place, None, strips)
    subject = parse(text[directive.end() : end], passage.place(directive.end()))
    return _Segment(directive[1] or directive[3], place, (directive[4], directive[5], subject), strips)


def _strip(segments: list[_Segment]) -> None:
    for position, segment in enumerate(segments):
        if segment.kind == "text":
            text = segment.content
            text = text.lstrip() if position and segments[position - 1].strips[1] else text
            text = text.rstrip() if position + 1 < len(segments) and segments[position + 1].strips[0] else text
            segments[position] = segment._replace(content=text)


def _dedent(segments: list[_Segment]) -> None:
    indents: dict[int, int] = {}
    starts_line = True
    for position, (kind, _, content, _) in enumerate(segments):
        text = content if kind == "text" else "$"
        if starts_line and not (text.isspace() and text.endswith("\n")):
            indents[position] = len(text) - len(text.lstrip())
        starts_line = text.endswith("\n")
    if width := min(indents.values(), default=0):
        for position in indents:
            _, (file, line, column), text, _ = segments[position]
            segments[position] = _Segment("text", (file, line, column + width), text[width:])


def _assemble(segments: Iterator[_Segment], start: Place, ends: tuple[str, ...], depth: int) -> tuple[Node, str]:
    """The template up to one of the keywords `ends`, and which of them it was."""
    if depth > limits.NESTING_DEPTH:
        raise too_deep(start)
    parts: list[Node] = []
    ending = ""
    for kind, place, content, _ in segments:
        if kind in ("text", "value"):
            parts.append(("literal", place, content) if kind == "text" else content)
        elif kind == "if":
            then, ended = _assemble(segments, place, ("else", "endif"), depth + 1)
            rest = segments if ended == "else" else iter([_Segment("endif", place, None)])
            parts.append(("conditional", place, content[2], then, _assemble(rest, place, ("endif",), depth + 1)[0]))
        elif kind == "for":
            body = _assemble(segments, place, ("endfor",), depth + 1)[0]
            parts.append(("join", place, ("for", place, *content, None, body, None, False)))
        else:
            ending = kind
            break
    if ending not in ends:
        raise UnreadableError("its template directives do not pair up", Source(*start))
    return ("template", start, tuple(parts)), ending
