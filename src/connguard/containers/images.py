"""What an image's name says."""

import re
from functools import cache, lru_cache

from connguard import catalog
from connguard.catalog import Row
from connguard.model.patterns import regex

_TAG = regex(r"[:@][^/]*\Z")
PLACEHOLDER = regex(r"\$\{[^}]*\}|\$\w+")


@lru_cache(maxsize=4096)
def repository(image: str) -> str:
    """Without tag and digest. Unknown parts stay, spelled `${...}`."""
    return _TAG.sub("", PLACEHOLDER.sub(_without_separators, image[:1000].strip())).lower()


def name_words(image: str) -> set[str]:
    """The known words of an image's own name."""
    return set(re.findall(r"[a-z0-9]+", PLACEHOLDER.sub(" ", repository(image)).rpartition("/")[2]))


def words_in(name: str) -> list[str]:
    """In lower case. Capitals set words apart too, as in the names that CDK gives."""
    return [
        word.lower()
        for word in re.findall(r"[A-Z0-9]{1,64}+(?![a-z])|[A-Z]{1,64}(?=[A-Z][a-z])|[A-Z]?[a-z0-9]++", name)
    ]


def _without_separators(hole: re.Match[str]) -> str:
    return re.sub("[:@/]", "_", hole[0])


@cache
def _ending(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|/)(?:{pattern})\Z")


@cache
def _kind(name: str) -> re.Pattern[str]:
    return _ending("|".join(catalog.table("images")["kinds"][name]))


@lru_cache(maxsize=4096)
def is_bystander(image: str) -> bool:
    return _kind("bystanders").search(repository(image)) is not None


def is_web_server(image: str) -> bool:
    return _kind("web_servers").search(repository(image)) is not None


@lru_cache(maxsize=4096)
def row_for(table: str, image: str) -> Row | None:
    """The row of "tools" or "products" that describes an image."""
    if not _any_of(table).search(repository(image)):
        return None
    rows: list[Row] = [row for row in catalog.table("images")[table] if "image" in row]
    return next(row for row in rows if _ending(row["image"]).search(repository(image)))


@cache
def _any_of(table: str) -> re.Pattern[str]:
    return _ending("|".join(row["image"] for row in catalog.table("images")[table] if "image" in row))


@lru_cache(maxsize=4096)
def is_application(image: str) -> bool:
    """Whether the scanned repository may be what it is built from."""
    is_known = is_bystander(image) or _kind("stock").search(repository(image))
    return not (is_known or row_for("tools", image) or row_for("products", image))
