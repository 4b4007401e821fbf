"""The syntax tree. An expression is a plain tuple: (kind, place, *operands).

| kind        | operands                                                              |
|-------------|-----------------------------------------------------------------------|
| literal     | a string, number, bool or None                                        |
| name        | the name                                                              |
| index       | collection, key; `a.b` is `a["b"]`                                    |
| splat       | collection, keys to apply to each element                             |
| tuple       | elements                                                              |
| object      | (key, value) pairs                                                    |
| call        | function name, arguments, whether the last one is expanded with `...` |
| operator    | symbol, operands                                                      |
| conditional | condition, then, else                                                 |
| for         | key name, value name, collection, key, value, condition, grouped      |
| template    | parts                                                                 |
| join        | the `for` expression of a template's `for` directive                  |
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.source import Source

Place = tuple[str, int, int]  # file, line, column
Node = tuple[Any, ...]
NOT_HCL = "it is not valid HCL"


class Block(NamedTuple):
    type: str
    labels: tuple[str, ...]
    attributes: dict[str, Node]
    blocks: Sequence["Block"]
    place: Place

    def nested(self, type: str) -> list["Block"]:
        return [block for block in self.blocks if block.type == type]


class Passage:
    """Text that starts at some place in a file."""

    def __init__(self, text: str, start: Place) -> None:
        self.text = text
        self.start = start
        self._lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def place(self, offset: int) -> Place:
        file, line, column = self.start
        row = bisect_right(self._lines, offset) - 1
        return (file, line + row, offset - self._lines[row] + 1) if row else (file, line, column + offset)

    def error(self, cause: str, offset: int) -> UnreadableError:
        return UnreadableError(cause, Source(*self.place(min(offset, len(self.text)))))


def too_deep(place: Place) -> UnreadableError:
    return UnreadableError(f"it nests past the limit of {limits.NESTING_DEPTH} levels", Source(*place))


def dotted(node: Node) -> str | None:
    """A bare reference such as `a.b[0]`, as the text "a.b.0"."""
    if node[0] == "index" and node[3][0] == "literal" and (head := dotted(node[2])):
        return f"{head}.{node[3][2]}"
    return str(node[2]) if node[0] in ("name", "literal") else None


def names_in_expression(expression: Node) -> Iterator[str]:
    """The first word of every reference."""
    pending: list[Any] = [expression]
    while pending:
        if isinstance(node := pending.pop(), tuple):
            if len(node) == 3 and node[0] == "name" and isinstance(node[1], tuple):
                yield node[2]
            pending += node


def names_in(block: Block) -> Iterator[str]:
    yield from names_in_expression(tuple(block.attributes.values()))
    for inner in block.blocks:
        yield from names_in(inner)
