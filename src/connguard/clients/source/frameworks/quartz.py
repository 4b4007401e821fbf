"""Quartz: a pool of its own for each data source that its properties define."""

from collections.abc import Iterator

from connguard.catalog.libraries import library
from connguard.clients.source.frameworks.jvm_config import Properties
from connguard.clients.source.openings import Context, Opening, is_foreign, size_of
from connguard.code.values import Turn, variables_of
from connguard.formats.layers import layers_in
from connguard.model.patterns import regex

_URL = regex(r"(?i)(.*org\.quartz\.dataSource\.[\w-]+)\.URL")


def read(context: Context, *more: Properties) -> Iterator[Opening]:
    """`more` are a framework's properties, which may hold Quartz's under a prefix."""
    project, row = context.project, library("quartz")
    files = [path for path in project.own_files if path.endswith("/quartz.properties")]
    own = Properties(context.env, [layer for path in files for layer in project.tree.parsed(path, layers_in)])
    for config in (own, *more):
        for prefix in dict.fromkeys(found[1] for key in config.keys if (found := _URL.fullmatch(key))):
            url, size = config.get(f"{prefix}.URL"), config.get(f"{prefix}.maxConnections")
            if not is_foreign(url):
                figure = size_of(row, size, row.default_size(url.source))
                yield Opening("quartz", figure, (Turn(prefix),), url, consumed=variables_of(size))
