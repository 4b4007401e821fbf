"""HOCON, the format of application.conf, as the assignments that it makes in order."""

from typing import NamedTuple

from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source

INCLUDE = "(include)"
_TOKEN = regex(
    r"""(?P<comment>(?:\#|//).*)|(?P<mark>[{}\[\],\n]|\+=|[=:])|(?P<space>[^\S\n]+)"""
    r"""|(?P<text>\$\{[^}\n]*+\}|\"\"\"(?s:.*?)\"\"\"|"(?:\\.|[^"\\\n])*+"|(?:[^\s{}\[\],=:\#"/$+]|/(?!/))++|.)"""
)


class Assignment(NamedTuple):
    key: str  # the whole dotted path; an include's ends in INCLUDE
    pieces: tuple[str, ...]  # text, or `${path}` and `${?path}` to be substituted; a list has none
    source: Source


def assignments(text: str, file: str) -> list[Assignment]:
    found: list[Assignment] = []
    path: list[str] = []
    words: list[str] = []
    key, line, lists = "", 1, 0
    for token in _TOKEN.finditer(f"{text}\n"):
        mark, source = token["mark"], Source(file, line)
        line += token[0].count("\n")
        if mark == "[" or lists:
            lists += (mark == "[") - (mark == "]")
            words = []
        elif not mark or (key and mark in "=:"):
            words += [] if token["comment"] else [token[0]]
        elif mark in ("=", ":", "+="):
            key, words = _unquoted(words), []
        elif mark == "{":
            if key and (pieces := _pieces(words)):  # an object that starts as a copy of another
                found.append(Assignment(_dotted(*path, key), pieces, source))
            path.append(key or _unquoted(words))
            key, words = "", []
        else:
            if key:
                found.append(Assignment(_dotted(*path, key), _pieces(words), source))
            elif _pieces(words)[:1] == ("include",):
                named = [word.strip('"') for word in words if word.startswith('"')]
                found.append(Assignment(_dotted(*path, INCLUDE), tuple(named), source))
            key, words = "", []
            path = path[:-1] if mark == "}" else path
        if len(path) > limits.NESTING_DEPTH:
            raise UnreadableError("it nests too deeply", source)
    if path or lists:
        raise UnreadableError("it is not valid HOCON: a bracket is not closed", Source(file, line - 1))
    return found


def _dotted(*keys: str) -> str:
    return ".".join(filter(None, keys))


def _unquoted(words: list[str]) -> str:
    return "".join(_pieces(words))


def _pieces(words: list[str]) -> tuple[str, ...]:
    kept = [at for at, word in enumerate(words) if word.strip()]
    return tuple(word.strip('"') for word in words[kept[0] : kept[-1] + 1]) if kept else ()
