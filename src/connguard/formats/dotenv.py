"""Files of `key = value` lines (.env, ini, Procfile), with the line numbers that configparser drops."""

import re

from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import Scalar, Value

_SECTION = regex(r"\s*\[([^\]]+)\]\s*")
_SETTING = regex(r"""\s*+(?:export\s++)?([\w.-]++)\s*+[=:]\s*+(?:(?:"([^"]*+)"|'([^']*+)')\s*+(?:#.*)?|(.*))""")


def sections(text: str, file: str) -> dict[str, dict[str, Value]]:
    """Settings before any [section] are under "". Of two with one key the last wins."""
    found: dict[str, dict[str, Value]] = {"": {}}
    current = found[""]
    for number, line in enumerate(text.split("\n"), 1):
        if header := _SECTION.fullmatch(line):
            current = found.setdefault(header[1].strip(), {})
        elif setting := _SETTING.fullmatch(line):
            value = setting[2] or setting[3] or re.split(r"\s(?:#|;\s)", setting[4] or "")[0].strip()
            current[setting[1]] = Scalar(value, Source(file, number))
    return found
