"""Where the names of a source file get their values, found by text in any language."""

import re
from collections import defaultdict
from functools import lru_cache

from connguard.clients.hazards.source_text import SourceText, Span
from connguard.model.patterns import regex

DEFINITION = regex(r"\b(?:def|function|func|fn|fun) +(?:\([^()]*\) *)?(\w+)")
_ASSIGNMENT = regex(r"(?<![\w$])(\w++)(?:, *\w+){0,3}(?: *: *[^=\n(){}]{1,80})? *(?::?=|\|\|=|\?\?=)(?![=>])")
_ALIAS = regex(r" as (\w+)")
_FIELD = regex(r"(?m)^[ \t]++(\w+): ")
_GLOBAL = regex(r"(?m)^(?:export )?(?:let|var) (\w+)|\bglobal ([\w, ]+)")


class Bindings:
    def __init__(self, file: SourceText) -> None:
        self._file = file
        self._places: dict[tuple[re.Pattern[str], str], list[re.Match[str]]] = defaultdict(list)
        for kind in (DEFINITION, _ASSIGNMENT, _ALIAS, _FIELD):
            for found in kind.finditer(file.bare):
                self._places[kind, found[1]].append(found)
        declared = ("".join(groups) for groups in _GLOBAL.findall(file.bare))
        self._globals = {name.strip() for names in declared for name in names.split(",")}
        self._assigned: dict[str, list[Span]] = {}

    def assigned(self, name: str) -> list[Span]:
        """What is put into it, anywhere in the file."""
        if name not in self._assigned:
            file = self._file
            values = [self._value_after(found) for found in self._places[_ASSIGNMENT, name] if self._binds(found)]
            aliased = [Span(file.line_start(found.start()), found.start()) for found in self._places[_ALIAS, name]]
            self._assigned[name] = values + aliased
        return self._assigned[name]

    def shared(self, name: str) -> list[Span]:
        """Values that outlive a function: of the module, a field or a global, and functions of that name."""
        file = self._file
        found = [span for span in self.assigned(name) if name in self._globals or self._is_kept(name, span)]
        found += map(self._value_after, self._places[_FIELD, name])
        for definition in self._places[DEFINITION, name]:
            header = Span(file.line_start(definition.start()), file.statement_end(definition.end()))
            is_braced = file.bare.endswith("}", 0, header.end)
            found.append(Span(definition.end(), header.end if is_braced else file.block(header).end))
        return found

    def _value_after(self, found: re.Match[str]) -> Span:
        return Span(found.end(), self._file.statement_end(found.end()))

    def _binds(self, found: re.Match[str]) -> bool:
        """A keyword of a call does not."""
        bare, bracket = self._file.bare, next(self._file.open_brackets(found.start()), None)
        return bracket is None or bare[bracket] == "{" or bare.endswith(("using ", "try ", "var "), 0, bracket)

    def _is_kept(self, name: str, span: Span) -> bool:
        line = self._file.bare[self._file.line_start(span.start) : span.start]
        return any(f"{mark}{name}" in line for mark in ".>@") or not self._file.function_header(span.start)


bindings_in = lru_cache(maxsize=2048)(Bindings)
