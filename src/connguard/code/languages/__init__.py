"""Source files as syntax trees, through ast-grep's parsers."""

from importlib import import_module

from connguard.code.languages.syntax import Node
from connguard.code.languages.traits import language_of, named
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.source import Source

__all__ = ["language_of", "parse"]


def parse(text: str, path: str, language: str = "") -> Node:
    from ast_grep_py import SgRoot

    # The parser counts each node's column from the start of its line.
    if len(text) > limits.SOURCE_LENGTH or max(map(len, text.split("\n"))) > limits.SOURCE_LINE_LENGTH:
        bounds = f"{limits.SOURCE_LENGTH:,} characters of source, or {limits.SOURCE_LINE_LENGTH:,} in one line"
        raise UnreadableError(f"it is past the limit of {bounds}", Source(path))
    language = language or language_of(path)
    traits = named(language)
    grammar = traits.grammars.get(path[path.rfind(".") :]) or traits.grammar or language
    lowered: Node = import_module(f"{__name__}.{language}").Lower(path).module(SgRoot(text, grammar).root())
    return lowered
