"""Settings given as flags, -D properties or Spring's JSON, as if they were variables."""

import json
from collections.abc import Iterator, Mapping, Sequence

from connguard.catalog.words import squeezed
from connguard.containers.endpoints import read_connection
from connguard.containers.flags import flags_in
from connguard.containers.variable_names import classify
from connguard.formats.masked import Mask
from connguard.model.patterns import regex
from connguard.model.values import Map, Scalar, Value, located
from connguard.scripts.shell import Command

_JAVA_OPTIONS = ("JAVA_OPTS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS")  # weakest first
_SPRING_JSON = "SPRING_APPLICATION_JSON"
_PROPERTY = regex(r"[A-Za-z][\w.-]*")
_FLAG = regex(r"--[A-Za-z][\w.-]*|-(?:dsn|database|[a-z]+(?:[._-][a-z]+)+)")  # not mysql's -pPASSWORD
_CANONICAL = "SPRING_DATASOURCE_HIKARI_MAXIMUMPOOLSIZE"  # Spring looks for it before any other spelling


def settings_of(env: Mapping[str, Value], commands: Sequence[Command]) -> Mapping[str, Value]:
    """Of several spellings of one setting only the strongest is left. The order is Spring's."""
    if not commands and not any(name in env for name in (*_JAVA_OPTIONS, _SPRING_JSON, _CANONICAL)):
        return env
    lines = [command.words for command in commands]
    stronger = [
        *((name, env[name]) for name in (_CANONICAL,) if name in env),
        *(found for name in _JAVA_OPTIONS if name in env for found in _properties(split_words(env[name]))),
        *(found for words in lines for found in _properties(words)),
        *(_from_json(env[_SPRING_JSON]) if _SPRING_JSON in env else ()),
        *(found for words in lines for found in _flags(words)),
    ]
    winners = {squeezed(name): (name, value) for name, value in stronger}
    kept = {name: value for name, value in env.items() if squeezed(name) not in winners} if winners else env
    return {**kept, **dict(winners.values())}


def over_weaker(weaker: Mapping[str, Value], settings: Mapping[str, Value]) -> Mapping[str, Value]:
    if not weaker:
        return settings
    taken = set(map(squeezed, settings))
    return {name: value for name, value in weaker.items() if squeezed(name) not in taken} | dict(settings)


def split_words(value: Value) -> list[Value]:
    """A variable that holds flags."""
    mask = Mask()
    return [mask.restore(word.replace('"', "").replace("'", ""), value.source) for word in mask.hide(value).split()]


def _properties(words: Sequence[Value]) -> Iterator[tuple[str, Value]]:
    for name, value in flags_in([word for word in words if word.spelling().startswith("-D")]):
        if _PROPERTY.fullmatch(name[2:]):
            yield name[2:], value


def _flags(words: Sequence[Value]) -> Iterator[tuple[str, Value]]:
    for name, value in flags_in(words):
        if not (_FLAG.fullmatch(name) and value.present):
            continue
        if name.startswith("--") and "." in name:
            yield name[2:], value
        elif classify(name).is_sql or value.refs or read_connection(value, Mask()).is_sql:
            yield name, value
    urls = (word for word in words[1:] if not word.spelling().startswith("-") and "://" in word.spelling())
    for position, url in enumerate(url for url in urls if read_connection(url, Mask()).is_sql):
        yield f"the URL in its command{f' ({position + 1})' if position else ''}", url


def _from_json(value: Value) -> Iterator[tuple[str, Value]]:
    mask = Mask()
    try:
        pending = list(located(json.loads(mask.hide(value)), value.source).entries().items())
    except (ValueError, RecursionError):
        return
    while pending:
        name, item = pending.pop()
        if isinstance(item, Map):
            pending += ((f"{name}.{key}", inner) for key, inner in item.entries().items())
        elif isinstance(item, Scalar) and _PROPERTY.fullmatch(name):
            yield name, mask.restore(item.spelling(), value.source)
