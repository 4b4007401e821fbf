"""The sizes in a text of any format, told by their keys."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import lru_cache
from typing import NamedTuple

from connguard.catalog import table
from connguard.catalog.sizes import Sort, is_holder, sort_in_context, sort_of
from connguard.formats.keyed_words import Keyed, Kind, Step, keyed_words
from connguard.model.patterns import regex
from connguard.model.source import Source

_NUMBER = regex(r"(-?\d[\d_]{0,17}(?:\.\d+)?)(?:[:-](\d{1,9}))?L?")
_SWITCHES = {"true": 1, "yes": 1, "on": 1, "false": 0, "no": 0, "off": 0}
_MACHINE = regex("class|type|tier|sku|size|plan|flavor", re.IGNORECASE)
_SAY_WHICH_MACHINE = ("size", "plan", "flavor", "node_type")  # with a word for their value
_CALLS = ("count", "scale", "max", "min")
_OF_CONNECTIONS = regex(r"connection_?string|database|dsn|idle_?timeout\w*|connect(ion)?_?timeout\w*", re.IGNORECASE)
_OF_SQL = regex("data_?source|database|typeorm", re.IGNORECASE)
_SCALES = regex(r"(?:ps:|--|\s)scale\s+(?:[\w-]+=\d+\s+)*[\w-]+=\Z")


class Size(NamedTuple):
    path: tuple[str, ...]  # the keys and names that lead to it; the last one makes it a size
    sort: Sort
    text: str
    source: Source
    is_fallback: bool = False  # it holds only where nothing else sets what its key names

    @property
    def key(self) -> str:
        return self.path[-1]

    @property
    def number(self) -> float | None:
        """1 or 0 for a switch, the top of `2-10`, and None for an instance class."""
        found = _NUMBER.fullmatch(self.text)
        return float((found[2] or found[1]).replace("_", "")) if found else _SWITCHES.get(self.text.lower())


class Sizes(NamedTuple):
    found: list[Size]
    words: list[Keyed]  # all values, sizes or not

    def has(self, path: tuple[str, ...]) -> bool:
        return any(_texts(word.trail)[: len(path)] == path for word in self.words)


def sizes_in(text: str, file: str, referred_to: Mapping[str, Sort] | None = None) -> Sizes:
    """`referred_to` are names that other files hand to a size."""
    text = _edn_as_yaml(text) if file.endswith((".edn", ".clj", ".cljc")) else text
    words, rows = [word for word in keyed_words(text) if word.trail], text.split("\n")
    short = _short_flags(text) if any(word.trail[-1].kind is Kind.FLAG for word in words) else {}
    numbered = {word.trail[-1].text for word in words if _NUMBER.fullmatch(word.text)}
    aliases = {**(referred_to or {}), **_aliases(words, numbered)}
    connections = {word.trail[:-1] for word in words if _OF_CONNECTIONS.fullmatch(word.trail[-1].text)}
    words = [_of_a_pool(word) if _is_a_pools_max(word, connections) else word for word in words]
    sizes = (size for word in words for size in _size(word, file, rows[word.line - 1], short, aliases))
    return Sizes(list(sizes), words)


def _edn_as_yaml(text: str) -> str:
    """`:key` becomes `key:`, and tags and comments go, with each value left in its place."""
    text = re.sub(r"#[\w/.-]++|;.*", lambda found: " " * len(found[0]), text)
    return re.sub(r"(?<![\w:]):([\w./-]++)", r"\1:", text)


def names_given_to_sizes(text: str, names: Set[str]) -> dict[str, Sort]:
    return _aliases(keyed_words(re.sub(r"\$\{(\w+)[^}\n]*\}", r"\1", text)), names)


def _aliases(words: Iterable[Keyed], names: Set[str]) -> dict[str, Sort]:
    """`max: LIMIT` makes a size of LIMIT."""
    used = ((name, word) for word in words if (name := word.text.rpartition(".")[2]) in names)
    return {name: found[1] for name, word in used if (found := _keyed(word.trail))}


def _is_a_pools_max(word: Keyed, connections: Set[tuple[Step, ...]]) -> bool:
    """A bare `max` beside a setting of a connection, or among a SQL library's options, as in TypeORM's `extra`."""
    if word.trail[-1].text.lower() not in ("max", "maxsize", "max_size") or _keyed(word.trail):
        return False
    path = _texts(word.trail)
    is_an_option = path[-2:-1] in (("extra",), ("options",)) and _OF_SQL.search(" ".join(path)) is not None
    return is_an_option or word.trail[:-1] in connections


def _of_a_pool(word: Keyed) -> Keyed:
    return word._replace(trail=(*word.trail[:-1], Step("pool", Kind.KEY), word.trail[-1]))


def _short_flags(text: str) -> dict[str, str]:
    """What `-w` stands for, by the runners that the text names."""
    runners = table("runners")["runners"].values()
    named = [row for row in runners if "programs" in row and re.search(rf"\b(?:{row['programs']})\b", text)]
    settings = ((key, row.get(key, {}).get("from", ())) for row in named for key in ("threads", "processes"))
    return {flag: f"--{key}" for key, flags in settings for flag in flags if flag.startswith("-") and not sort_of(flag)}


def _size(word: Keyed, file: str, row: str, short: dict[str, str], aliases: dict[str, Sort]) -> Iterator[Size]:
    trail, last, is_number = word.trail, word.trail[-1], bool(_NUMBER.fullmatch(word.text))
    if not (is_number or word.text.lower() in _SWITCHES or any(_MACHINE.search(step.text) for step in trail[-3:])):
        return
    if short:
        trail = tuple(step._replace(text=short.get(step.text, step.text)) for step in trail)
    if not (found := _keyed(trail)) and is_number and last.kind is Kind.KEY:
        sort = Sort.INSTANCES if _SCALES.search(row[: word.column - 1][-200:]) else aliases.get(last.text)
        found = (len(trail), sort) if sort and not sort & (Sort.SWITCH | Sort.INSTANCE_CLASS) else None
    elif not found and last.text in _SAY_WHICH_MACHINE:
        found = len(trail), Sort.INSTANCE_CLASS
    if found is None:
        return
    end, sort = found
    is_switch = word.text.lower() in _SWITCHES
    if is_switch if sort is Sort.SWITCH else not is_number if sort is Sort.INSTANCE_CLASS else is_number:
        is_variable = trail[end - 1].kind is Kind.HINT and trail[end - 1].text.rpartition(".")[2].isupper()
        is_fallback = is_variable or "default" in (step.text.lower() for step in trail[end:])
        yield Size(_texts(word.trail[:end]), sort, word.text, Source(file, word.line, word.column), is_fallback)


@lru_cache(maxsize=4096)
def _keyed(trail: tuple[Step, ...]) -> tuple[int, Sort] | None:
    """How much of the trail makes it a size, and of which sort. The nearest key that says anything decides."""
    passed: list[Step] = []
    for end in range(len(trail), 0, -1):
        step = trail[end - 1]
        if step.kind is Kind.BLOCK:
            if any(each.kind is Kind.HINT and each.text != "return" for each in passed[-1:]):
                break
            continue
        is_a_holder = step.kind in (Kind.KEY, Kind.FLAG) and is_holder(step.text)
        is_named = step.kind is Kind.NAME and bool(passed) and "val" in passed[-1].text.lower()
        if not is_a_holder and (is_named or step.kind is not Kind.NAME):
            before = [each.text for each in trail[: end - 1] if each.is_call or each.kind in (Kind.KEY, Kind.FLAG)]
            if not (step.is_call and step.text.lower() in _CALLS) and (
                sort := sort_in_context(*before[-4:], step.text)
            ):
                return end, sort
            if step.kind is not Kind.HINT:
                break
        passed.append(step)
    return None


def _texts(trail: Sequence[Step]) -> tuple[str, ...]:
    return tuple(step.text for step in trail if step.text)
