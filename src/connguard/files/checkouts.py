"""A second checkout as a base, for what git does not hold: the output of a build."""

import filecmp
from functools import partial
from pathlib import Path

from connguard.files.revisions import Revision
from connguard.files.tree import Tree


def open_checkout(working: Tree, other: Tree) -> Revision:
    """`working` with the files of `other`. Any further repository stays as it is."""
    removed = [path for path in working.files if not other.is_file(path) and working.repository_of(path) == "."]
    changed = [path for path in other.files if not _is_same(working, other.root, path)]
    tree = working.overlaid({**dict.fromkeys(removed), **{path: partial(other.read_bytes, path) for path in changed}})
    return Revision(tree, (), frozenset({*removed, *changed}))


def _is_same(working: Tree, other: Path, path: str) -> bool:
    try:
        return working.is_file(path) and filecmp.cmp(working.root / path, other / path, shallow=False)
    except OSError:
        return False
