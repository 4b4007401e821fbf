"""SQL that a program's source sends and that needs a session."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from connguard import catalog
from connguard.catalog import Row
from connguard.clients.hazards.material import Material
from connguard.clients.hazards.origins import origin_of
from connguard.clients.hazards.source_text import MOST_PLACES, SourceText, Span, pattern
from connguard.clients.hazards.sql import HOLE, rows_for, statements_in
from connguard.clients.hazards.uses import in_context, use_of
from connguard.clients.source.mentions import word
from connguard.code.languages.traits import language_of
from connguard.model.hazards import SessionUse
from connguard.model.patterns import regex

_QUOTES = regex(r"""(?s)(<<<[^\n]*|[\w@$~%]*#*(?:"{3}|'{3}|["'`({])|)(.*?)("{3}|'{3}|["'`)}]#*|\n\s*\w+|)\Z""")
_FILLED_IN = regex(r"[$#]?\{(?:[^{}]|\{[^{}]*\})*\}|%(?:\(\w+\)|\[\d\])?[sdvqIL]|\$[A-Za-z_]\w*+(?!\$)")
_JOINED = regex(r"\s*(?:\\|[+.]|<>)?\s*")
_JOINED_AROUND = regex(r"\s*(?:[+.]|<>)\s*[^,;\n]+?\s*(?:[+.]|<>)\s*")
_CALLEE = regex(r"([\w$!]*)(?:<[^()\n]*>)? ?\Z")
_ESCAPE = regex(r"\\([nt]|\W)")
_WITHOUT_BRACKETS = regex(r"([\w$!]+)(?:<[^()]*>)?(?: | *= *)?\Z")  # a template's tag, a property, or Ruby's call
_RECEIVER = regex(r"(?:[\w$@]|[?!]?\.|->|::|\([^()]*\)|\[[^\[\]]*\]|\s+(?=\.))*+(?:<[^()]*>)?\s*=?\s*\Z")
_ASSIGNED = regex(r"(\w+)(?: *: *[\w&'\[\] ]+| +string)? *:?= *\(?\s*\Z")


class _Statement(NamedTuple):
    row: Row
    name: str
    text: Span  # the string that holds it
    at: int


def uses_in(material: Material) -> Iterator[SessionUse]:
    for file in material.files(*catalog.table("hazards")["sql"]["words"], in_lower_case=True):
        for statement in _statements_in(file)[:MOST_PLACES]:
            yield from _uses_of(statement, file, material)


def _uses_of(statement: _Statement, home: SourceText, material: Material) -> Iterator[SessionUse]:
    row, name = statement.row, statement.name
    for file, call in _calls_that_send(statement, home, material):
        origin = origin_of(material, file, call)
        if origin.targets or row.get("is_distinctive") or not pattern("other_store").search(file.code):
            after = Span(call.start, max(call.end, statement.at) if file is home else call.end)
            use = in_context(use_of(row, home.source(statement.at), name), row, file, after, name)
            yield replace(use, targets=origin.targets, doubt=use.doubt or origin.doubt or material.doubt_about(file))


@lru_cache(maxsize=2048)
def _statements_in(file: SourceText) -> list[_Statement]:
    return [
        _Statement(row, name, span, min(span.start + offset, span.end - 1))
        for span, text in _texts(file)
        for offset, statement in statements_in(text)
        for row, name in rows_for(statement)
    ]


def _texts(file: SourceText) -> Iterator[tuple[Span, str]]:
    """Strings that are joined count as one. One that is appended to something else starts with a hole."""
    start, end, text = 0, 0, ""
    for string in file.strings:
        gap = file.bare[end : string.start]
        if text and len(gap) < 200 and (_JOINED.fullmatch(gap) or _JOINED_AROUND.fullmatch(gap)):
            text += "" if _JOINED.fullmatch(gap) else HOLE
            text += _content(file.code[slice(*string)]).lstrip("\t")
        else:
            yield from [_ended(file, Span(start, end), text)] * bool(text)
            is_appended = gap[-40:].rstrip().endswith(("+", "+=", ".=", " .", "<<"))
            start, text = string.start, HOLE * is_appended + _content(file.code[slice(*string)])
        end = string.end
    yield from [_ended(file, Span(start, end), text)] * bool(text)


def _ended(file: SourceText, span: Span, text: str) -> tuple[Span, str]:
    return span, text + HOLE * file.bare[span.end : span.end + 20].lstrip().startswith(("+", ". ", ".$", "<>"))


def _content(literal: str) -> str:
    parts = _QUOTES.match(literal)
    text = _ESCAPE.sub(lambda escape: {"n": " \n", "t": "  "}.get(escape[1], escape[1]), parts[2] if parts else "")
    return _FILLED_IN.sub(HOLE, text)


def _calls_that_send(statement: _Statement, home: SourceText, material: Material) -> Iterator[tuple[SourceText, Span]]:
    """Where it stands, or where the variable that holds it is used."""
    at = statement.text.start
    if home.code[at] == "\n":  # a Ruby heredoc stands where it is announced
        at = max(home.bare.rfind("<<", 0, at), 0)
    call, outermost = _sender(home, at)
    assigned = None if call else _ASSIGNED.search(home.bare, max(0, outermost - 200), outermost)
    if call or not assigned:
        if call or (statement.row.get("is_distinctive") and not _is_a_message(home, at)):
            yield home, call or Span(home.line_start(at), at)
        return
    name, is_local = word(assigned[1]), home.function_header(at) is not None
    for file in [home] if is_local else material.files(name.pattern, language=language_of(home.path)):
        within = Span(at, home.function(at).end) if is_local else Span(0, len(file.bare))
        for found in name.finditer(file.bare, *within):
            holder = re.search(r"[\w.:]*\Z", file.bare[max(0, found.start() - 80) : found.start()])
            if call := _sender(file, found.start() - len(holder[0] if holder else ""))[0]:
                yield file, call


def _is_a_message(file: SourceText, at: int) -> bool:
    return bool(re.search(r"(?i)log|print|error|raise|throw|warn|debug", file.bare[file.line_start(at) : at]))


def _sender(file: SourceText, at: int) -> tuple[Span | None, int]:
    """The call that sends what stands here, as far as it names its connection; and where the wrapped text starts."""
    sender, outermost = None, at
    lead = file.bare[file.line_start(at) : at]
    direct = _WITHOUT_BRACKETS.search(lead[-100:])
    if direct and pattern("sender").fullmatch(direct[1]) and ("=" not in direct[0] or "Command" in direct[1]):
        sender = at
    for bracket in file.open_brackets(at):
        callee = _CALLEE.search(file.bare, max(0, bracket - 100), bracket)
        name = callee[1] if callee else ""
        if file.bare[bracket] != "(":
            is_query_object = file.bare[bracket] == "{" and re.search(r"\b(?:text|sql): *\Z", lead)
            if not is_query_object:
                break
        elif pattern("sender").fullmatch(name):
            sender = bracket
        elif pattern("wrapper").fullmatch(name):
            qualified = re.search(r"[\w.:&!]*\Z", file.bare[max(0, bracket - 100) : bracket])
            outermost = bracket - len(qualified[0] if qualified else "")
        else:
            break
    return None if sender is None else _connection_in(file, sender), outermost


def _connection_in(file: SourceText, sender: int) -> Span:
    """The receiver, or the whole call where that takes its connection as an argument."""
    start = file.line_start(sender)
    while start and file.bare[start:sender].lstrip().startswith("."):
        start = file.line_start(start - 1)
    receiver = _RECEIVER.search(file.bare[start:sender][-300:])
    start = sender - len(receiver[0] if receiver else "")
    has_receiver = re.search(r"\.|->", file.bare[start:sender]) or file.bare[sender] != "("
    return Span(start, sender if has_receiver else file.statement_end(sender))
