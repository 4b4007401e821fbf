"""Containers and hosts that are themselves a database, a pooler or a tunnel."""

import re
from collections.abc import Sequence
from functools import cache

from connguard.adapters import load
from connguard.catalog import Row, table
from connguard.containers.images import repository
from connguard.containers.servers.hosted import recognise_host
from connguard.model.containers import Runtime, Stage
from connguard.model.facts import Database, Pooler, Workload
from connguard.model.findings import Finding
from connguard.model.values import Unknown, Value

__all__ = ["recognise_container", "recognise_host"]

_READERS = {
    "postgres": "engines:postgres",
    "mysql": "engines:mysql",
    "pgbouncer": "pgbouncer:pooler",
    "tunnel": "tunnels:tunnel",
    "unmodelled": "unmodelled:pooler",
}


def recognise_container(runtime: Runtime, workload: Workload) -> Sequence[Database | Pooler | Finding]:
    """Empty for an ordinary container."""
    image = None if runtime.stage is Stage.INIT else _image(image_path(runtime.image))
    if image is None:
        return ()
    facts = load(f"{__name__}.{_READERS[image['reader']]}")(runtime, workload, image)
    return [fact for fact in facts if isinstance(fact, Database | Pooler | Finding)]


def image_path(image: Value) -> str:
    """An image's name without its tag or digest."""
    if isinstance(image, Unknown) and image.options:
        return image_path(image.options[0])
    return re.sub(r"\$\{[^}]*\}", "?", repository(image.spelling()))


def _image(path: str) -> Row | None:
    return next((image for pattern, image in _images() if pattern.fullmatch(path)), None)


@cache
def _images() -> list[tuple[re.Pattern[str], Row]]:
    return [(re.compile(image["pattern"]), image) for image in table("servers")["images"]]
