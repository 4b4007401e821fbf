"""PHP: one connection for each process."""

from collections.abc import Iterator

from connguard.catalog.libraries import library
from connguard.clients.source.openings import Context, Opening
from connguard.code.values import Turn


def read(context: Context) -> Iterator[Opening]:
    dependencies = context.project.dependencies
    name = "laravel" if "laravel" in dependencies else "doctrine"
    yield Opening(name, library(name).default_size(dependencies[name]), (Turn("php"),))
