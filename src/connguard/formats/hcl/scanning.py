"""Finds where braces, strings and heredocs end, without parsing what is inside them."""

import re

from connguard.model import limits
from connguard.model.patterns import regex

GAP = r"(?:\s++|#.*+|//.*+|/\*(?s:.*?)\*/)*+"  # white space and comments
_SIMPLE_STRING = r'"(?:[^"\\$%\n]++|\\.|\$\$\{|%%\{|[$%]\{[^{}"#/<]*+\}|[$%](?!\{))*+"'
_FLAT = rf'[^"#/<{{}}]++|{_SIMPLE_STRING}|#.*+|//.*+|/(?!\*)|<(?!<)'
_CODE = regex(rf"(?:{_FLAT}|\{{(?:{_FLAT})*+\}})*+")
_STRING = regex(r'(?:[^"\\$%\n]++|\\.|\$\$\{|%%\{|[$%](?!\{))*+')
_HEREDOC = regex(r"<<-?([\w.-]+)\n")


class UnclosedError(Exception):
    def __init__(self, what: str, offset: int) -> None:
        self.cause = f"{what} is not closed"
        self.offset = offset


def closing_brace(text: str, start: int) -> int:
    """The offset of the brace that closes the one just before `start`."""
    return _closing(text, start - 1, len(text))


def closing_quote(text: str, opening: int) -> int:
    """Each level of a string is scanned again as it is parsed, so it may not nest without limit."""
    return _closing(text, opening, 2 * limits.NESTING_DEPTH)


def _closing(text: str, opening: int, deepest: int) -> int:
    opened, at = [opening], opening + 1
    while opened:
        if len(opened) > deepest:
            raise RecursionError
        in_string = text[opened[-1]] == '"'
        at = _past(_STRING if in_string else _CODE, text, at)
        mark = text[at : at + 1]
        if mark == ('"' if in_string else "}"):
            opened.pop()
        elif in_string and mark in ("$", "%"):
            opened.append(at := at + 1)
        elif in_string or not mark:
            raise UnclosedError("a string" if in_string else "a brace", opened[-1])
        elif mark in '"{':
            opened.append(at)
        else:
            at = past_comment_or_heredoc(text, at) - 1
        at += 1
    return at - 1


def _past(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def past_comment_or_heredoc(text: str, at: int) -> int:
    if text[at] == "/":
        if (end := text.find("*/", at + 2)) < 0:
            raise UnclosedError("a comment", at)
        return end + 2
    if not (opening := _HEREDOC.match(text, at)):
        return at + 2
    marker, end = opening[1], opening.end()
    while end < len(text):
        start, end = end, text.find("\n", end) + 1 or len(text)
        if text[start:end].strip() == marker:
            return end
    raise UnclosedError("a heredoc", at)
