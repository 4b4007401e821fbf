"""What a path, a key or a text shows, by the patterns of catalog/gate.toml."""

import re
from functools import cache

from connguard.catalog import table


def shows(sign: str, text: str) -> bool:
    return _pattern(sign).search(text) is not None


def captured(sign: str, text: str) -> str:
    found = _pattern(sign).search(text)
    return found[1] if found else ""


@cache
def _pattern(sign: str) -> re.Pattern[str]:
    return re.compile(table("gate")[sign], re.VERBOSE | re.IGNORECASE)
