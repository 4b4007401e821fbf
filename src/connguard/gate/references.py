"""Numbers whose own names say nothing, and that a size in another file refers to."""

import re
from collections.abc import Iterable

from connguard.catalog.sizes import Sort, sort_of
from connguard.files.tree import Tree, as_text
from connguard.formats.sizes import names_given_to_sizes
from connguard.gate.signs import shows
from connguard.model.patterns import regex

_SET = regex(r"""\s*+(?:export )?["']?(\w{3,60}+)["']?\s*+[:=]\s*+["']?\d++["']?,?\s*+\Z""")
_MOST_NAMES = 20  # more is a table of data


def referred_to(tree: Tree, rows: Iterable[str], files: Iterable[str]) -> dict[str, Sort]:
    """Of the names that `rows` give a number, those that one of `files` hands to a size."""
    names = {found[1] for row in rows if (found := _SET.match(row)) and not sort_of(found[1])}
    sorts: dict[str, Sort] = {}
    if not 0 < len(names) <= _MOST_NAMES:
        return sorts
    is_used = re.compile(rf"(?:\$\{{?|\{{\{{[- ]*+[\w.]*?)(?:{'|'.join(sorted(names))})\b")
    for path in sorted(path for path in files if not shows("source", path)):
        if is_used.search(text := tree.parsed_or(path, as_text, "")):
            sorts |= names_given_to_sizes(text, names)
    return sorts
