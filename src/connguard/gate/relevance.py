"""Which changed files may hold a size, and which of their sizes can bear on SQL connections."""

import re
from collections.abc import Sequence
from itertools import pairwise

from connguard.catalog import environments, paths
from connguard.catalog.sizes import Sort
from connguard.catalog.words import split, words
from connguard.files.tree import folder_of, is_within
from connguard.formats.sizes import Size
from connguard.gate.signs import shows
from connguard.gate.text import Text

_POOLS = Sort.POOL | Sort.OVERFLOW
COUNTS = Sort.INSTANCES | Sort.MAXIMUM | Sort.MINIMUM | Sort.SURGE


def may_hold_sizes(path: str, scanned: Sequence[str]) -> bool:
    return not shows("no_sizes", path) and _is_deployed(path, scanned)


def is_migration(path: str, scanned: Sequence[str]) -> bool:
    return shows("migrations", path) and _is_deployed(path, scanned)


def _is_deployed(path: str, scanned: Sequence[str]) -> bool:
    """A folder of examples that was named is none."""
    name, top = path.rpartition("/")[2], next((top for top in scanned if is_within(path, top)), ".")
    return not (paths.skipped_folder(folder_of(path), top) or paths.is_sample(name) or _is_for_development(path))


def _is_for_development(path: str) -> bool:
    """By a folder that is called so, or by a part of the file's name. dev-portal is a service."""
    *folders, name = path.lower().split("/")
    dotted = name.lstrip(".").split(".")
    # `review` may as well be a service, except where only an environment would stand.
    certain = [*dotted[1:], *re.split("[-_]", dotted[0])[1:][-1:]]
    certain += (folder for parent, folder in pairwise(folders) if parent.startswith(("env", "overlay")))
    named = [word for word in (*folders, dotted[0], *certain) if word in environments.spellings() or word == "local"]
    if any(map(environments.is_production, named)):
        return False
    return any(map(_is_development, named[-1:])) or not set(certain).isdisjoint(environments.listed("throwaway"))


def _is_development(word: str) -> bool:
    return environments.canonical(word) in ("dev", "test", "local")


def relevant_sizes(file: Text) -> list[Size]:
    """With a ceiling told from a pool, where the key alone leaves that open."""
    return [size._replace(sort=sort) for size in file.all_sizes.found if (sort := _sort(size, file))]


def _sort(size: Size, file: Text) -> Sort:
    sort, keys = size.sort, " ".join(size.path)
    if "." in size.text and size.number is not None and not shows("capacity_units", keys):
        return Sort.NONE  # a version
    if any(_is_development(key.lower()) or shows("of_tests", key) for key in size.path):
        return Sort.NONE
    if file.path.endswith(".sql"):  # ALTER SYSTEM and SET GLOBAL
        return Sort.CEILING if Sort.CEILING in sort and shows("resizes", file.row_of(size)) else Sort.NONE
    if _is_sold(size, file):
        return Sort.NONE
    if sort is Sort.INSTANCE_CLASS:
        is_database = shows("sql", keys) or shows("database_classes", size.text)
        return sort if is_database and not (file.is_application or "backup" in keys) else Sort.NONE
    if Sort.CEILING in sort and Sort.POOL in sort:
        is_server = shows("server_settings", file.path, keys, file.block_of(size))
        sort = Sort.CEILING if is_server and not file.is_application else Sort.POOL
    is_a_modules_capacity = sort is Sort.MAXIMUM and size.path[0] == "module" and "capacity" in size.key.lower()
    if is_a_modules_capacity and shows("serverless_servers", file.block_of(size)):
        return Sort.CEILING
    if sort & COUNTS and _is_of_a_server(size, file):
        return Sort.CEILING if shows("capacity_units", keys) else Sort.NONE
    bears_on_sql = _counts_in_source if file.is_application else _counts_in_settings
    return sort if bears_on_sql(size, file) else Sort.NONE


def _is_sold(size: Size, file: Text) -> bool:
    """What a plan allows a customer, in a table of plans that runs nothing."""
    if not shows("product_plans", *(" ".join(split(key)) for key in size.path[:-1])) or shows("sql", *size.path):
        return False
    return not shows("of_instances", size.key) and shows("price_lists", file.text) and not shows("runs", file.text)


def _is_of_a_server(size: Size, file: Text) -> bool:
    is_its_own = size.path[0] == "spec" and shows("server_operators", file.block_of(size))
    return (is_its_own or any(map(_names_a_server, size.path[:-1]))) and not shows("poolers", *size.path)


def _names_a_server(key: str) -> bool:
    parts = set(split(key))
    return shows("server_resources", key) or (bool(parts) and parts <= words("sql", "postgres", "mysql"))


def _counts_in_source(size: Size, file: Text) -> bool:
    """Programs count many things, so the file has to open a pool, start processes, or be their settings."""
    if shows("test_source", file.path):
        return False
    if size.sort & _POOLS:
        if shows("other_pools", *size.path) and not shows("sql", *size.path[-2:]):
            return False
        return file.names_sql or not (shows("other_pools", file.path, file.text) or shows("vague", size.key))
    if size.sort & (Sort.PROCESSES | Sort.THREADS):
        return shows("runners", file.path) or (Sort.THREADS not in size.sort and shows("runners", file.text))
    return size.key == "instances" and shows("runners", file.path)


def _counts_in_settings(size: Size, file: Text) -> bool:
    row = file.row_of(size)
    if size.sort & _POOLS and _is_of_another_store(size, file):
        return False
    if shows("test_commands", row) or shows("tool_flags", size.key):
        return False
    if shows("build_flags", size.key) and shows("build_tools", row):
        return False
    is_the_pipelines_own = size.key == "concurrency" and size.path[-3:-2] in ((), ("jobs",))
    if shows("pipelines", file.path) and (is_the_pipelines_own or not shows("deploy_commands", file.job_of(size))):
        return False
    if size.path[0] in ("resource", "data") and file.path.endswith(".tf"):
        return shows("runs_code", size.path[1]) and not (size.key == "count" and "?" in row)
    deploys = shows("deployment", file.path, file.text) or shows("infrastructure", file.text)
    return deploys or not shows("vague", size.key) or (Sort.POOL in size.sort and file.names_sql)


def _is_of_another_store(size: Size, file: Text) -> bool:
    around = file.path, file.block_of(size)
    return shows("other_stores", *around) and not (shows("sql", size.key) or shows("sql_engines", *around))
