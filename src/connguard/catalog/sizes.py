"""Which keys are sizes, and of which sort."""

import re
from collections.abc import Sequence
from enum import Flag, auto
from functools import cache, lru_cache

from connguard.catalog import environments, table
from connguard.catalog.words import split, words

_LIMIT = frozenset({"MAX", "MAXIMUM", "LIMIT"})
_CONNECTIONS = frozenset({"CONN", "CONNS", "CONNECTION", "CONNECTIONS", "CLIENTS"})
_PER_MEMBER = frozenset({"COUNT", "COUNTS", "REPLICAS", "CAPACITY", "SIZE", "CONCURRENCY", "SCALE", "INSTANCES"})


class Sort(Flag):
    """False for what is no size. A key that may be either of two sorts has both."""

    NONE = 0
    INSTANCES = auto()
    MAXIMUM = auto()  # of instances
    MINIMUM = auto()
    SURGE = auto()
    PROCESSES = auto()
    THREADS = auto()
    POOL = auto()
    OVERFLOW = auto()
    CEILING = auto()
    INSTANCE_CLASS = auto()
    SWITCH = auto()


@lru_cache(maxsize=8192)
def sort_of(*path: str) -> Sort:
    """For a key, flag or variable in any spelling, after the keys that lead to it. A dot also separates keys."""
    keys = [parts for step in path for key in step.split(".") if (parts := split(key))]
    while keys and _only_holds(keys[-1]):
        keys.pop()
    if not keys or _is_foreign(keys):
        return Sort.NONE
    *outer, last = keys
    before = " ".join(word for key in outer[-2:] for word in key)
    text = f"{before}:{' '.join(last)}".lower()
    for pattern, sort in _rules():
        if found := next((found for found in pattern.finditer(text) if found.end() > len(before)), None):
            is_measure = any(word in table("sizes")["measures"] for word in text[found.end() :].upper().split())
            return Sort.NONE if is_measure or (Sort.POOL in sort and _is_of_a_service(keys)) else sort
    if _is_of_a_service(keys) or words("never").intersection(last):
        return Sort.NONE
    is_sql = any(words("sql", "postgres", "mysql").intersection(key) for key in keys)
    is_bare = bool(outer) and set(last) <= _LIMIT | {"SIZE"}  # pool.max
    return pool_sort(outer[-1] + last if is_bare else last, is_sql)


def sort_in_context(*path: str) -> Sort:
    """`sort_of` for a key among others that nobody has sifted, such as the values of a chart."""
    if not path:
        return Sort.NONE
    sort = sort_of(*path) or _of_a_member(path)
    return Sort.NONE if sort and is_no_client(*path) else sort


def _of_a_member(path: Sequence[str]) -> Sort:
    """`replicaCount: {web: 3}` holds a count for each part."""
    if len(path) < 2 or not _PER_MEMBER.intersection(split(path[-2])[-1:]):
        return Sort.NONE
    is_measure = (words("never", "foreign", "other_sizes") | {"CPU", "SOFT", "HARD", *table("sizes")["measures"]}) & {
        *split(path[-1])
    }
    return Sort.NONE if is_measure else sort_of(*path[:-1])


def is_no_client(*names: str) -> bool:
    """Whether the last name that tells is that of something that opens no SQL connection. kafka-consumer may."""
    for parts in map(split, reversed(names)):
        if words("sql", "postgres", "mysql", "pooler").intersection(parts):
            return False
        rest, is_named = _no_clients().subn("", " ".join(parts).lower())
        if is_named or (parts and words("foreign").issuperset(parts)):
            return set(rest.upper().split()).isdisjoint(table("sizes")["of_programs"])
    return False


@cache
def _no_clients() -> re.Pattern[str]:
    return re.compile(rf"\b(?:{table('sizes')['no_clients'].replace('_', '[ ]?')})\b", re.VERBOSE)


def pool_sort(parts: Sequence[str], is_sql: bool) -> Sort:
    """Whether these words name a client's pool or its overflow."""
    found = frozenset(parts)
    if found & words("never_a_pool"):
        return Sort.NONE
    if "OVERFLOW" in found:
        return Sort.OVERFLOW
    if ("POOL" in found and found & (_LIMIT | {"SIZE"})) or (found & _CONNECTIONS and found & _LIMIT):
        return Sort.POOL
    ends_in_a_limit = "MAX" in found and parts[-1] in ("MAX", "SIZE", "ACTIVE", "OPEN", "TOTAL")
    is_pool = is_sql and (parts[-1] == "POOL" or (ends_in_a_limit and not found & words("other_sizes")))
    return Sort.POOL if is_pool else Sort.NONE


@cache
def mention(kind: str = "any") -> re.Pattern[str]:
    """Finds what may be a size in text, or in a key where a doubt must count as one."""
    return re.compile(table("sizes")["mentions"][kind], re.IGNORECASE)


def is_holder(key: str) -> bool:
    return _only_holds(split(key))


def _only_holds(key: Sequence[str]) -> bool:
    word = "".join(key)
    return word.isdigit() or word in table("sizes")["holders"] or word.lower() in environments.spellings()


def _is_foreign(keys: Sequence[Sequence[str]]) -> bool:
    """redis.replicas and REDIS_THREADS, but not redis-sync.replicas or REDIS_SYNC_DB_POOL, which may be a client's."""
    for key in reversed(keys):
        if words("sql", "postgres", "mysql").intersection(key) - {"DB", "DATABASE", "DATASOURCE"}:
            return False
        if words("foreign").issuperset(key):
            return True
    return bool(words("foreign").intersection(keys[-1][:1])) and "DB" not in keys[-1][2:]


def _is_of_a_service(keys: Sequence[Sequence[str]]) -> bool:
    """HTTP_POOL_SIZE, but not REST_API_DB_POOL_SIZE: the word nearest to the end decides."""
    others = words("foreign", "services")
    telling = [word for key in keys[-3:] for word in key if word in others or word in words("sql", "postgres", "mysql")]
    return bool(telling) and telling[-1] in others


@cache
def _rules() -> list[tuple[re.Pattern[str], Sort]]:
    rules = []
    for rule in table("sizes")["rules"]:
        key = rule["key"].replace("_", "[ :]?").replace("^", "(?<=:)")
        sort = Sort(sum(Sort[name.upper()].value for name in rule["sorts"]))
        rules.append((re.compile(rf"\b(?:{key})\b", re.VERBOSE), sort))
    return rules
