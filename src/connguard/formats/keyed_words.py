"""The values in a text of any format, each with the names that lead to it.

This is for files that no parser here understands. It goes by what formats share: indentation, brackets, `key: value`,
`key = value`, `--flag value`, tags and calls.
"""

import re
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import NamedTuple

from connguard.model.patterns import regex

_LONGEST_LINE = 2000
_DEEPEST = 30
_PROSE = 8  # words before a number, past which only its own key holds it
_COMMENT = regex(r"(?:^|\s)(?:#|//|/\*|<!--).*|^\s*(?:\*|;|-- ).*")
_TYPE = regex(
    r"(?::\s?|\s)(?:(?:Optional|Final)\[\w+\]|u?int\d*|[iu]\d\d|usize|number|\w{0,12}Int(?:eger)?)(?: \| None)?(?= ?=)"
    r"|\{ get;[\w; ]{0,20}\}"
)
_SPACED_KEY = regex(r"max(?:imum)? pool size", re.IGNORECASE)
_MARGIN = regex(r"\A\s*+(?:- ++)*+")
_SECTION = regex(r"\[\[?([\w.:\" -]++)\]\]?\s*")
_TOKEN = regex(
    r"""(?P<number>(?:(?<![\w./@])|(?<=\s-[wc]))-?\d[\d_]*+(?:[.:-]\d++)?L?(?![\w/@]|[.:-]\w))
    | (?P<flag>(?<![\w:-])(?:-[wc](?=\d)|--?[A-Za-z][\w.-]*+))=?
    | <(?P<tag>[A-Za-z][\w.-]*+)>
    | \$\{(?P<variable>[A-Za-z_][\w.-]*+):?[-=]?
    | (?P<word>[\w/][\w./@-]*+)(?P<sets>["'\]]{0,2}+\s*+(?::=|\?=|=>|=(?![=~]))|(?:["']\s*+)?:(?::(?=\s)|(?![:/])))?
    | (?P<mark>[][(){},;&])""",
    re.VERBOSE,
)
_OPERAND = regex(r"(?:[=!<>]=|\s[<>]|\w\[)\s*\Z")  # of a comparison, or an index
_NAMING = frozenset({"name", "key", "path", "option_name", "optionname", "parameterkey", "parametername"})


class Kind(IntEnum):  # which is quicker to hash than an Enum
    KEY = auto()
    FLAG = auto()
    NAME = auto()  # the `name` beside it
    HINT = auto()  # a call or a variable in the expression that holds it
    BLOCK = auto()  # the start of statements, whose numbers are their own


class Step(NamedTuple):
    text: str
    kind: Kind
    is_call: bool = False


class Keyed(NamedTuple):
    trail: tuple[Step, ...]
    text: str
    line: int
    column: int


def keyed_words(text: str) -> Iterator[Keyed]:
    outer: list[tuple[float, tuple[Step, ...]]] = []  # the lines that are still open, by their indentation
    carried: tuple[Step, ...] = ()
    for number, written in enumerate(text.split("\n"), 1):
        row = _COMMENT.sub("", written[:_LONGEST_LINE]).rstrip()
        content = _MARGIN.sub("", row)
        if not content or (content.startswith(("{{", "{%", "<%", "%{")) and content.endswith(("}", "%>"))):
            continue
        if row == "---" or _SECTION.fullmatch(row):
            outer = [] if row == "---" else [(-1, (Step(row.strip('[] "'), Kind.KEY),))]
            continue
        column, indent = len(row) - len(content), len(row) - len(row.lstrip())
        depth = indent + 0.25 * (column > indent)  # a list may stand at its key's own indentation
        while outer and outer[-1][0] >= depth:
            outer.pop()
        line = _Line(tuple(step for _, steps in outer[-_DEEPEST:] for step in steps), carried)
        yield from line.read(row, number)
        carried = line.carried(content)
        if line.name:
            outer = [each for each in outer if each[0] != column - 0.5] + [(column - 0.5, (line.name,))]
        elif not carried:
            outer.append((column, line.opened(row)))


class _Line:
    def __init__(self, outer: tuple[Step, ...], carried: tuple[Step, ...]) -> None:
        self._outer, self._trail = outer, list(carried)
        self._frames = [("", 0)]  # each open bracket, with where its part of the trail starts
        self._words: list[str] = []
        self._words_before_brace = 0  # a template's tags are no prose
        self.name: Step | None = None

    def read(self, row: str, number: int) -> Iterator[Keyed]:
        row = _TYPE.sub(lambda found: " " * len(found[0]), row)
        row = _SPACED_KEY.sub(lambda found: found[0].replace(" ", "_"), row)
        for token in _TOKEN.finditer(row):
            before, after = row[max(0, token.start() - 4) : token.start()], row[token.end() : token.end() + 1]
            if token["mark"]:
                self._mark(token["mark"])
            elif token["variable"]:
                self._mark("{")
                self._trail.append(Step(token["variable"], Kind.HINT))
            elif token["flag"] or token["tag"]:
                self._key(Step(token["flag"] or token["tag"], Kind.FLAG if token["flag"] else Kind.KEY))
            elif token["sets"] and not self._is_a_tag(token["sets"], after):
                self._key(Step(token["word"], Kind.KEY), nests=token["sets"].endswith(":"))
            elif token["sets"]:
                self._trail.append(Step("tag", Kind.KEY))
            elif not (token["number"] and _OPERAND.search(before)):
                text = token["number"] or token["word"]
                yield Keyed(self._trail_of(before), text, number, token.start() + 1)
                is_a_name = after in "(\"'" or "." in text or text.isupper() or not (self._words or self._trail)
                self._value(text, is_a_name and not token["number"], is_call=after == "(")

    def _is_a_tag(self, sets: str, after: str) -> bool:
        """As in workers:12, which is an image."""
        return sets == ":" and after.isalnum() and self._frames[-1][0] != "{"

    def _trail_of(self, before: str) -> tuple[Step, ...]:
        own = self._trail
        if before.rstrip().endswith(("+", "-", "/", "%")) and not before.endswith(":-") and before.strip() != "-":
            own = [step for step in own if step.kind is not Kind.HINT]
        if len(self._words) - self._words_before_brace > _PROSE and not any(
            step.kind is Kind.FLAG for step in own[-2:]
        ):
            own = own[-1:] if own and before.strip("\"' ")[-1:] in ":=" else []
        if not own and len(self._words) == 1:  # workers 4
            own = [Step(self._words[0], Kind.KEY)]
        # What an earlier line opened holds a bare value only if nothing else stands before it.
        return (*self._outer, *own) if own or not self._words else ()

    def _key(self, step: Step, nests: bool = False) -> None:
        bracket, start = self._frames[-1]
        lasting = (Kind.NAME, Kind.HINT) if bracket == "(" or step.text == "default" else (Kind.NAME,)
        self._trail[start:] = [*(each for each in self._trail[start:] if each.kind in lasting), step]
        if nests and not bracket and not start and step.text.lower() not in _NAMING:
            self._frames[-1] = bracket, len(self._trail)

    def _value(self, text: str, is_hint: bool, is_call: bool) -> None:
        last = self._trail[-1] if self._trail else None
        if last and last.kind is Kind.KEY and last.text.lower() in _NAMING:
            self._trail[-1] = Step(text, Kind.NAME)
            self.name = self._trail[-1] if len(self._frames) == 1 else None
        elif last and last.text == "--name":
            self._trail[-1] = Step(text, Kind.NAME)
        elif last and last.kind is Kind.FLAG and len(self._trail) > self._frames[-1][1]:
            self._trail.pop()
        elif is_hint:
            self._trail.append(Step(text, Kind.HINT, is_call))
        if not text[-1].isdigit() or text[0].isalpha():
            self._words.append(text)

    def _mark(self, mark: str) -> None:
        bracket, start = self._frames[-1]
        if mark in "([{":
            self._frames.append((mark, len(self._trail)))
        elif mark in ")]}":
            # What a call was asked for stays, for the fallback after it.
            self._trail[start:] = [step for step in self._trail[start:] if step.kind is Kind.HINT and mark != "}"]
            self._frames = self._frames[:-1] or [("", 0)]
            self._words_before_brace = len(self._words) if mark == "}" else self._words_before_brace
        elif mark != ",":
            del self._trail[start:]
        elif not (self._trail and self._trail[-1].kind is Kind.FLAG):
            keys = (at for at in range(start, len(self._trail)) if self._trail[at].kind is Kind.KEY)
            del self._trail[next(keys, len(self._trail)) :]
            if bracket not in "(":
                self._trail[start:] = [step for step in self._trail[start:] if step.kind is Kind.NAME]

    def carried(self, content: str) -> tuple[Step, ...]:
        """A flag or a quoted name on a line of its own, whose value is on the next."""
        last = self._trail[-1] if self._trail else None
        is_alone = last and content.strip("\"', \\") == last.text
        return (last,) if last and is_alone and last.kind in (Kind.FLAG, Kind.HINT) else ()

    def opened(self, row: str) -> tuple[Step, ...]:
        has_a_call = any(step.is_call for step in self._trail)
        block = [Step("", Kind.BLOCK)] if row.endswith(("{", " do")) or (has_a_call and row.endswith(":")) else []
        if has_a_call or any(step.kind is Kind.KEY for step in self._trail):
            return *(step for step in self._trail if step.kind is not Kind.FLAG), *block
        return *(Step(word, Kind.KEY) for word in self._words[:5]), *block
