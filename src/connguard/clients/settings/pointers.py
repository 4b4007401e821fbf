"""Config entries that point at a number instead of copying it."""

import itertools
import re
from collections.abc import Sequence

from connguard.clients.settings.pool_sizes import size_of
from connguard.config import Config
from connguard.containers.flags import Setting
from connguard.files.tree import Tree
from connguard.formats import dotenv, properties, toml, yaml
from connguard.model import ranges
from connguard.model.containers import Runtime
from connguard.model.errors import UnreadableError
from connguard.model.ranges import Range, Role
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Scalar, Value

_MOST_MATCHES = 20


def follow(pointer: Value, label: str, runtimes: Sequence[Runtime], config: Config) -> Range:
    """Raises UnreadableError, at the pointer, when it no longer leads to a number."""
    try:
        name, values = _look_up(pointer, label, runtimes, config)
    except UnreadableError as error:
        raise UnreadableError(
            f"{pointer.get('file').spelling()} could not be read: {error.cause}", pointer.source
        ) from None
    where = f"in {pointer.get('file').spelling()}" if pointer.get("file").present else "in any of its containers"
    what = "the pattern" if pointer.get("pattern").present else name
    if not values:
        raise UnreadableError(f"{what} is not found {where}", pointer.source)
    if any(value.integer() is None and (isinstance(value, Scalar | List) or value.entries()) for value in values):
        raise UnreadableError(f"{what} gives no whole number {where}", pointer.source)
    counts = [size_of(Setting(name, value), "") if label == "pool" else value.count(name) for value in values]
    found = counts[0] if len({count.ends for count in counts}) == 1 else ranges.one_of(counts, label)
    times = pointer.get("times")
    return (found * times.count("times").playing(Role.GIVEN)).named(label) if times.present else found


def _look_up(pointer: Value, label: str, runtimes: Sequence[Runtime], config: Config) -> tuple[str, list[Value]]:
    if name := pointer.get("env").text():
        return name, [runtime.env[name] for runtime in runtimes if runtime.env.get(name, ABSENT).present]
    path = config.path(pointer.get("file"))
    if key := pointer.get("key").text():
        return key, [value for value in _at_key(config.tree, path, key) if value.present]
    return label, _matches(config.tree.read(path), path, pointer.get("pattern").spelling())


def _at_key(tree: Tree, path: str, key: str) -> list[Value]:
    if path.endswith(".toml"):
        return [_walk(tree.parsed(path, toml.file), key)]
    if re.search(r"\.(ya?ml|json)(\.\w+)?\Z", path):
        return [_walk(document, key) for document in tree.parsed(path, yaml.sound_documents)]
    if path.endswith(".properties"):
        return [tree.parsed(path, properties.document).child(key)]
    sections = tree.parsed(path, dotenv.sections)
    return [values[inner] for name, values in sections.items() if (inner := key.removeprefix(f"{name}.")) in values]


def _walk(value: Value, key: str) -> Value:
    """A dot separates steps, or is part of a key as in `spring.datasource: {url: ...}`."""
    if isinstance(value, List):
        index, _, rest = key.partition(".")
        item = value.child(int(index)) if re.fullmatch("[0-9]{1,9}", index) else ABSENT
        return _walk(item, rest) if rest else item
    entries = value.entries()
    inner = (_walk(item, key[len(name) + 1 :]) for name, item in entries.items() if key.startswith(f"{name}."))
    return entries.get(key) or next((found for found in inner if found.present), ABSENT)


def _matches(text: str, path: str, pattern: str) -> list[Value]:
    """RE2 takes linear time, so no pattern can run away."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(f"(?m){pattern}", options)
    except (re2.error, ValueError):
        raise UnreadableError(
            "the pattern is not valid in RE2's syntax, which has no look-around or back-reference"
        ) from None
    group = min(1, compiled.groups)
    hits = itertools.islice(compiled.finditer(text), _MOST_MATCHES + 1)
    found: list[Value] = [
        Scalar((hit[group] or "").replace("_", ""), Source(path, text.count("\n", 0, hit.start(group)) + 1))
        for hit in hits
    ]
    if len(found) > _MOST_MATCHES:
        raise UnreadableError(f"the pattern matches more than {_MOST_MATCHES} times")
    return found
