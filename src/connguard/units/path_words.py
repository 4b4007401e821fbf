"""What the words in a path say."""

import re
from collections.abc import Iterable
from functools import cache

from connguard.catalog.environments import PRODUCTION, listed, spellings

DEFAULT = "default"

_LESSER = r"(?:^|/)(?:(?:overlays|environments|envs)/|values[-_.]|(?=local(?:/|$)))({})(?:/|\.ya?ml$|$)"
_WORD = re.compile(r"(?i:(?:pre|non)[-_]?prod(?:uction)?(?![a-z]))|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SUFFIXES = re.compile(r"(?<=.)(\.(ya?ml|json|tfvars|tmpl|tpl|template|j2|jinja2?|envsubst|erb|sh))+$", re.IGNORECASE)


@cache
def words(name: str) -> tuple[str, ...]:
    return tuple(re.sub("[-_]", "", word).lower() for word in _WORD.findall(name))


def environment_in(*paths: str) -> str:
    """The environment that the last such word names; empty if there is none."""
    found, is_folder = "", False
    for part in (part for path in paths for part in path.split("/")):
        for name in filter(None, map(spellings().get, words(part))):
            is_alone = len(words(stem(part))) == 1
            # prod/load-test is a part of production.
            if is_alone or not is_folder or name not in listed("everyday") or "values" in words(part):
                found, is_folder = name, is_alone
    lesser = re.compile(_LESSER.format("|".join(listed("lesser"))))
    return found or next((word[1] for word in map(lesser.search, paths) if word), "")


def by_importance(names: Iterable[str]) -> list[str]:
    """Production first, then what may be production."""
    order = [PRODUCTION, DEFAULT, *spellings().values()]
    return sorted(names, key=lambda name: (order.index(name) if name in order else len(order), name))


def stem(path: str) -> str:
    return _SUFFIXES.sub("", path.rpartition("/")[2])


def parts(path: str) -> tuple[str, ...]:
    return () if path == "." else tuple(path.split("/"))


def shared_depth(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    return next(
        (depth for depth, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )
