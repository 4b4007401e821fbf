"""The projects that scripts and pipelines pack with `zip`."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping
from itertools import takewhile

from connguard.clients.source_folder.builds import is_project
from connguard.files.tree import Tree, folder_of
from connguard.formats.fragments import joined
from connguard.scripts import index
from connguard.scripts.shell.assignments import HOLE, likely


def zipped_projects(tree: Tree) -> Mapping[str, set[str]]:
    """By the archive's name. What is packed may be a build's output, so it stands for the project around it."""
    found = defaultdict(set)
    for call in index.running(tree, "zip"):
        words = takewhile(lambda word: word not in ("-x", "--exclude"), (likely(joined(word)) for word in call.words))
        archive, *packed = [word for word in words if not word.startswith("-")] or [""]
        for operand in (operand for operand in packed if HOLE not in call.command.folder + operand):
            paths = list(call.paths(tree, operand))
            path = next((one for one in paths if tree.is_file(one) or tree.is_folder(one)), paths[0] if paths else None)
            while path and path not in tree.repositories and not is_project(tree, path):
                path = folder_of(path)
            if path and is_project(tree, path):
                found[posixpath.basename(archive).removesuffix(".zip")].add(path)
    return found
