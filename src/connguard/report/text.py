"""Pieces that all formats share."""

import os
import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from connguard.model.patterns import regex
from connguard.model.ranges import INFINITE, Range
from connguard.model.records import frozen_record
from connguard.model.request import STANDARD_INPUT
from connguard.model.source import Origin, Source

_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u200b-\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff]"  # slow to compile
_CREDENTIAL = regex(r"(?<=://)(?:[^/\s:]*+:(?!\d+/\S*@sha256:)\S{0,500}|[^/\s]*)(?=@)")
_RUNNER_COMMAND = regex(r"(?<!\w):(?=:)|#(?=#\w*\[)")


@frozen_record
class View:
    """How a report is to be shown."""

    root: Path = Path()  # of the scanned tree
    working_directory: Path = Path()
    verbose: bool = False
    colour: bool = False
    width: int = 80

    def path(self, file: str) -> str:
        if file == STANDARD_INPUT or self.root == self.working_directory:
            return file
        return Path(os.path.relpath(self.root / file, self.working_directory)).as_posix()

    def place(self, source: Source | None) -> str:
        if source is None:
            return ""
        return source.file if source.origin is Origin.LIVE else f"{self.path(source.file)}:{source.line}"

    def from_root(self) -> "View":
        """For readers that have no working directory, such as a pull request."""
        return replace(self, working_directory=self.root)


@lru_cache(maxsize=4096)  # a page is laid out many times
def clean(text: str) -> str:
    """Scanned text on one line, with no control character, URL credential or command for a CI runner."""
    text = _CREDENTIAL.sub("***", text if text.isprintable() else re.sub(_UNPRINTABLE, "?", text))
    return _RUNNER_COMMAND.sub(r"\g<0> ", text)


def short(figure: Range) -> str:
    """For a table cell."""
    if figure.is_open:
        return f"{figure.low:,}+" if figure.low else "?"
    return str(figure).replace(" to ", "..")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def bar(peak: Range, budget: Range, limit: Range, width: int = 45, longest: Range | None = None) -> str:
    """The peak against the budget and the limit, or nothing while those are unknown. `longest` sets the scale."""
    if limit.high == INFINITE or not limit.low:
        return ""
    most = 2 * limit.low  # far past the limit, the marks would run together
    scale = (width - 2) / max(min((longest or peak).low, most), limit.low)
    at_budget, at_limit = (round(figure.low * scale) for figure in (budget, limit))
    end = max(round(min(peak.low, most) * scale), min(peak.low, 1))
    zones = [(0, at_budget, "█"), (at_budget, at_limit, "▓"), (at_limit, width - 2, "▒")]
    zones = zones if budget.low < limit.low else zones[::2]
    return "│".join("".join(fill if cell < end else "·" for cell in range(start, stop)) for start, stop, fill in zones)
