"""The actions of a Go template, and taking chance and the clock out of them."""

import re
from collections.abc import Callable

from connguard.model.patterns import regex

STRING = r'"(?:[^"\\]|\\.)*+"|`[^`]*+`'
VALUES_KEY = r"\.Values\.([\w.]+)"
_ACTION = regex(r"\{\{(?!-?\s*/\*)(?:`[^`]{0,2000}+`|(?!\}\}|\{\{).)*+\}\}", re.DOTALL)  # other than a comment
_CHANCE = regex(rf"{STRING}|(?<![.$\w])(?:(now|uuidv4)\b|rand(?:AlphaNum|Alpha|Numeric) ++([0-9]{{1,3}})\b)")
_FIXED = {"now": '(toDate "2006" "2000")', "uuidv4": '"00000000-0000-4000-8000-000000000000"'}


def with_actions(template: str, rewrite: Callable[[str], str]) -> str:
    return _ACTION.sub(lambda action: rewrite(action[0]), template)


def with_actions_in_file(template: bytes, rewrite: Callable[[str], str]) -> bytes:
    return with_actions(template.decode("utf-8", "surrogateescape"), rewrite).encode("utf-8", "surrogateescape")


def steadied(template: bytes) -> bytes:
    """So that a hook Job has the same name in every scan."""
    if not re.search(b"now|uuidv4|rand", template):
        return template
    return with_actions_in_file(template, lambda action: _CHANCE.sub(_fixed, action))


def _fixed(token: re.Match[str]) -> str:
    """A quoted string is matched only to be passed over."""
    function, length = token.groups()
    return _FIXED[function] if function else f'(repeat {length} "x")' if length else token[0]
