"""What the text of a file says about a name."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from connguard.files.seen import question

_ONLY_NAMING = (
    r"\n[ \t]*+(?:(?:import|export)(?: type)?[ \w,]*\{[^}]*\}|from \S+ import +(?:\([^)]*|.*)|__all__ = [^\]]*"
    r"|module\.exports = \{[\w\s,]*\}|(?:const|let|var) \{[^}]*\} = require|(?://|#|\*).*)"
)
# Other names for it, with the name itself as NUL: in an import, in a destructuring, by assignment, and as a subclass.
_ALIAS = r"(?m)\0 as (\w+)|[{,] *\0: *(\w+)(?=[^{}]*\} *=)|\b(\w++) *= *(?:\w+\.)?\0;?$|class (\w+)[^\n{:]*\0"
_REACH = 1000  # characters around a name in which its alias is sought


class Mention(NamedTuple):
    is_used: bool  # and not just imported or exported
    aliases: tuple[str, ...]


@question
def mention_of(text: str, name: str) -> Mention | None:
    if not word(name).search(text):
        return None
    return Mention(uses_of(text, name) > 0, tuple(dict.fromkeys(_aliases(text, name))))


def _aliases(text: str, name: str) -> Iterator[str]:
    for found in word(name).finditer(text):
        before = text[max(found.start() - _REACH, 0) : found.start()].rpartition("\n")[2]
        after = text[found.end() : found.end() + _REACH]
        if after.startswith((" as ", ":", ";", "\n")) or not after or "class " in before:
            yield from map("".join, re.findall(_ALIAS, f"{before}\0{after}"))


def uses_of(text: str, name: str) -> int:
    return len(word(name).findall(_in_use(text)))


@question
def times_named(text: str, name: str, most: int) -> int:
    return min(len(word(name).findall(text)), most)


@question
def means_another_main(text: str) -> bool:
    """`main` is in many a file's comments, paths and own code, so only a call or an alias of it counts."""
    is_own = re.search(r"(?m)^(?:async )?(?:def|function|func) main\(", text)
    return not re.search(r"\.main\(|\bmain as " if is_own else r"\bmain(?:[(),]| as )", text)


@question
def defines_method(text: str, name: str) -> bool:
    lines = (line for line in text.split("\n") if f"{name}(" in line)
    return any(re.match(rf"[ \t]*(?:(?:\w+ )+|func \([^)]*\) )?{re.escape(name)}\(.*[{{:(]$", line) for line in lines)


@question
def default_imports(text: str) -> list[tuple[str, str]]:
    """Each local name with what it imports."""
    found = re.findall(r"""(?:import (\w+)[^;"']*from |\b(\w++) = require\()["']([^"']+)""", text)
    return [(imported or required, specifier) for imported, required, specifier in found]


@lru_cache(maxsize=1024)
def word(name: str) -> re.Pattern[str]:
    """A pattern that starts with the name itself is searched for many times faster."""
    return re.compile(rf"{re.escape(name)}(?<=\b{re.escape(name)})\b")


@lru_cache(maxsize=8192)  # many functions and programs share a file
def _in_use(text: str) -> str:
    return re.sub(_ONLY_NAMING, "\n", f"\n{text}")
