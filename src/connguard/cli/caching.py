"""Where the cache is, and when a scout helps."""

import os
from pathlib import Path

import click

from connguard.cache.scout import scouting
from connguard.cli import OWN_PROCESS
from connguard.files.tree import Tree
from connguard.model.request import Request
from connguard.prefetch import errand_for


def start(tree: Tree, request: Request, use_cache: bool) -> None:
    """Once for a command, and until it ends."""
    context = click.get_current_context()
    if context.meta.get(__name__):
        return
    context.meta[__name__] = True
    last_run = None
    if use_cache and (folder := _folder()):
        from connguard.cache.disk import on_disk

        last_run = context.with_resource(on_disk(folder, [tree.root / home for home in tree.repositories]))
    if context.obj == OWN_PROCESS and (errand := errand_for(tree, request, last_run)):
        context.with_resource(scouting(errand))


def _folder() -> Path | None:
    """A relative path would lead into the scanned repository."""
    homes = (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache"))
    return next((Path(home, "connguard") for home in homes if os.path.isabs(home)), None)
