"""What has to be read of a program to find its pools, whatever the env."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from connguard.clients.source.mentions import word
from connguard.code.languages.syntax import Function

# Where a function keeps a pool in a map, or ends one.
_KEEPS_OR_ENDS = r"\](?<=\w\]) *=(?!=)|\.(?:set|put|\w*Store|end|destroy|dispose|\$?disconnect|[cC]lose)\w*\("


class Plan(NamedTuple):
    files: tuple[str, ...] = ()
    markers: tuple[str, ...] = ()  # patterns for the calls of libraries that open a pool
    names: frozenset[str] = frozenset()  # of the program's own functions that lead to such a call
    handlers: frozenset[Function] = frozenset()  # called for each request
    known_by_name: Mapping[str, Function] = {}  # methods that a call of their name means, whatever its object
    called: frozenset[Function] = frozenset()  # not to be entered by themselves
    unused: frozenset[Function] = frozenset()  # nothing in this program refers to them
    unnamed: frozenset[Function] = frozenset()  # the same, but something that was not read may
    widely_used: frozenset[Function] = frozenset()  # from more files than are read

    def leads_to_a_pool(self, text: str) -> bool:
        return has_any_name(text, self.names) or _end_of_last(self.markers, text) > 0

    def last_line_of(self, function: Function) -> int:
        """The last on which it may open, keep or end a pool."""
        text = function.text
        named = (found.end() for name in self.names if name in text for found in word(name).finditer(text))
        end = max(_end_of_last(self.markers, text), _end_of_last((_KEEPS_OR_ENDS,), text), *named)
        return function.source.line + text.count("\n", 0, end)


def has_any_name(text: str, names: Iterable[str]) -> bool:
    return any(name in text and word(name).search(text) for name in names)


@lru_cache(maxsize=65536)
def _end_of_last(patterns: tuple[str, ...], text: str) -> int:
    return max((found.end() for pattern in patterns for found in re.finditer(pattern, text)), default=0)
