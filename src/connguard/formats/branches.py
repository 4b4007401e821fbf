"""Manifests with `if` lines of Jinja, ERB or Go templates: read once for each branch, with what differs unknown."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field

from connguard.formats import conditions, yaml
from connguard.model.patterns import regex
from connguard.model.records import record
from connguard.model.values import ABSENT, List, Map, Unknown, Value, plain

Documents = list[Value | yaml.Broken]

_STATEMENT = regex(
    r"[ \t]*+(?:(?:\{%|<%(?!=))[-+]?[ \t]*+(?P<code>(?:(?!%[>}]).)*+)%[>}]"
    r"|\{\{-?[ \t]*+(?P<go>(?:if|else|end|with|range)\b[^{}]*+)\}\}|\{#(?:(?!#\}).)*+#\})\s*+"
)
_SIGN = regex(r"\{%|<%[^=]|\{\{-?[ \t]*+end\b")
_OPENS = regex(r"(?:if|unless|with)\b")
_TURNS = regex(r"el(?:se|s?if)\b")
_LAST_TURN = regex(r"else[\s-]*+")
_KEYWORD = regex(r"^(?:else +)?\w+")
_CLOSES = regex(r"end(?:if)?\b")
_HARMLESS = regex(r"#|set \w++ *+=|\w++ *+=(?!.*\bdo\b)|\Z")
_MOST_READINGS = 20


@record
class _Branch:
    lines: list[int] = field(default_factory=list)
    forks: list[list["_Branch"]] = field(default_factory=list)
    is_read: bool = False

    def is_done(self) -> bool:
        return self.is_read and all(branch.is_done() for fork in self.forks for branch in fork)

    def take(self) -> Iterator[int]:
        """The lines of one way through, by branches that are still unread where there are any."""
        self.is_read = True
        yield from self.lines
        for fork in self.forks:
            yield from next((branch for branch in fork if not branch.is_done()), fork[0]).take()


def documents(text: str, parse: Callable[[str], Documents]) -> Documents:
    """Text with a loop or an include is parsed as it is, and fails."""
    whole = parse(text)
    if not any(isinstance(document, yaml.Broken) for document in whole) or not _SIGN.search(text):
        return whole
    lines = text.split("\n")
    top = _outline(lines)
    readings: list[Documents] = []
    while top and not top.is_done() and len(readings) < _MOST_READINGS:
        taken = set(top.take())
        readings.append(parse("\n".join(line if at in taken else "" for at, line in enumerate(lines))))
    sound = [[document for document in reading if isinstance(document, Value)] for reading in readings]
    if not top or not top.is_done() or list(map(len, sound)) != list(map(len, readings)):
        return whole
    return [_agreed([one for one in alike if one.present]) for alike in _aligned(sound)]


def decided(text: str, given: Mapping[str, Value]) -> str:
    """With the lines of the branches that are not taken blank, if every condition is known. Else as it is."""
    if not given or not _SIGN.search(text):
        return text
    lines: list[str] = []
    forks: list[tuple[bool, bool]] = []  # of each open `if`: whether this branch is taken, and whether an earlier was
    for line in text.split("\n"):
        statement = _STATEMENT.fullmatch(line)
        code = (statement["code"] or statement["go"] or "").strip(" -") if statement else ""
        if _OPENS.match(code) or (forks and _TURNS.match(code)):
            is_past = not _OPENS.match(code) and any(forks.pop())
            verdict = True if _LAST_TURN.fullmatch(code) else conditions.holds(_KEYWORD.sub("", code), given)
            if verdict is None:
                return text
            forks.append((verdict != code.startswith("unless") and not is_past, is_past))
        elif forks and _CLOSES.match(code):
            forks.pop()
        elif statement and not _HARMLESS.match(code):
            return text
        lines.append(line if not statement and all(is_taken for is_taken, _ in forks) else "")
    return "\n".join(lines)


def _outline(lines: Sequence[str]) -> _Branch | None:
    path = [_Branch()]
    for at, line in enumerate(lines):
        if not (statement := _STATEMENT.fullmatch(line)):
            path[-1].lines.append(at)
            continue
        code = statement["code"] or statement["go"] or ""
        if _OPENS.match(code) and len(path) < _MOST_READINGS:
            path[-1].forks.append([_Branch(), _Branch()])  # the last stands for no condition holding
            path.append(path[-1].forks[-1][0])
        elif _TURNS.match(code) and len(path) > 1:
            fork = path[-2].forks[-1]
            if not _LAST_TURN.fullmatch(code):
                fork.insert(-1, _Branch())
            path[-1] = fork[-1 if _LAST_TURN.fullmatch(code) else -2]
        elif _CLOSES.match(code) and len(path) > 1:
            path.pop()
        elif not _HARMLESS.match(code):
            return None
    return path[0] if len(path) == 1 else None


def _identity(item: Value) -> str:
    name = item.get("metadata", "name").otherwise(item.child("name"))
    return f"{item.child('kind').spelling()}/{name.spelling()}" if name.present else repr(plain(item))


def _aligned(readings: Sequence[Sequence[Value]]) -> list[list[Value]]:
    """For each item, what it is in every reading."""
    indexed = [{_identity(item): item for item in items} for items in readings]
    names = dict.fromkeys(name for index in indexed for name in index)
    return [[index.get(name, ABSENT) for index in indexed] for name in names]


def _agreed(values: Sequence[Value]) -> Value:
    """A container or variable that some branch has is kept. A setting that only some have is unknown."""
    given = [value for value in values if value.present] or values
    first = given[0]
    options = tuple({repr(plain(value)): value for value in values}.values())
    if len(options) == 1:
        return first
    if all(isinstance(value, Map) for value in given):
        keys = dict.fromkeys(key for value in given for key in value.entries())
        names = {key: _agreed([value.child(key) for value in given]) for key in keys if key in ("name", "key")}
        return Map(
            {key: names.get(key) or _agreed([value.child(key) for value in values]) for key in keys}, first.source
        )
    if all(isinstance(value, List) for value in given) and all(
        isinstance(item, Map) for value in given for item in value.elements()
    ):
        return List([_agreed(alike) for alike in _aligned([value.elements() for value in values])], first.source)
    return Unknown("the setting", "depends on a condition in the template", first.source, options=options)
