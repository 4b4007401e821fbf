"""Paths and files as a program sees them: relative to its own folder."""

import posixpath
from collections.abc import Sequence

from connguard.code.operators import join
from connguard.model.source import Source
from connguard.model.values import Scalar, Value


def joined(pieces: Sequence[Value], source: Source) -> Value:
    whole = join([part for piece in pieces for part in (Scalar("/"), piece)][1:] or [Scalar(".")], source)
    return Scalar(posixpath.normpath(text), source, whole.refs) if (text := whole.text()) else whole


def above(path: Value) -> Value:
    text = path.text()
    return path if text is None else Scalar(posixpath.normpath(posixpath.join(text, "..")), path.source)


def attribute(value: Scalar, name: str) -> Value | None:
    """Of a text, a pathlib path, or a member of an enum."""
    if name == "length" and isinstance(value.value, str):
        return Scalar(len(value.value), value.source)
    return above(value) if name == "parent" else value if name == "value" else None
