"""Java .properties files."""

from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import Map, Scalar, Value

_ENTRY = regex(r"\s*+((?:\\.|[^\s=:\\])++)\s*+[=:]?\s*+(.*)")
_ESCAPE = regex(r"\\(.)")


def documents(text: str, file: str) -> list[Map]:
    """Flat maps, with the dots left in the keys. Spring starts a new document at a line `#---`."""
    found: list[dict[str, Value]] = [{}]
    lines = enumerate(text.split("\n"), 1)
    for number, line in lines:
        if line.rstrip() in ("#---", "!---"):
            found.append({})
        if line.lstrip().startswith(("#", "!")):
            continue
        pieces = [line]
        while (len(pieces[-1]) - len(pieces[-1].rstrip("\\"))) % 2:
            pieces[-1:] = pieces[-1][:-1], next(lines, (0, ""))[1].lstrip()
        if entry := _ENTRY.fullmatch("".join(pieces)):
            value = Scalar(_ESCAPE.sub(r"\1", entry[2]).rstrip(), Source(file, number, entry.start(2) + 1))
            found[-1][_ESCAPE.sub(r"\1", entry[1])] = value
    return [Map(items, Source(file)) for items in found]


def document(text: str, file: str) -> Map:
    """All documents as one; of two entries with one key the last wins."""
    return Map({key: value for part in documents(text, file) for key, value in part.items.items()}, Source(file))
