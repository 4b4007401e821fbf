"""A method for each rule of hcl.lark, which makes the tuples of `syntax` from the rule's parts."""

from collections.abc import Sequence
from typing import Any

from connguard.formats.hcl.syntax import NOT_HCL, Block, Node, too_deep
from connguard.formats.hcl.tokens import Token, number
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.source import Source

Parts = list[Any]

_WORDS = {"true": True, "false": False, "null": None}
_LEVELS = (("||",), ("&&",), ("==", "!="), ("<", ">", "<=", ">="), ("+", "-"), ("*", "/", "%"))
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols}
_LONGEST_CHAIN = 10 * limits.NESTING_DEPTH  # as in a.b.c or 1+2+3


class Nodes:
    def body(self, entries: Parts) -> tuple[dict[str, Node], list[Block]]:
        attributes, blocks = {}, []
        for entry in entries:
            if type(entry) is Block:
                blocks.append(entry)
            elif (name := entry[0]).text in attributes:
                raise UnreadableError(f"the argument {name.text} is set twice", Source(*name.place))
            else:
                attributes[name.text] = entry[1]
        return attributes, blocks

    def attribute(self, parts: Parts) -> Parts:
        return parts

    pair = attribute

    def block(self, parts: Parts) -> Block:
        name, *labels, _, (attributes, blocks) = parts
        return Block(_word(name), tuple([label.text.strip('"') for label in labels]), attributes, blocks, name.place)

    def conditional(self, parts: Parts) -> Node:
        return "conditional", parts[0][1], *parts

    def binary(self, parts: Parts) -> Node:
        _limit(parts[1::2], parts[0])
        operands, waiting = parts[:1], list[str]()
        for symbol, following in (*zip((token.text for token in parts[1::2]), parts[2::2], strict=True), ("", ())):
            while waiting and _PRECEDENCE[waiting[-1]] >= _PRECEDENCE.get(symbol, -1):
                operands[-2:] = [("operator", operands[-2][1], waiting.pop(), tuple(operands[-2:]))]
            operands.append(following)
            waiting.append(symbol)
        node: Node = operands[0]
        return node

    def unary(self, parts: Parts) -> Node:
        sign, operand = parts
        if sign.text == "-" and operand[0] == "literal" and type(operand[2]) in (int, float):
            return "literal", sign.place, -operand[2]
        return "operator", sign.place, "!" if sign.text == "!" else "negate", (operand,)

    def traversal(self, parts: Parts) -> Node:
        """A splat takes all the keys after it, except that the older `.*` ends at an index in brackets."""
        node: Node = parts[0]
        _limit(parts, node)
        splat = ""
        for step in parts[1:]:
            if type(step) is Token and step.type == "SPLAT":
                node, splat = ("splat", node[1], node, ()), step.text
                continue
            key = _key(step) if type(step) is Token else step
            splat = "" if splat == ".*" and type(step) is not Token else splat
            node = (*node[:3], (*node[3], key)) if splat else ("index", node[1], node, key)
        return node

    def index(self, parts: Parts) -> Any:
        return parts[1]

    def value(self, parts: Parts) -> Any:
        return parts[0].node

    def name(self, parts: Parts) -> Node:
        first, *keys = parts[0].text.split(".")
        file, line, column = place = parts[0].place
        node: Node = ("literal", place, _WORDS[first]) if first in _WORDS else ("name", place, first)
        _limit(keys, node)
        column += len(first)
        for key in keys:
            node = "index", place, node, ("literal", (file, line, column), key)
            column += len(key) + 1
        return node

    def call(self, parts: Parts) -> Node:
        name, *arguments = parts
        is_expanded = bool(arguments) and type(arguments[-1]) is Token
        return "call", name.place, _word(name), tuple(arguments[:-1] if is_expanded else arguments), is_expanded

    def elements(self, parts: Parts) -> Node:
        return "tuple", parts[0].place, tuple(parts[1:])

    def pairs(self, parts: Parts) -> Node:
        pairs = ((("literal", key.place, key.text) if type(key) is Token else key, value) for key, value in parts[1:])
        return "object", parts[0].place, tuple(pairs)

    def loop(self, parts: Parts) -> Node:
        _, *names, word, collection = parts
        _expect(word, "in")
        return _word(names[0]) if len(names) == 2 else None, _word(names[-1]), collection

    def filter(self, parts: Parts) -> Any:
        if parts:
            _expect(parts[0], "if")
        return parts[1] if parts else None

    def for_tuple(self, parts: Parts) -> Node:
        bracket, loop, value, condition = parts
        return "for", bracket.place, *loop, None, value, condition, False

    def for_object(self, parts: Parts) -> Node:
        brace, loop, key, value, *grouping, condition = parts
        return "for", brace.place, *loop, key, value, condition, bool(grouping)


def _key(step: Token) -> Node:
    word = step.text[1:].lstrip()
    return "literal", step.place, number(word) if word[0] in "0123456789" else word


def _word(name: Token) -> str:
    _expect(name, name.text.partition(".")[0])
    return name.text


def _expect(name: Token, word: str) -> None:
    if name.text != word:
        raise UnreadableError(NOT_HCL, Source(*name.place))


def _limit(chain: Sequence[object], first: Node) -> None:
    if len(chain) > _LONGEST_CHAIN:
        raise too_deep(first[1])
