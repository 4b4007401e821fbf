"""Replacing the digits of a number, and no other byte."""

import re
from collections.abc import Iterable

from connguard.files.tree import Tree
from connguard.model.errors import UnreadableError
from connguard.model.ranges import Range
from connguard.model.remedies import Edit
from connguard.model.source import Source
from connguard.units.synthesized import is_cdk_output

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def find_literal(line: bytes, setting: Range) -> tuple[int, int] | None:
    """Where the setting's number stands in its line."""
    assert setting.source
    digits = rb"0|-1" if setting.is_unlimited else str(setting.low).encode()
    skipped = len(line.decode(errors="surrogateescape")[: setting.source.column - 1].encode(errors="surrogateescape"))
    # Within a connection string or a command, the same digits may come earlier as something else.
    named = re.search(re.escape(setting.label.encode()) + rb"(?==|\s)", line[skipped:], re.IGNORECASE)
    number = re.compile(rb"(?<![\d.])(?<!\w\w)(?:%s)(?![\w.])" % digits)
    found = (named and number.search(line, skipped + named.end())) or number.search(line, skipped)
    return found.span() if found else None


def line_of(tree: Tree, source: Source) -> str | None:
    try:
        return tree.parsed(source.file, _lines)[source.line - 1]
    except (UnreadableError, IndexError):
        return None


def can_find(tree: Tree, setting: Range) -> bool:
    line = setting.source and line_of(tree, setting.source)
    if setting.source and is_cdk_output(tree, setting.source.file):
        return False
    return bool(line and find_literal(line.encode(errors="replace"), setting))


def _lines(text: str, file: str) -> list[str]:
    return text.split("\n")


def edited(tree: Tree, edits: Iterable[Edit]) -> dict[str, bytes] | None:
    """The new content of each file, or None unless every edit finds its number."""
    files: dict[str, list[bytes]] = {}
    # From the right, so that an edit does not move the next one on its line.
    for edit in sorted(edits, key=lambda edit: edit.setting.source or (), reverse=True):
        source = edit.setting.source
        assert source
        if is_cdk_output(tree, source.file):
            return None
        try:
            lines = files.get(source.file) or tree.read_bytes(source.file).split(b"\n")
        except UnreadableError:
            return None
        line = lines[source.line - 1] if source.line <= len(lines) else b""
        text = line.removeprefix(_BYTE_ORDER_MARK)
        if not (span := find_literal(text, edit.setting)):
            return None
        lines[source.line - 1] = line.removesuffix(text) + text[: span[0]] + str(edit.to).encode() + text[span[1] :]
        files[source.file] = lines
    return {file: b"\n".join(lines) for file, lines in sorted(files.items())}
