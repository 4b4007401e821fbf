"""Refuses text where a map or a list belongs. Below text every key is absent, and would so get its default."""

from collections.abc import Sequence

from connguard.model.errors import UnreadableError
from connguard.model.values import List, Scalar, Value


def checked(document: Value, *paths: str) -> Value:
    """Steps are keys, `*` for each entry of a map, and `[]` for each item of a list. Raises UnreadableError."""
    for path in paths:
        _check(document, path.split("."), "the document")
    return document


def _check(value: Value, steps: Sequence[str], name: str) -> None:
    if not steps:
        return
    step, *rest = steps
    is_text = isinstance(value, Scalar) and bool(value.text())
    if is_text or (step != "[]" and isinstance(value, List) and value.items):
        raise UnreadableError(f"{name} has to be {'a list' if step == '[]' else 'a map'}", value.source)
    if step in ("*", "[]"):
        for each in value.entries().values() if step == "*" else value.elements():
            _check(each, rest, f"each entry of {name}")
    else:
        _check(value.child(step), rest, f"`{step}`")
