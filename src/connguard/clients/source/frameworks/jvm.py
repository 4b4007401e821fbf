"""The JVM: Quarkus, Spring Boot, Micronaut, or the pools in its source and its application.conf."""

from collections.abc import Iterator

from connguard.clients.source.frameworks import micronaut, quarkus, quartz, spring, typesafe
from connguard.clients.source.frameworks.jvm_config import read_sources
from connguard.clients.source.openings import Context, Opening


def read(context: Context) -> Iterator[Opening]:
    project = context.project
    if "quarkus" in project.dependencies:
        yield from quarkus.read(context)
    elif project.version("jvm", r"(spring.?(framework.)?boot)"):
        yield from spring.read(context)
    else:
        config = typesafe.Config(context)
        yield from micronaut.read(context) if project.version("jvm", "(micronaut-jdbc-hikari)") else ()
        yield from typesafe.configured_pools(context, config)
        yield from read_sources(context, config.bind)
        yield from quartz.read(context)
