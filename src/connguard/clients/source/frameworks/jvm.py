"""The JVM: Quarkus, Spring Boot, or the pools in its source."""

from collections.abc import Iterable

from connguard.clients.source.frameworks import quarkus, spring
from connguard.clients.source.openings import Context, Opening
from connguard.clients.source.pool_search import read_source


def read(context: Context) -> Iterable[Opening]:
    if "quarkus" in context.project.dependencies:
        return quarkus.read(context)
    if context.project.version("jvm", r"(spring.?(framework.)?boot)"):
        return spring.read(context)
    return read_source(context, "java")
