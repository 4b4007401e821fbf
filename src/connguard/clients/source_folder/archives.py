"""The folders that a function's package is made from."""

import posixpath
import re
from collections import defaultdict
from itertools import takewhile

from connguard import catalog
from connguard.catalog.paths import is_own_file
from connguard.catalog.words import squeezed
from connguard.clients.source_folder.builds import is_code, is_project, project_around
from connguard.clients.source_folder.layout import Layout, is_dockerfile
from connguard.files.kept import kept
from connguard.files.tree import Tree, folder_of, join

_BUILD_OUTPUT = r"/(?:\.?dist|\.?build|target|bin|out)/"


def packed_from(tree: Tree, layout: Layout, path: str) -> list[str]:
    """An archive that is not there stands for a folder of its name nearby, what a script zips, or a namesake."""
    name, suffix = posixpath.splitext(posixpath.basename(path))
    if suffix not in catalog.table("projects")["archives"]:
        folder = folder_of(path) if tree.is_file(path) else path
        return [_with_its_code(tree, folder)] if tree.is_folder(folder) else []
    above = folder_of(path)
    nearby = [join(above, name), join(folder_of(above), name), join(join(folder_of(above), "src"), name)]
    if output := re.search(_BUILD_OUTPUT, path):
        home = path[: output.start()] or "."
        nearby += [home] if posixpath.basename(home) == name or is_project(tree, home) else []
    found = [folder for folder in nearby if tree.is_folder(folder) and is_own_file(f"{folder}/")][:1]
    found = found or sorted(kept(tree, "what is zipped", _zipped_projects).get(name, ()))
    if found or name.lower() in catalog.table("projects")["any_archive"]:
        return found
    return [folder for folder in layout.projects if squeezed(posixpath.basename(folder)) == squeezed(name)]


def _with_its_code(tree: Tree, folder: str) -> str:
    """For a folder that holds only a manifest, the project that it is in."""
    is_whole = is_project(tree, folder) or any(map(is_dockerfile, tree.names_in(folder))) or tree.where(folder, is_code)
    return folder if is_whole else project_around(tree, folder) or folder


def _zipped_projects(tree: Tree, label: str) -> dict[str, set[str]]:
    """By the archive's name. What is packed may be a build's output, so it stands for the project around it."""
    from connguard.formats.fragments import joined
    from connguard.scripts import index
    from connguard.scripts.shell.assignments import HOLE, likely

    found = defaultdict(set)
    for call in index.running(tree, "zip"):
        words = takewhile(lambda word: word not in ("-x", "--exclude"), (likely(joined(word)) for word in call.words))
        archive, *packed = [word for word in words if not word.startswith("-")] or [""]
        for operand in (operand for operand in packed if HOLE not in call.command.folder + operand):
            paths = list(call.paths(tree, operand))
            path = next((one for one in paths if tree.is_file(one) or tree.is_folder(one)), paths[0] if paths else None)
            if project := path and project_around(tree, path):
                found[posixpath.basename(archive).removesuffix(".zip")].add(project)
    return dict(found)
