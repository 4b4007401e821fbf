"""Signs of SQL in what a pod puts around a container that names no database itself."""

import re
from collections.abc import Iterator
from functools import cache

from connguard import catalog
from connguard.clients.settings.sql_variables import names_a_database
from connguard.containers import images
from connguard.model.address import Address
from connguard.model.containers import Container, Endpoint, Runtime, Stage
from connguard.model.facts import Workload
from connguard.model.patterns import regex
from connguard.model.values import Unknown, keyed_leaves

_NO_LOGIN = regex(r"(?<![a-z])(?:tls|ssl|ca|certs?|certificates?|backups?|dumps?|s3|init|encryption)(?![a-z])")


def mounted_secrets(runtime: Runtime, workload: Workload) -> Iterator[Unknown]:
    """Those that are named for a database, and may hold its login."""
    containers = (each for each in workload.containers if each.name == runtime.name and _is_own_program(runtime))
    for mount in (mount for container in containers for mount in container.mounts):
        for _, content in keyed_leaves(mount.content):
            if isinstance(content, Unknown) and any(map(_is_a_login, content.refs)):
                yield content


def _is_a_login(ref: Address) -> bool:
    return ref.is_secret and names_a_database(ref) and not _NO_LOGIN.search(f"{ref.name} {ref.key}".lower())


def tunnels_beside(runtime: Runtime, workload: Workload) -> tuple[Endpoint, ...]:
    tunnels = filter(is_tunnel, workload.containers if _is_own_program(runtime) else ())
    return tuple(Endpoint("its proxy", tunnel.source, host="127.0.0.1") for tunnel in tunnels)[:1]


def is_tunnel(container: Container) -> bool:
    return _tunnel_images().fullmatch(images.repository(container.image.spelling())) is not None


@cache
def _tunnel_images() -> re.Pattern[str]:
    rows = catalog.table("servers")["images"]
    return re.compile("|".join(row["pattern"] for row in rows if row["reader"] == "tunnel"))


def _is_own_program(runtime: Runtime) -> bool:
    return runtime.stage is Stage.MAIN and images.is_application(runtime.image.spelling())
