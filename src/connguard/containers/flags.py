"""Finding a setting among a program's flags, variables and config file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from connguard.formats.masked import Mask
from connguard.model import ranges
from connguard.model.ranges import Range, Role
from connguard.model.records import record
from connguard.model.source import Source
from connguard.model.values import ABSENT, Partial, Scalar, Unknown, Value

NODE_CPUS = "node_cpus"


class Setting(NamedTuple):
    label: str
    value: Value

    def figure(self) -> Range:
        doubt = self.value.first_unknown() if isinstance(self.value, Partial) else self.value
        if isinstance(doubt, Unknown) and doubt.name == NODE_CPUS:
            return cpu_count(None, self.label, self.value.source)
        return self.value.count(self.label)


@record
class Options:
    words: Sequence[Value]
    env: Mapping[str, Value]
    in_config: Callable[[str], Value] = lambda key: ABSENT
    weaker_words: Sequence[Value] = ()  # flags from a variable

    def first(self, places: Sequence[str]) -> Setting | None:
        """A place is a -flag, a $VARIABLE, or a key of the config file."""
        for place in places if not self.weaker_words else sorted(places, key=self._is_not_on_the_command_line):
            if place.startswith("$"):
                found = Setting(place[1:], self.env.get(place[1:], ABSENT))
            elif place.startswith("-"):
                found = Setting(place, last_flag(self.words, place).otherwise(last_flag(self.weaker_words, place)))
            else:
                found = Setting(place, self.in_config(place))
            if found.value.present and found.value.text() != "":
                return found
        return None

    def _is_not_on_the_command_line(self, place: str) -> bool:
        return not last_flag(self.words, place).present


def last_flag(words: Sequence[Value], flag: str) -> Value:
    """`--flag value`, `--flag=value`, or for one letter `-fvalue`."""
    for name, value in reversed(list(flags_in(words))):
        if name == flag:
            return value
        if len(flag) == 2 and name.startswith(flag) and name[2:3].isdigit():
            return Scalar(name[2:], value.source)
    return ABSENT


def flags_in(words: Sequence[Value]) -> Iterator[tuple[str, Value]]:
    for position, word in enumerate(words):
        if not word.spelling().startswith("-"):
            continue
        mask = Mask()
        name, equals, text = mask.hide(word).partition("=")
        following = words[position + 1] if position + 1 < len(words) else Value(word.source)
        if equals:
            yield name, mask.restore(text, word.source).with_refs(() if isinstance(word, Partial) else word.refs)
        elif following.spelling().startswith("-") and following.integer() is None:
            yield name, Value(word.source)
        else:
            yield name, following


def cpu_count(node_cpus: Range | None, what: str, source: Source | None, at_least: int = 1) -> Range:
    why = f"{what} follows the node's CPU count"
    return node_cpus or ranges.unknown(NODE_CPUS, why, source, at_least).playing(Role.CLUSTER)


def or_more(size: Range, why: str, source: Source | None = None) -> Range:
    """A figure that is only a lower bound. "No limit" says nothing about what was set instead."""
    return ranges.unknown(size.label, why, source or size.source, 1 if size.is_unlimited else size.low)
