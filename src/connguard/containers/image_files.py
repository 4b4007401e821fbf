"""What a Dockerfile puts into its image, and where."""

import posixpath
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from connguard import catalog
from connguard.containers.stages import stages_in
from connguard.files.tree import Tree, folder_of, join, upward


class Contents(NamedTuple):
    files: Mapping[str, str] = {}  # the tree's file behind each that is put in place singly, by its path in the image
    folders: Sequence[str] = ()  # of the tree, which are copied or installed whole
    home: str = "/"

    def at(self, path: str) -> str | None:
        return self.files.get(posixpath.normpath(posixpath.join(self.home, path)))

    def standing_for(self, tree: Tree, folder: str, name: str) -> str | None:
        """The file that is at `name` in the application's folder once it is built."""
        own, placed = join(folder, name), self.at(name)
        if not tree.is_file(own):
            return placed
        # A monorepo's image has the root's package.json in its WORKDIR, which does not replace the application's.
        return placed if placed and not own.endswith(f"/{placed}") else own


def usual_dockerfile(tree: Tree, folder: str) -> str | None:
    homes = (folder, *(join(folder, name) for name in catalog.table("projects")["beside_the_code"]))
    paths = (join(home, f"Dockerfile{ending}") for home in homes for ending in (".production", ".prod", ""))
    return next(filter(tree.is_file, paths), None)


def contents_of(tree: Tree, dockerfile: str | None, folder: str | None) -> Contents:
    """`folder` is the application's own."""
    if not dockerfile or folder is None:
        return Contents()
    stages = stages_in(tree, dockerfile)
    copies = (copy for stage in stages for copy in (*stage.copies, *stage.installed) if copy.stage is None)
    contexts = list(dict.fromkeys((*upward(tree, folder_of(dockerfile)), folder)))
    files: dict[str, str] = {}
    folders = []
    for origin, destination, home, is_inside, _ in copies:  # what one stage builds, the next one copies
        inside = posixpath.normpath(posixpath.join(home, origin))
        starts, relative = ([folder], posixpath.relpath(inside, home)) if is_inside else (contexts, origin.lstrip("/"))
        paths = (path for start in starts if (path := tree.resolve(start, relative)))
        path = (files.get(inside) if is_inside else None) or next(
            (path for path in paths if tree.is_file(path) or tree.is_folder(path)), None
        )
        if path and tree.is_file(path):
            name = posixpath.basename(origin) if destination.endswith("/") else ""
            files[posixpath.normpath(destination + name)] = path
        elif path and not is_inside:
            folders.append(path)
    return Contents(files, folders, stages[-1].home)
