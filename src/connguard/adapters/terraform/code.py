"""The folders and files from which Terraform packs a function or builds an image."""

import posixpath
from collections.abc import Iterator

from connguard import catalog
from connguard.adapters.platforms.text import leaves
from connguard.adapters.terraform.references import referenced
from connguard.model.values import Value
from connguard.terraform.interface import Root


def code_at(path: Value, root: Root) -> tuple[str, ...]:
    """For an argument that is a path, or that refers to an archive."""
    return tuple(dict.fromkeys(_paths(path, root, set())))


def code_behind(reference: Value, root: Root) -> tuple[str, ...]:
    """For an argument that is no path itself, such as an image name or an object's key."""
    return tuple(dict.fromkeys(_inputs(reference, root, set())))


def _paths(value: Value, root: Root, seen: set[str]) -> Iterator[str]:
    if packed := list(_inputs(value, root, seen)):
        yield from packed
        return
    for leaf in leaves(value):
        if (path := leaf.text()) and not path.startswith("/") and ":" not in path:
            yield posixpath.normpath(posixpath.join(root.folder, path))


def _inputs(value: Value, root: Root, seen: set[str]) -> Iterator[str]:
    for resource in referenced(value, root, *catalog.table("terraform")["code_inputs"]):
        if resource.id not in seen:
            seen.add(resource.id)
            for argument in catalog.table("terraform")["code_inputs"][resource.type]:
                yield from _paths(resource.body.get(*argument), root, seen)
