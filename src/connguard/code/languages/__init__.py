"""Source files as syntax trees, through ast-grep's parsers."""

from importlib import import_module
from typing import TYPE_CHECKING

from connguard.code.languages.syntax import DAMAGE, Node
from connguard.code.languages.traits import language_of, named
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.source import Source

if TYPE_CHECKING:
    from ast_grep_py import SgNode

__all__ = ["language_of", "parse", "root_of", "syntax_error"]
_MOST_ERRORS = 50


def parse(text: str, path: str, language: str = "") -> Node:
    language = language or language_of(path)
    root = root_of(text, path, language)
    lowered: Node = import_module(f"{__name__}.{language}").Lower(path).module(root)
    lowered.parts += tuple(Node(DAMAGE, _place_of(one, path), value=_spoilt_by(one)) for one in _errors_in(root))
    return lowered


def syntax_error(text: str, path: str) -> Source | None:
    """`parse` goes on past such a place, and may lose any amount of what follows it."""
    return next((_place_of(one, path) for one in _errors_in(root_of(text, path))), None)


def _errors_in(root: "SgNode") -> list["SgNode"]:
    return root.find_all(kind="ERROR")[:_MOST_ERRORS]


def _place_of(node: "SgNode", path: str) -> Source:
    return Source(path, node.range().start.line + 1)


def _spoilt_by(error: "SgNode") -> str:
    """The text that may be misread: that of the statement or declaration around it."""
    around = (one for one in error.ancestors() if one.kind().endswith(("statement", "declaration", "definition")))
    return next(around, error).text()


def root_of(text: str, path: str, language: str = "") -> "SgNode":
    from ast_grep_py import SgRoot

    # The parser counts each node's column from the start of its line.
    if len(text) > limits.SOURCE_LENGTH or max(map(len, text.split("\n"))) > limits.SOURCE_LINE_LENGTH:
        bounds = f"{limits.SOURCE_LENGTH:,} characters of source, or {limits.SOURCE_LINE_LENGTH:,} in one line"
        raise UnreadableError(f"it is past the limit of {bounds}", Source(path))
    traits = named(language or language_of(path))
    grammar = traits.grammars.get(path[path.rfind(".") :]) or traits.grammar or traits.name
    return SgRoot(text, grammar).root()
