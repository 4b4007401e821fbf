"""Where the cache is."""

import os
from pathlib import Path

import click

from connguard.files.tree import Tree


def start(tree: Tree) -> None:
    """Once for a command, and until it ends."""
    context = click.get_current_context()
    if not context.meta.get(__name__) and (folder := _folder()):
        from connguard.cache.disk import on_disk

        context.meta[__name__] = True
        context.with_resource(on_disk(folder, [tree.root / home for home in tree.repositories]))


def _folder() -> Path | None:
    """A relative path would lead into the scanned repository."""
    homes = (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache"))
    return next((Path(home, "connguard") for home in homes if os.path.isabs(home)), None)
