"""Which words name an environment."""

import re
from functools import cache

from connguard.catalog import table

PRODUCTION = "prod"


@cache
def spellings() -> dict[str, str]:
    """Each word in lower case, with the environment that it names. The most important come first."""
    return {word: name for name, others in table("environments")["spellings"].items() for word in (name, *others)}


@cache
def listed(kind: str) -> tuple[str, ...]:
    """`kind` is the name of a list in the table."""
    return tuple(table("environments")[kind])


def canonical(name: str) -> str:
    return spellings().get(name.lower(), name)


def is_production(word: str) -> bool:
    return canonical(word) == PRODUCTION


def is_lower(word: str) -> bool:
    """It surely names an environment, and not production."""
    return word.lower() in (*spellings(), "local") and not is_production(word)


def names_a_place(word: str) -> bool:
    return re.fullmatch(table("environments")["places"], word) is not None


def is_for_developers(name: str) -> bool:
    return re.search(table("environments")["of_developers"], name, re.IGNORECASE) is not None
