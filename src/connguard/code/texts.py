"""The text of source files. A search of many files depends only on which of them answer, and not on their bytes."""

import re
from collections.abc import Collection

from connguard.files.seen import contains, question
from connguard.files.tree import Tree, as_text
from connguard.model.errors import UnreadableError
from connguard.model.source import Source


def text_of(tree: Tree, path: str) -> str:
    """Empty if it cannot be read."""
    return tree.parsed_or(path, as_text, "")


def holding(tree: Tree, paths: Collection[str], word: str) -> Collection[str]:
    return tree.search(paths, contains, word).keys()


def matching(tree: Tree, paths: Collection[str], *patterns: str) -> Collection[str]:
    """Any of the patterns. Several that each start with a word are found many times faster than their union."""
    return tree.search(paths, _matches_any, patterns).keys()


def first_match(tree: Tree, paths: Collection[str], wanted: str) -> Source | None:
    places = (Source(*place) for path in paths for place in tree.search((path,), _line_of, wanted).items())
    return next(places, None)


def unreadable_among(tree: Tree, paths: Collection[str]) -> dict[str, UnreadableError]:
    readable, errors = holding(tree, paths, ""), {}
    for path in (path for path in paths if path not in readable):
        try:
            tree.parsed(path, as_text)
        except UnreadableError as error:
            errors[path] = error
    return errors


@question
def _matches_any(text: str, patterns: tuple[str, ...]) -> bool:
    return any(re.search(pattern, text) for pattern in patterns)


@question
def matches_in_lower_case(text: str, patterns: tuple[str, ...]) -> bool:
    return _matches_any(text.lower(), patterns)


@question
def _line_of(text: str, wanted: str) -> int:
    found = re.search(wanted, text)
    return text.count("\n", 0, found.end()) + 1 if found else 0
