"""Rust: sqlx's default, where nothing in the source sets a size."""

import re
from collections.abc import Iterator

from connguard.catalog.libraries import library
from connguard.clients.source.openings import Context, Opening
from connguard.clients.source.project import first_match
from connguard.code.values import Turn

_POOL = re.compile(r"(Pg|MySql)Pool(Options::new|::connect)")


def read(context: Context) -> Iterator[Opening]:
    project = context.project
    for path in project.sources("rust"):
        if source := first_match(project.tree, [path], _POOL):
            yield Opening("sqlx", library("sqlx").default_size(source), (Turn(path),))
