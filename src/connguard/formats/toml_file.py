"""TOML as located values. tomllib keeps no positions, so each key's line is looked up beside it."""

import re
import tomllib

from connguard.model.errors import UnreadableError
from connguard.model.source import Source
from connguard.model.values import List, Map, Value, located

Path = tuple[str | int, ...]

_STEP = r"""[\w-]++|"[^"\n]*+"|'[^'\n]*+'"""
_KEY = rf"(?:{_STEP})(?:[ \t]*+\.[ \t]*+(?:{_STEP}))*+"
_LINE = re.compile(rf"[ \t]*+(?:(?P<opens>\[\[?)[ \t]*+(?P<table>{_KEY})[ \t]*+\]|(?P<key>{_KEY})[ \t]*+=[ \t]*+)")
_WHERE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")


def document(text: str, file: str) -> Value:
    try:
        return _located(tomllib.loads(text), (), _places(text, file), Source(file))
    except tomllib.TOMLDecodeError as error:
        where = _WHERE.search(str(error))
        line = int(where[1]) if where and where[1] else text.rstrip("\n").count("\n") + 1
        raise UnreadableError("it is not valid TOML", Source(file, line)) from None
    except (RecursionError, ValueError):
        raise UnreadableError("it nests too deeply, or holds too long a number", Source(file)) from None


def _places(text: str, file: str) -> dict[Path, Source]:
    places: dict[Path, Source] = {}
    last_item: dict[Path, int] = {}  # of each array of tables
    table: Path = ()
    in_string = False
    for number, line in enumerate(text.split("\n"), 1):
        found = None if in_string else _LINE.match(line)
        in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
        if not found:
            continue
        steps = [step.strip("\"'") for step in re.findall(_STEP, found["table"] or found["key"])]
        path = () if found["table"] else table
        for at, step in enumerate(steps, 1):
            path = (*path, step)
            places.setdefault(path, Source(file, number, found.end() + 1 if found["key"] else 1))
            if found["opens"] == "[[" and at == len(steps):
                last_item[path] = last_item.get(path, -1) + 1
            if path in last_item:
                path = (*path, last_item[path])
                places.setdefault(path, Source(file, number))
        table = path if found["table"] else table
    return places


def _located(data: object, path: Path, places: dict[Path, Source], outer: Source) -> Value:
    source = places.get(path, outer)
    if isinstance(data, dict):
        return Map({key: _located(item, (*path, key), places, source) for key, item in data.items()}, source)
    if isinstance(data, list):
        return List([_located(item, (*path, at), places, source) for at, item in enumerate(data)], source)
    return located(data, source)
