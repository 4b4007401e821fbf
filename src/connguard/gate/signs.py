"""What a path, a key or a text shows, by the patterns of catalog/gate.toml."""

import re
from functools import cache, lru_cache

from connguard.catalog import table


def shows(sign: str, *texts: str) -> bool:
    return any(_is_in(sign, text) for text in texts)


@lru_cache(maxsize=256)  # each size of a file asks the same of its text
def _is_in(sign: str, text: str) -> bool:
    return _pattern(sign).search(text) is not None


def before(sign: str, text: str) -> str:
    """All of the text if it does not show the sign."""
    return _pattern(sign).split(text, maxsplit=1)[0]


@cache
def _pattern(sign: str) -> re.Pattern[str]:
    return re.compile(table("gate")[sign], re.VERBOSE | re.IGNORECASE)
