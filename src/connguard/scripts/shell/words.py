"""A shell word's value, with each part located where it was written."""

import operator
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from connguard.formats.fragments import Fragments, joined, split_fragments
from connguard.formats.masked import Mask
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import List, Scalar, Unknown, Value
from connguard.scripts.shell.assignments import Defaulted, Scope, array, bounded, either
from connguard.scripts.shell.places import Locate

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_EXPANSIONS = ("simple_expansion", "expansion")
_EXPANSION = regex(r"\$\{?(\w+|[@*])(\[[@*]\])?(?::?([-=?+])(.*))?\}?", re.DOTALL)
_ESCAPE = regex(r"\\(?:\n|(.))")
_QUOTED_ESCAPE = regex(r"\\(?:\n|([$\"\\`]))")
_COUNTS_CPUS = regex(r"nproc|_NPROCESSORS_ONLN|/proc/cpuinfo")
_STAND_IN = regex("([\ue000-\uefff])\uf8ff*+")  # private-use characters: which value, and padding
_PIECE = regex(r"\S+\s*|\s+")
_UNSET = "is not set in the scanned files"
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
}


class Words:
    """With `has_caller`, any variable may be set or overridden from outside, so no condition is decided."""

    locate: Locate

    def __init__(self, has_caller: bool, cpus: Value) -> None:
        self.mask = Mask()
        self.has_caller, self._cpus = has_caller, cpus
        self._stood_for: list[Fragments] = []

    def standing_for(self, value: Fragments, length: int) -> str:
        self._stood_for.append(value)
        return chr(0xE000 + min(len(self._stood_for) - 1, 0xFFF)).ljust(length, "\uf8ff")

    def at(self, node: "SgNode") -> Source | None:
        return self.locate(node.range().start.index)

    def of(self, node: "SgNode", scope: Scope) -> list[Fragments]:
        """An array gives several words, as does an unquoted variable with spaces in it."""
        if (kind := node.kind()) == "command_name":
            return self.of(node.children()[0], scope)
        fragments = self.fragments(node, scope)
        if kind == "word" and not self._stood_for:
            return [fragments]
        if arrays := [fragment for fragment in fragments if isinstance(fragment, List)]:
            if not joined(fragments).spelling():
                return [element.elements() for element in arrays[0].items]
            return [[piece for fragment in fragments for piece in _spaced(fragment)]]
        is_expanded = kind in _EXPANSIONS or _STAND_IN.fullmatch(node.text())
        if is_expanded and re.search(r"\A\Z|\s", joined(fragments).spelling()):
            lines = split_fragments(fragments, "\n")
            return [word for line in lines for word in split_fragments(line, " ") if joined(word).spelling()]
        return [fragments]

    def fragments(self, node: "SgNode | None", scope: Scope) -> Fragments:
        if node is None:
            return [Scalar("")]
        kind, text, start = node.kind(), node.text(), node.range().start.index
        if kind == "string":
            return bounded(self._inside(node, 1, scope))
        if kind == "heredoc_body":
            return bounded(self._inside(node, 0, scope, None))
        if kind == "concatenation":
            return bounded([part for child in node.children() for part in self.fragments(child, scope)])
        if kind == "array":
            items = (each for each in node.children() if each.is_named() and each.kind() != "comment")
            return array([word for each in items for word in self.of(each, scope)])
        if kind == "raw_string":
            return self._literal(text[1:-1], start + 1, None)
        if kind in ("word", "number", "extglob_pattern", "regex") or not node.is_named():
            return self._literal(text, start, _ESCAPE)
        if kind in _EXPANSIONS and (found := _EXPANSION.fullmatch(text.strip().removesuffix("}"))):
            return self._expanded(node, found, scope)
        if kind == "arithmetic_expansion":
            return [self._number(node, scope)]
        if kind == "command_substitution" and _COUNTS_CPUS.search(text):
            return [self._cpus]
        source = self.at(node)  # its text may hold a credential, so it is named by its place
        name = f"the expansion on line {source.line}" if source else "an expansion"
        return [Unknown(name, "is known only when the script runs", source)]

    def holds(self, test: "SgNode", scope: Scope) -> bool | None:
        """Whether a test for an empty or an equal string passes; None if that is not known."""
        inner = test.child(1) if test.kind() == "test_command" and not self.has_caller else None
        parts = inner.children() if inner else []
        if len(parts) == 2 and parts[0].text() in ("-z", "-n"):
            word = joined(self.fragments(parts[1], scope))
            # A container's variable that is set to something unknown is not empty.
            is_given = parts[1].text().strip('"${}:-') in scope
            text = word.spelling() if is_given else _compared(word)
            return None if text is None else bool(text) == (parts[0].text() == "-n")
        if len(parts) == 3 and parts[1].text() in ("=", "==", "!=") and not re.search(r"[*?\[]", parts[2].text()):
            left, right = (_compared(joined(self.fragments(part, scope))) for part in parts[::2])
            return None if left is None or right is None else (left == right) != (parts[1].text() == "!=")
        return None

    def _expanded(self, node: "SgNode", found: re.Match[str], scope: Scope) -> Fragments:
        name, how, source = found[1].replace("*", "@"), found[3], self.at(node)
        is_unset = name not in scope and not self.has_caller
        is_empty = is_unset or (name in scope and not any(part.spelling() or part.elements() for part in scope[name]))
        value = scope.get(name, [Scalar("", source) if is_unset and name.isdigit() else Unknown(name, _UNSET, source)])
        if how == "+":
            alternative = [] if is_empty else self._inside(node, found.start(4), scope)
            is_sure = is_empty or joined(value).text() is not None
            return alternative if is_sure else either(Unknown(name, "may not be set", source), [[], alternative])
        if how in ("-", "=") and (is_empty or name not in scope):
            default = self._inside(node, found.start(4), scope)
            value = default if is_empty else [Defaulted(name, joined(default).text() or "", source)]
            scope |= {name: value} if how == "=" else {}
        return value

    def _number(self, node: "SgNode", scope: Scope) -> Value:
        parts, unknown = node.children(), Unknown("the arithmetic", source=self.at(node))
        if node.kind() in ("arithmetic_expansion", "parenthesized_expression"):
            return self._number(parts[1], scope) if len(parts) == 3 else unknown
        if node.kind() == "variable_name":
            return joined(scope.get(node.text(), [unknown]))
        if node.kind() != "binary_expression" or len(parts) != 3:
            return joined(self.fragments(node, scope))
        left, right = self._number(parts[0], scope), self._number(parts[2], scope)
        first, second, apply = left.integer(), right.integer(), _ARITHMETIC.get(parts[1].text())
        if first is None or second is None or apply is None or (second == 0 and apply is operator.floordiv):
            return self._cpus if self._cpus in (left, right) else unknown
        return Scalar(apply(first, second), unknown.source)

    def _inside(self, node: "SgNode", position: int, scope: Scope, end: int | None = -1) -> list[Value]:
        """What lies between `position` and a node's closing quote or brace."""
        text, start = node.text(), node.range().start.index
        parts: list[Value] = []
        for child in node.children():
            if not child.is_named() or child.kind().endswith("_content"):
                continue
            offset = child.range().end.index - start - len(child.text().lstrip())
            if offset >= position:
                parts += self._literal(text[position:offset], start + position, _QUOTED_ESCAPE)
                parts += self.fragments(child, scope)
                position = child.range().end.index - start
        return [*parts, *self._literal(text[position:end], start + position, _QUOTED_ESCAPE)]

    def _literal(self, text: str, start: int, escape: re.Pattern[str] | None) -> list[Value]:
        """Folded YAML puts each line of the file after a space, so those start a new fragment too."""
        parts: list[Value] = []
        escape = escape if "\\" in text else None
        has_stand_ins = not text.isascii() and self._stood_for
        for piece in _PIECE.finditer(text):
            written, source = escape.sub(r"\1", piece[0]) if escape else piece[0], self.locate(start + piece.start())
            for at, each in enumerate(_STAND_IN.split(written) if has_stand_ins else [written]):
                parts += self._value_for(each, source) if at % 2 else [self.mask.restore(each, source)]
        return parts or [Scalar("", self.locate(start))]

    def _value_for(self, stand_in: str, source: Source | None) -> Fragments:
        at = ord(stand_in) - 0xE000
        return (
            self._stood_for[at] if at < min(len(self._stood_for), 0xFFF) else [Unknown("an expression", source=source)]
        )


def _compared(word: Value) -> str | None:
    return "" if isinstance(word, Unknown) and word.why == _UNSET else word.text()


def _spaced(fragment: Value) -> Fragments:
    """An array within a longer string."""
    if not isinstance(fragment, List):
        return [fragment]
    return [piece for word in fragment.items for piece in (Scalar(" "), *word.elements())][1:]
