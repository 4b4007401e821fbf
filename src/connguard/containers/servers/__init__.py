"""Containers and hosts that are themselves a database, a pooler or a tunnel."""

import re
from collections.abc import Sequence
from functools import cache

from connguard.adapters import load
from connguard.catalog import Row, table
from connguard.containers.images import repository
from connguard.containers.servers.hosted import recognise_host
from connguard.model.containers import Runtime, Stage
from connguard.model.facts import Database, LoginLimit, Pooler, Workload
from connguard.model.findings import Finding
from connguard.model.values import Unknown, Value

__all__ = ["recognise_container", "recognise_host"]

_READERS = {
    "postgres": "engines:postgres",
    "mysql": "engines:mysql",
    "pgbouncer": "pgbouncer:pooler",
    "pooler": "poolers:pooler",
    "tunnel": "tunnels:tunnel",
    "unmodelled": "unmodelled:pooler",
}


def recognise_container(runtime: Runtime, workload: Workload) -> Sequence[Database | Pooler | LoginLimit | Finding]:
    """Empty for an ordinary container."""
    image = None if runtime.stage is Stage.INIT else _image(image_path(runtime.image)) or _by_tag(runtime.image)
    if image is None:
        return ()
    facts = load(f"{__name__}.{_READERS[image['reader']]}")(runtime, workload, image)
    return [fact for fact in facts if isinstance(fact, Database | Pooler | LoginLimit | Finding)]


def image_path(image: Value) -> str:
    """An image's name without its tag or digest."""
    if isinstance(image, Unknown) and image.options:
        return image_path(image.options[0])
    path = repository(image.spelling())
    return re.sub(r"\$\{[^}]*\}", "?", path) if "$" in path else path


def image_version(image: Value, major: str = r"\d{1,2}") -> tuple[int, ...]:
    """The first version in its tag; empty when there is none."""
    found = re.search(rf"(?<![\d.]){major}\.\d{{1,3}}(\.\d{{1,3}})?", _tag(image))
    return tuple(map(int, found[0].split("."))) if found else ()


def _tag(image: Value) -> str:
    return image.spelling().partition("@")[0].rpartition("/")[2].partition(":")[2]


def _by_tag(image: Value) -> Row | None:
    """Some projects publish their PgBouncer as a tag of their own image."""
    tag = _tag(image)
    return _image("pgbouncer") if "pgbouncer" in tag and re.fullmatch(table("servers")["pgbouncer_tags"], tag) else None


def _image(path: str) -> Row | None:
    found = _any_image().fullmatch(path)
    return table("servers")["images"][int(found.lastgroup[1:])] if found and found.lastgroup else None


@cache
def _any_image() -> re.Pattern[str]:
    """The group that matches is named by the first row that fits."""
    return re.compile("|".join(f"(?P<_{at}>{row['pattern']})" for at, row in enumerate(table("servers")["images"])))
