"""A source line as a compiler shows it, without whatever else stands on that line."""

import re

from connguard.model.patterns import regex
from connguard.report.text import clean

_COMMENT = regex(r"\s+(?:#|//).*")
_NAME_BEFORE = regex(r"""[\w.-]+["']?\s*[:=\s]\s*["']?$""")
_NAME_AND_VALUE = regex(r"""\W*name\W+[\w.-]+\W+value\W*""")  # one variable, without its number
_LONGEST = 200


def excerpt(line: str, start: int, end: int) -> tuple[str, int]:
    """The line around a number, and where that number now starts.

    A line with more than one setting on it is cut down to the number and its name: a neighbour may be a credential.
    """
    before, number, after = line[:start], line[start:end], _COMMENT.sub("", line[end:]).rstrip()
    whole = before + after
    if len(whole) > _LONGEST or (_has_neighbours(whole) and not _NAME_AND_VALUE.fullmatch(whole)):
        name = _NAME_BEFORE.search(before[-_LONGEST:])
        cut = before[-_LONGEST:][name.start() :] if name else ""
        before = cut if cut.strip() == before.strip() else f"…{cut}"
        closing = re.match(r"""%?["']?""", after)
        kept = closing[0] if closing else ""
        after = kept if kept == after else f"{kept}…"
    before = clean(before.lstrip())
    return f"{before}{number}{clean(after)}", len(before)


def _has_neighbours(line: str) -> bool:
    return len(re.findall(r"[:=]", line)) > 1 or bool(re.search(r"@|,.*\w|\s--?\w", line))
