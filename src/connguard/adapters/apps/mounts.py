"""Files of the repository that are mounted into a container."""

import posixpath
import re
from collections.abc import Iterator

from connguard.adapters.apps.parts import facts_about
from connguard.files.tree import Tree
from connguard.model.containers import Mount
from connguard.model.errors import UnreadableError
from connguard.model.source import Source
from connguard.model.values import Scalar, Unknown, Value

_MOST_FILES = 50  # past this a folder holds code or data, and no configuration


def mounts_of(tree: Tree, path: str | None, target: Value) -> Iterator[Mount]:
    """Only what may configure a program. `path` is None for one outside the repository."""
    is_config = re.compile(facts_about("compose")["config_files"]).fullmatch
    place = target.spelling()
    if path and (below := tree.below(path)):
        for file in filter(is_config, below if len(below) <= _MOST_FILES else ()):
            yield Mount(posixpath.join(place, posixpath.relpath(file, path)), content_of(tree, file))
    elif path and tree.is_file(path):
        yield Mount(place, content_of(tree, path))
    elif is_config(place):
        yield Mount(place, Unknown(posixpath.basename(place), "is not in the repository", target.source))


def content_of(tree: Tree, path: str) -> Value:
    try:
        return Scalar(tree.read(path), Source(path))
    except UnreadableError as error:
        return Unknown(path, f"could not be read: {error.cause}", error.source)
