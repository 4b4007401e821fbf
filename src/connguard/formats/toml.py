"""TOML as located values. The text may be a file inside a manifest, with unknown parts."""

import re

from connguard.formats.lines import numbered_matches, place_of_line
from connguard.formats.masked import HOLES, Mask
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import Scalar, Value, located, with_leaves

_TAG = "\ue000"
_TOKEN = regex(
    r'"""(?s:\\.|.)*?(?:"{3,5}|\Z)|'
    r"'''(?s:.)*?(?:'{3,5}|\Z)|#.*"
    rf"""|(?P<start>=[ \t]*)?(?:(?P<quote>")(?:\\.|[^"\\\n])*+"?|(?P<literal>')[^'\n]*+'?)"""
    rf"|(?P<sign>=[ \t]*)(?P<bare>[-+]?[0-9][0-9_]*(?![\w.:-])|true\b|false\b)"
    rf"|(?P<hole>[{HOLES}]|\$\{{\w+\}})"
)


def file(text: str, path: str) -> Value:
    return document(Scalar(text, Source(path)))


def document(content: Value) -> Value:
    """Numbers and switches come back as text. Raises UnreadableError."""
    import tomli

    mask = Mask()
    text = mask.hide(content).removeprefix("\ufeff")
    try:
        parsed = located(tomli.loads(_with_lines(text)), content.source)
    except (ValueError, RecursionError) as error:
        at = re.search(r"at line (\d+)", str(error))
        line = int(at[1]) - 1 if at else text.rstrip().count("\n")
        raise UnreadableError("it is not valid TOML", place_of_line(content, line)) from None

    def restored(leaf: Value) -> Value:
        line, tagged, own = (leaf.text() or "").rpartition(_TAG)
        is_placed = tagged and line.isdecimal()
        return mask.restore(own, place_of_line(content, int(line) - 1) if is_placed else leaf.source)

    return with_leaves(parsed, restored)


def _with_lines(text: str) -> str:
    """tomli keeps no positions, so each value of a key becomes a string that starts with its line."""
    pieces, end = list[str](), 0
    for line, found in numbered_matches(_TOKEN, text):
        if found["start"]:
            inside = found.end("quote" if found["quote"] else "literal")
            pieces += text[end:inside], f"{line}{_TAG}"
            end = inside
        elif bare := found["hole"] or (found["bare"] or "").replace("_", ""):
            pieces += text[end : found.start()], f'{found["sign"] or ""}"{line}{_TAG}{bare}"'
            end = found.end()
    return "".join(pieces) + text[end:]
