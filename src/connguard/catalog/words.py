"""A name in any spelling, as the words of variables.toml."""

import re
from functools import cache, lru_cache

from connguard.catalog import table
from connguard.model.patterns import regex

_LONGEST = 200
_WORD = regex(r"[A-Z0-9]+(?![a-z])|[A-Z]?[a-z0-9]+")


@cache
def words(*kinds: str) -> frozenset[str]:
    """Those of the given lists, or of all."""
    lists = table("variables")["words"]
    return frozenset(word for kind in kinds or lists for word in lists[kind])


@lru_cache(maxsize=8192)
def squeezed(name: str) -> str:
    """In lower case and without separators, so that its spellings are equal."""
    return re.sub(r"[\s._-]", "", name).lower()


def split(name: str) -> list[str]:
    """In upper case, with glued words (PGHOST, MAXOPENCONNS) taken apart."""
    return list(_split(name[:_LONGEST]))


@lru_cache(maxsize=8192)
def _split(name: str) -> tuple[str, ...]:
    found = map(str.upper, _WORD.findall(name.replace("MySQL", "Mysql").replace("PostgreSQL", "Postgresql")))
    return tuple(part for word in found for part in _unglued(word) or _before_db(word))


@lru_cache(maxsize=8192)
def _unglued(word: str) -> tuple[str, ...]:
    if word in words():
        return (word,)
    for cut in range(len(word) - 1, 1, -1):
        if word[:cut] in words() and (rest := _unglued(word[cut:])):
            return (word[:cut], *rest)
    return (word,) if word.isdigit() else ()


def _before_db(word: str) -> tuple[str, ...]:
    return (word[:-2], "DB") if word.endswith("DB") and len(word) > 4 else (word,)
