"""Finds the slips after which a setting looks absent, and would so get its default: a wrong shape, a misspelt key."""

from functools import cache, lru_cache

from connguard.model.errors import UnreadableError
from connguard.model.values import List, Map, Scalar, Unknown, Value

_Shape = dict[str, "_Shape"]  # by step
_ITEMS, _ENTRIES, _EITHER = "[]", "*", "**"


def checked(document: Value, *paths: str) -> Value:
    """Raises UnreadableError.

    A step is a key, `[]` for each item of a list, `*` for each entry of a map, or `**` where either may stand.
    """
    _check(document, _shape_of(paths), "the document")
    return document


def spelled(block: Value, *path: str) -> Value:
    """`block.get`, except that a key which is there only misspelt gives an unknown that says so."""
    for key in path:
        found = block.child(key)
        if type(found) is Value and (written := _misspelt(key, tuple(block.entries()))):
            return Unknown(written, f"has to be spelled {key}", block.child(written).source)
        block = found
    return block


@cache
def _shape_of(paths: tuple[str, ...]) -> _Shape:
    top: _Shape = {}
    for path in paths:
        shape = top
        for step in path.split("."):
            shape = shape.setdefault(step, {})
    return top


def _check(value: Value, shape: _Shape, name: str) -> None:
    if isinstance(value, Map) and _ITEMS not in shape:
        _check_map(value, shape, name)
    elif isinstance(value, List) and (_ITEMS in shape or _EITHER in shape):
        if inner := shape.get(_ITEMS) or shape.get(_EITHER):
            for item in value.items:
                _check(item, inner, f"each entry of {name}")
    elif (isinstance(value, Map | List) and value.items) or (isinstance(value, Scalar) and value.text()):
        wanted = "a list" if _ITEMS in shape else "a list or a map" if _EITHER in shape else "a map"
        raise UnreadableError(f"{name} has to be {wanted}", value.source)


def _check_map(block: Map, shape: _Shape, name: str) -> None:
    keys = tuple(block.items)
    for step, inner in shape.items():
        if step in (_ENTRIES, _EITHER):
            for entry in block.items.values() if inner else ():
                _check(entry, inner, f"each entry of {name}")
        elif step in block.items:
            if inner:
                _check(block.items[step], inner, f"`{step}`")
        elif (written := _misspelt(step, keys)) and written not in shape:
            raise UnreadableError(f"`{written}` has to be spelled `{step}`", block.items[written].source)


@lru_cache(maxsize=4096)
def _misspelt(key: str, written: tuple[str, ...]) -> str | None:
    """One that starts alike and differs by letter case, separators, or one letter that is wrong or out of place."""
    alike = (each for each in written if each[:1].lower() == key[0].lower() and len(each) < 2 * len(key))
    return next((each for each in alike if not _shortened(each).isdisjoint(_shortened(key))), None)


def _shortened(key: str) -> set[str]:
    """Its letters, all of them and with any one left out."""
    letters = key.lower().replace("_", "").replace("-", "")
    return {letters[:at] + letters[at + 1 :] for at in range(len(letters) + 1)}
