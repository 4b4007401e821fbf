"""Python: Django's settings, and the pools in its source."""

from collections.abc import Iterator

from connguard.catalog.libraries import library
from connguard.clients.source.frameworks import django
from connguard.clients.source.openings import Context, Opening
from connguard.clients.source.pool_search import read_source
from connguard.clients.source.started import started_in, with_started


def read(context: Context) -> Iterator[Opening]:
    if "django" in context.project.dependencies or not context.project.manifests("python"):
        threads = context.threads or library("django").default_size(None)
        more = started_in(context, "python", "threads")
        yield from django.read(context._replace(threads=with_started(threads, more)) if more.high else context)
    yield from read_source(context, "python")
