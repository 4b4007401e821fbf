"""Lines for a terminal: cleaned, wrapped and coloured in one place."""

import re
import textwrap
from collections.abc import Iterable

from click import style

from connguard.model.result import Status
from connguard.model.source import Source
from connguard.report.text import View, clean

COLOURS = {Status.OK: "green", Status.INCOMPLETE: "yellow", Status.OVER: "red"}


class Page:
    def __init__(self, view: View) -> None:
        self.view = view
        self._lines: list[str] = []

    def __str__(self) -> str:
        return "\n".join(self._lines).strip("\n") + "\n"

    def __len__(self) -> int:
        return str(self).count("\n")

    def paint(self, text: str, colour: str | None = None, bold: bool = False, dim: bool = False) -> str:
        text = clean(text)
        if not self.view.colour or not (colour or bold or dim):
            return text
        return style(text, fg=colour, bold=bold or None, dim=dim or None)

    def painted(self, *pieces: str) -> None:
        """A line of pieces that came from `paint`."""
        self._lines.append("".join(pieces).rstrip())

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def line(self, text: str, colour: str | None = None, bold: bool = False, dim: bool = False) -> None:
        """Never wrapped: for what people copy."""
        self.painted(self.paint(text, colour, bold, dim))

    def paragraph(
        self,
        text: str,
        indent: str = "",
        hanging: str = "",
        dim: bool = False,
        bold: bool = False,
        most: int | None = None,
    ) -> None:
        for line in self._wrapped(text, indent, hanging, most):
            self.line(line, bold=bold, dim=dim)

    def cited_paragraph(self, text: str, source: Source | None, lead: str, most: int | None = None) -> None:
        hanging = " " * max(4, len(lead))
        *lines, last = self._wrapped(text, lead, hanging, most) or [lead]
        for line in lines:
            self.line(line)
        self.cited(last, source, len(hanging))

    def verdict(self, word: str, colour: str, text: str) -> None:
        first, *lines = self._wrapped(f"{word} · {text}", "", "", None)
        self.painted(self.paint(word, colour, bold=True), self.paint(first.removeprefix(word)))
        for line in lines:
            self.line(line)

    def _wrapped(self, text: str, indent: str, hanging: str, most: int | None) -> list[str]:
        """Past `most` lines, sentences go from the middle: a message starts with its cause and ends with what to do."""
        if len(indent) + len(text := clean(text)) <= self.view.width:
            return [indent + text.rstrip()] if text.strip() else []
        wrapper = textwrap.TextWrapper(
            self.view.width, indent, hanging or indent, break_on_hyphens=False, break_long_words=False
        )
        room = self.view.width - len(hanging or indent)
        words = text.split(" ")
        text = " ".join(words if self.view.verbose else (shortened(word, room) for word in words))
        first, *rest = re.split(r"(?<=\.) (?=[A-Z])", text)
        for kept in (rest, rest[:1] + rest[1:][-1:], rest[-1:], []):
            if len(lines := wrapper.wrap(" ".join((first, *kept)))) <= (most or len(lines)):
                return lines
        return [*lines[: (most or 1) - 1], f"{lines[(most or 1) - 1][: self.view.width - 1]}…"]

    def heading(self, text: str) -> None:
        self.gap()
        self.paragraph(text, bold=True)

    def bullet(self, text: str, source: Source | None = None, config_lines: Iterable[str] = ()) -> None:
        self.paragraph(text, "  • ", "    ")
        self.place(source, 4)
        self.config(config_lines, 6)

    def config(self, lines: Iterable[str], indent: int) -> None:
        for line in lines:
            self.line(" " * indent + line, "cyan")

    def rest(self, count: int, most: int | None) -> None:
        """Ends a list of which only the first `most` were shown."""
        if most and count > most:
            self.line(f"  and {count - most:,} more (--verbose lists them)", dim=True)

    def cited(self, text: str, source: Source | None, indent: int = 4) -> None:
        """Text with its place beside it, or below it when the line is full."""
        place = self.view.place(source)
        if len(text) + 3 + len(place) <= self.view.width or not place:
            self.painted(self.paint(text), "   ", self.paint(place, dim=True))
            return
        self.line(text)
        self.place(source, indent)

    def place(self, source: Source | None, indent: int) -> None:
        if place := self.view.place(source):
            if not self.view.verbose and len(place := clean(place)) > self.view.width:
                place = f"…{place[1 + indent - self.view.width :]}"
            spare = self.view.width - len(place)
            self.line(" " * (min(indent, spare) if spare >= 0 else indent) + place, dim=True)


def shortened(name: str, width: int) -> str:
    name = clean(name)  # once cut, a credential could no longer be told
    return name if len(name) <= width else f"{name[: width // 3]}…{name[width // 3 + 1 - width :]}"
