"""Takes chance and the clock out of a chart's templates, so that a hook Job has the same name in every scan."""

import re

_ACTION = re.compile(rb"\{\{[^{}]*+\}\}")
_TOKEN = re.compile(
    rb'"(?:[^"\\]|\\.)*+"|(?<![.$\w])(?:(now|uuidv4)\b|rand(?:AlphaNum|Alpha|Numeric) ++([0-9]{1,3})\b)'
)
_FIXED = {b"now": b'(toDate "2006" "2000")', b"uuidv4": b'"00000000-0000-4000-8000-000000000000"'}


def steadied(template: bytes) -> bytes:
    return _ACTION.sub(lambda action: _TOKEN.sub(_fixed, action[0]), template)


def _fixed(token: re.Match[bytes]) -> bytes:
    """A quoted string is matched only to be passed over."""
    function, length = token.groups()
    return _FIXED[function] if function else b'(repeat %s "x")' % length if length else token[0]
