"""Micronaut: a HikariCP pool for each entry of `datasources`."""

from collections.abc import Iterator

from connguard.catalog.libraries import library
from connguard.clients.source.frameworks.jvm_config import Properties, config_folders
from connguard.clients.source.openings import Context, Opening, is_foreign, size_of
from connguard.code.values import Turn, variables_of
from connguard.formats.layers import layers_in
from connguard.model.patterns import regex
from connguard.model.values import ABSENT

_NAME = regex(r"(?i)datasources[._]([a-z0-9-]+)[._].*")


def read(context: Context) -> Iterator[Opening]:
    project, row = context.project, library("hikari")
    active = ["", *context.env.get("MICRONAUT_ENVIRONMENTS", ABSENT).spelling().split(",")]
    for home, files in config_folders(project).items():
        paths = [path for wanted in dict.fromkeys(active) for path, profile in files if profile == wanted]
        config = Properties(context.env, [layer for path in paths for layer in project.tree.parsed(path, layers_in)])
        for name in dict.fromkeys(found[1].lower() for key in config.keys if (found := _NAME.fullmatch(key))):
            url, size = (config.get(f"datasources.{name}.{key}") for key in ("url", "maximum-pool-size"))
            if not is_foreign(url):
                figure = size_of(row, size, row.default_size(project.dependencies["hikari"]))
                yield Opening("hikari", figure, (Turn(home),), url, consumed=variables_of(size))
