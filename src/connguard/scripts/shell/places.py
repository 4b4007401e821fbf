"""From an offset in a script to its place in a file."""

from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate

from connguard.model.source import Source

Locate = Callable[[int], Source | None]


def line_locator(script: str, start: Source | None) -> Locate:
    """For a script whose file is not at hand: only its lines are told apart."""
    lines = _line_starts(script)
    return lambda offset: start and start._replace(line=start.line + bisect_right(lines, offset) - 1)


@lru_cache(maxsize=4)  # a file is asked about once for each of its steps
def _line_starts(text: str) -> list[int]:
    return [0, *accumulate(len(line) + 1 for line in text.split("\n"))]


def locator(file_text: str, path: str, script: str, start: Source | None = None) -> Locate:
    """For a script that is the file's text from `start` on, less the quoting and indentation around it."""
    lines = _line_starts(file_text)
    if script is file_text:
        return lambda offset: Source(path, line := bisect_right(lines, max(offset, 0)), offset - lines[line - 1] + 1)
    position = lines[start.line - 1] + start.column - 1 if start else 0
    offsets = []
    for character in script:
        if not character.isspace() and (found := file_text.find(character, position)) >= 0:
            offsets.append(found)
            position = found + 1
        else:
            offsets.append(position)

    def locate(offset: int) -> Source:
        at = offsets[min(max(offset, 0), len(offsets) - 1)] if offsets else position
        line = min(bisect_right(lines, at), len(lines) - 1)
        return Source(path, line, at - lines[line - 1] + 1)

    return locate
