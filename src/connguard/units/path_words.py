"""What the words in a path say."""

import re
from collections.abc import Iterable
from functools import cache

from connguard.catalog.environments import PRODUCTION, listed, names_a_place, spellings
from connguard.model.patterns import regex

DEFAULT = "default"

_WORD = regex(r"(?i:(?:pre|non)[-_]?prod(?:uction)?(?![a-z]))|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SUFFIXES = regex(r"(?<=.)(\.(ya?ml|json|tfvars|tmpl|tpl|template|j2|jinja2?|envsubst|erb|sh))+$", re.IGNORECASE)


@cache
def words(name: str) -> tuple[str, ...]:
    return tuple(word.replace("-", "").replace("_", "").lower() for word in _WORD.findall(name))


@cache
def environment_in(*paths: str) -> str:
    """The environment that the last such word names; empty if there is none."""
    found, is_folder = "", False
    for part in (part for path in paths for part in path.split("/")):
        for name in _environments_in(part):
            is_alone = len(words(stem(part))) == 1
            # prod/load-test is a part of production.
            if is_alone or not is_folder or name not in listed("everyday") or "values" in words(part):
                found, is_folder = name, is_alone
    return found or next((word[1] or "local" for word in map(_lesser().search, paths) if word), "")


@cache
def _environments_in(part: str) -> tuple[str, ...]:
    return ("local",) if part in listed("local")[1:] else tuple(filter(None, map(spellings().get, words(part))))


@cache
def _lesser() -> re.Pattern[str]:
    folders, lesser, local = ("|".join(listed(kind)) for kind in ("folders", "lesser", "local"))
    start = rf"(?:^|/)(?:(?:{folders})/|values[-_.]|(?=local(?:/|$)))"
    return re.compile(rf"{start}(?:({lesser})|{local})(?:/|\.ya?ml$|$)")


def is_thrown_away(environment: str) -> bool:
    return environment in listed("throwaway")


def is_place(name: str) -> bool:
    """It names a cluster or region."""
    return any(map(names_a_place, words(name)))


def is_borrowed(path: str, includers: Iterable[str]) -> bool:
    """It is one environment's own, though only others include it. A word that they all share is not its own."""
    own = environment_in(path)

    def is_apart(other: str) -> bool:
        rest = parts(path)[shared_depth(parts(path), parts(other)) :]
        return environment_in(other) != own and (own == PRODUCTION or bool(environment_in("/".join(rest))))

    return bool(own) and all(map(is_apart, includers))


def by_importance(names: Iterable[str]) -> list[str]:
    """Production first, then what may be production."""
    order = [PRODUCTION, DEFAULT, *spellings().values()]
    return sorted(names, key=lambda name: (order.index(name) if name in order else len(order), name))


@cache
def stem(path: str) -> str:
    return _SUFFIXES.sub("", path.rpartition("/")[2])


def parts(path: str) -> tuple[str, ...]:
    return () if path == "." else tuple(path.split("/"))


def shared_depth(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    return next(
        (depth for depth, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )
