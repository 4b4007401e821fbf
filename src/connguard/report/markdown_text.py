"""Markdown's building blocks. Scanned text goes in code spans, the one place where GitHub finds no mention or link."""

import re
from collections.abc import Iterable, Sequence

from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.report.page import shortened
from connguard.report.text import View, clean

_LONGEST_NAME, _LONGEST_TEXT = 120, 600
_WORD = regex(r"(\(?)(\S+?)([.,:;)]*)(?!\S)")
_PLAIN = regex(r"(?!(?i:gh)-\d|[0-9a-f]{7,}$)([^\W_]|[-+=−×→·%',])+")  # no issue or commit reference either


def code(text: str) -> str:
    text = shortened(clean(text), _LONGEST_NAME).replace("|", "¦")  # a bar would end a table's cell even here
    ticks = _ticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`" if text.strip() else ""


def prose(text: str) -> str:
    """A sentence that may hold scanned words. Any that is more than letters and digits becomes code."""
    return _WORD.sub(_word, shortened(clean(text), _LONGEST_TEXT)).strip()


def _word(match: re.Match[str]) -> str:
    opening, word, closing = match.groups()
    return match[0] if _PLAIN.fullmatch(word) else f"{opening}{code(word)}{closing}"


def cited(text: str, source: Source | None, view: View) -> str:
    """Markdown that is ready, followed by its place."""
    return f"{text} {code(view.place(source))}".strip()


def fenced(language: str, lines: Iterable[str]) -> str:
    """The lines go in as they are."""
    body = "\n".join(lines)
    ticks = _ticks(body, 3)
    return f"{ticks}{language}\n{body}\n{ticks}"


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def table(headings: Sequence[str], alignment: str, rows: Iterable[Sequence[str]]) -> str:
    """`alignment` has an l or an r for each column."""
    rule = [":--" if side == "l" else "--:" for side in alignment]
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, rule, *rows))


def folded(summary: str, blocks: Iterable[str], is_open: bool = False) -> str:
    """`summary` is HTML, so it must hold nothing scanned."""
    body = joined(blocks)
    return f"<details{' open' * is_open}><summary>{summary}</summary>\n\n{body}\n\n</details>" if body else ""


def joined(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block)


def bullets(items: Sequence[str], most: int) -> str:
    return "\n".join(f"- {item}" for item in (*items[:most], rest(len(items), most)) if item)


def rest(count: int, most: int) -> str:
    return f"and {count - most:,} more" if count > most else ""
