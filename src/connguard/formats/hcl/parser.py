"""HCL as the tuples of `syntax`. The one module that knows lark."""

from functools import cache
from pathlib import Path
from typing import Any

from connguard.cache import remembered
from connguard.formats.hcl.scanning import UnclosedError
from connguard.formats.hcl.syntax import NOT_HCL, Block, Node, Passage, Place, too_deep
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.source import Source


def parse_file(text: str, file: str) -> Block:
    return parse_body(text, (file, 1, 1))


def parse_body(text: str, start: Place) -> Block:
    def work() -> Block:
        attributes, blocks = _parse(Passage(text, start), "body")
        return Block("", (), attributes, blocks, start)

    return remembered(("hcl", text, start), work, _pack, _unpack)


def parse_expression(text: str, start: Place) -> Node:
    node: Node = _parse(Passage(text, start), "expression")
    return node


def parse_template(text: str, file: str, line: int = 1) -> Node:
    from connguard.formats.hcl.templates import template

    passage = Passage(text, (file, line, 1))
    return remembered(("hcl template", text, file, line), lambda: template(passage, parse_expression))


def syntax_error(passage: Passage, place: Place, cause: str = NOT_HCL) -> UnreadableError:
    conflict = f"\n{passage.text}".find("\n<<<<<<< ")
    return (
        UnreadableError(cause, Source(*place))
        if conflict < 0
        else passage.error("it holds merge conflict markers", conflict)
    )


def _pack(block: Block) -> tuple[Any, ...]:
    return block.type, block.labels, block.attributes, list(map(_pack, block.blocks)), block.place


def _unpack(packed: tuple[Any, ...]) -> Block:
    type, labels, attributes, blocks, place = packed
    return Block(type, labels, attributes, list(map(_unpack, blocks)), place)


def _parse(passage: Passage, rule: str) -> Any:
    from lark import UnexpectedToken

    from connguard.formats.hcl.tokens import tokens

    if len(passage.text) > limits.HCL_BLOCK_LENGTH:
        raise passage.error(f"a block in it is past the limit of {limits.HCL_BLOCK_LENGTH:,} characters", 0)
    lark, punctuation = grammar()
    parser = lark.parse_interactive(start=rule)
    try:
        feed = parser.parser_state.feed_token
        for token in tokens(passage, punctuation, parse_expression, rule == "body"):
            feed(token)
        return parser.feed_eof()
    except UnexpectedToken as error:  # its message quotes the token, which may be a credential
        raise syntax_error(passage, getattr(error.token, "place", passage.place(len(passage.text)))) from None
    except UnclosedError as error:
        raise syntax_error(passage, passage.place(error.offset), error.cause) from None
    except RecursionError:
        raise too_deep(passage.start) from None


@cache
def grammar() -> tuple[Any, dict[str, str]]:
    """With the names of its punctuation. Its tables are kept as Python's bytecode is, where that can be written."""
    from lark import Lark

    from connguard.formats.hcl.nodes import Nodes

    rules = Path(__file__).with_name("hcl.lark")
    tables = rules.parent / "__pycache__" / "hcl.tables"
    options = {"parser": "lalr", "lexer": "basic", "start": ["body", "expression"], "maybe_placeholders": False}
    lark = Lark(rules.read_text("utf-8"), cache=str(tables), transformer=Nodes(), **options)
    return lark, {terminal.pattern.value: terminal.name for terminal in lark.terminals}
