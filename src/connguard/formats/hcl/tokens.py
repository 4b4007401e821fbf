"""The terminals of hcl.lark. A string or heredoc is one token, and a line end is one only where it means something."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from connguard.formats.hcl import templates
from connguard.formats.hcl.scanning import GAP, UnclosedError, closing_quote, past_comment_or_heredoc
from connguard.formats.hcl.syntax import Node, Passage, Place, too_deep
from connguard.model import limits
from connguard.model.patterns import regex

_TOKEN = regex(
    r"(?:[^\S\n]++|#.*+|//.*+|/\*(?s:.*?)\*/)*+(?:"
    r"(?P<BARE_KEY>[^\W\d][\w-]*+(?=[ \t]*+=(?![=>])))"
    r"|(?P<NAME>[^\W\d][\w-]*+(?:(?:::|\.)[^\W\d][\w-]*+)*+)"
    r'|(?P<plain>"[^"\\$%\n]*+")'
    rf"|(?P<_LINE_END>\n{GAP})"
    r"|(?P<number>[0-9]++(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?)"
    r"|(?P<KEY>\.\s*+(?:[^\W\d][\w-]*+|[0-9]++))"
    r"|(?P<SPLAT>\.\*|\[\s*+\*\s*+\])"
    r'|(?P<long>"|<<|/\*)'
    r"|(?P<OPERATOR>[=!<>]=|&&|\|\||[<>+*/%])"
    r"|(?P<mark>=>|\.\.\.|.)|\Z)"
)
_LOOP = regex(rf"{GAP}for\s+(?=[^\W\d])")
_BEFORE_COLON = regex(r"[\w-]++[ \t]*+:(?!:)")
_GOES_ON = frozenset((*"?:+*%&|<>", "&&", "||", "==", "!=", "<=", ">="))
_MARKS = {"-": "MINUS", "!": "NOT", "...": "ELLIPSIS", "{": "BRACE", "[": "BRACKET"}
_LONGEST_INTEGER = 30
_new = tuple.__new__  # twice as quick as the class itself, for the commonest tokens


class Token(NamedTuple):
    type: str
    text: str
    place: Place
    node: Node = ()  # of a VALUE


def tokens(
    passage: Passage, names: Mapping[str, str], parse: templates.ParseExpression, is_body: bool
) -> Iterator[Token]:
    """`names` are those that lark gives to the grammar's punctuation. `parse` reads what a string interpolates."""
    text, at = passage.text, 0
    keeps_lines = [is_body]  # for each open bracket
    word = "\n"
    while (found := _TOKEN.match(text, at)) and (kind := found.lastgroup):
        (start, at), last, word = found.span(kind), word, found[kind]
        place = passage.place(start)
        if kind == "mark":
            yield _new(Token, (_MARKS.get(word) or names.get(word, ""), word, place, ()))
            if word in "([{":
                loop = _LOOP.match(text, at) if word != "(" else None
                keeps_lines.append(word == "{" and not loop)
                if len(keeps_lines) > limits.NESTING_DEPTH:
                    raise too_deep(place)
                if loop:
                    at = loop.end()
                    yield Token("FOR", "for", place)
            elif word in ")]}" and len(keeps_lines) > 1:
                keeps_lines.pop()
        elif kind == "plain":
            yield _new(Token, ("VALUE", word, place, ("literal", place, word[1:-1])))
        elif kind == "number":
            yield Token("VALUE", word, place, ("literal", place, number(word)))
        elif kind == "long":
            at = closing_quote(text, start) + 1 if word == '"' else past_comment_or_heredoc(text, start)
            if at == start + 2 and word != '"':
                raise UnclosedError("a heredoc", start)
            at -= text[at - 1] == "\n"  # which ends the argument too
            read = _string if word == '"' else _heredoc
            yield Token("VALUE", text[start:at], place, read(text[start:at], place, parse))
        elif kind == "NAME" and last[0] in "\n{," and keeps_lines[-1] and _BEFORE_COLON.match(text, start):
            yield Token("BARE_KEY", word, place)
        elif kind != "_LINE_END" or (keeps_lines[-1] and last not in _GOES_ON and text[at : at + 1] not in _GOES_ON):
            yield _new(Token, (kind, word, place, ()))


def number(digits: str) -> int | float:
    return int(digits) if digits.isdigit() and len(digits) <= _LONGEST_INTEGER else float(digits)


def _string(written: str, place: Place, parse: templates.ParseExpression) -> Node:
    if "${" not in written and "%{" not in written:
        return "literal", place, templates.unescape(written[1:-1])
    return templates.template(Passage(written[1:-1], (place[0], place[1], place[2] + 1)), parse, quoted=True)


def _heredoc(written: str, place: Place, parse: templates.ParseExpression) -> Node:
    opening, _, rest = written.partition("\n")
    passage = Passage(rest[: rest.rfind("\n") + 1], (place[0], place[1] + 1, 1))
    return templates.template(passage, parse, dedent=opening.startswith("<<-"))
