"""The `key=value key='a value'` lines of PgBouncer's [databases] and [users] sections."""

from connguard.capacity.server_settings import unseen
from connguard.formats.masked import HOLE, Mask
from connguard.model.patterns import regex
from connguard.model.values import Map, Value

_SETTING = regex(r"(?<!\S)(\w+)\s*=\s*('(?:[^']|'')*+'|\S*)")


def entry_settings(line: Value) -> Value:
    mask = Mask()
    text = mask.hide(line)
    items = {key: mask.restore(value.strip("'"), line.source) for key, value in _SETTING.findall(text)}
    loose = HOLE.search(_SETTING.sub("", text))
    return Map(items, line.source, unlisted=unseen(mask.restore(loose[0], line.source)) if loose else None)
