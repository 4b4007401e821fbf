"""Python: Django's settings, and the pools in its source."""

from collections.abc import Iterator

from connguard.clients.source.frameworks import django
from connguard.clients.source.openings import Context, Opening
from connguard.clients.source.pool_search import read_source


def read(context: Context) -> Iterator[Opening]:
    if "django" in context.project.dependencies or not context.project.manifests("python"):
        yield from django.read(context)
    yield from read_source(context, "python")
