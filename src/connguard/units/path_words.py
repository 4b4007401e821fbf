"""What the words in a path say."""

import re
from collections.abc import Iterable
from functools import cache

DEFAULT = "default"

_SPELLINGS = {
    "prod": ("production", "prd"),
    "preprod": ("preproduction",),
    "staging": ("stage", "stg"),
    "uat": (),
    "qa": (),
    "test": (),
    "nonprod": ("nonproduction",),
    "dev": ("development",),
    "demo": (),
    "sandbox": (),
}
_ENVIRONMENTS = {word: name for name, others in _SPELLINGS.items() for word in (name, *others)}
_EVERYDAY_WORDS = ("test", "demo")
# These may as well name a service, so they count only where nothing but an environment would stand.
_LESSER = re.compile(
    r"(?:^|/)(?:(?:overlays|environments|envs)/|values[-_.]|(?=local(?:/|$)))"
    r"(ephemeral|preview|review|integration|local|perf|performance|training)(?:/|\.ya?ml$|$)"
)
_RANKS = {name: rank for rank, name in enumerate(dict.fromkeys(("prod", DEFAULT, *_SPELLINGS)))}
_WORD = re.compile(r"(?i:(?:pre|non)[-_]?prod(?:uction)?(?![a-z]))|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SUFFIXES = re.compile(r"(?<=.)(\.(ya?ml|json|tfvars|tmpl|tpl|template|j2|jinja2?|envsubst|erb|sh))+$", re.IGNORECASE)


@cache
def words(name: str) -> tuple[str, ...]:
    return tuple(re.sub("[-_]", "", word).lower() for word in _WORD.findall(name))


def environment_in(*paths: str) -> str:
    """The environment that the last such word names; empty if there is none."""
    found, is_folder = "", False
    for part in (part for path in paths for part in path.split("/")):
        for name in filter(None, map(_ENVIRONMENTS.get, words(part))):
            is_alone = len(words(stem(part))) == 1
            # prod/load-test is a part of production.
            if is_alone or not is_folder or name not in _EVERYDAY_WORDS or "values" in words(part):
                found, is_folder = name, is_alone
    return found or next((lesser[1] for lesser in map(_LESSER.search, paths) if lesser), "")


def canonical(name: str) -> str:
    return _ENVIRONMENTS.get(name.lower(), name)


def by_importance(names: Iterable[str]) -> list[str]:
    """Production first, then what may be production."""
    return sorted(names, key=lambda name: (_RANKS.get(name, len(_RANKS)), name))


def stem(path: str) -> str:
    return _SUFFIXES.sub("", path.rpartition("/")[2])


def parts(path: str) -> tuple[str, ...]:
    return () if path == "." else tuple(path.split("/"))


def shared_depth(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    return next(
        (depth for depth, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other))
    )
