"""What a Dockerfile puts into its image, and where."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from connguard import catalog
from connguard.files.tree import Tree, folder_of, join
from connguard.scripts.dockerfile import instructions

_MOVE = re.compile(r"\b(?:cp|mv|ln)(?: +-\S+)* +([\w./-]+) +([\w./-]+) *(?=$|[;&|\\])", re.MULTILINE)
_INSTALL = re.compile(r"\b(?:pip3?|poetry|uv) (?:install|add|wheel)\b[^;&|]*")


class Copy(NamedTuple):
    origin: str
    destination: str  # absolute; a folder's ends with a slash
    home: str  # the WORKDIR at the time
    is_inside: bool = False  # the origin is a path in the image too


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
    from connguard.code.imports import upward  # slow to load

    copies, last_home = tree.parsed_or(dockerfile, _copies, ([], "/"))
    contexts = list(dict.fromkeys((*upward(tree, folder_of(dockerfile)), folder)))
    files: dict[str, str] = {}
    folders = []
    for origin, destination, home, is_inside in copies:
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
    return Contents(files, folders, last_home)


def _copies(text: str, file: str) -> tuple[list[Copy], str]:
    """Of every stage, as what one stage builds the next one copies. With the last WORKDIR."""
    found, home = [], "/"
    for keyword, rest, _ in instructions(text, file):
        words = [word for word in re.findall(r"""[^\s\\\[\],"']+""", rest) if not word.startswith("--")]
        if keyword == "WORKDIR" and words:
            home = posixpath.normpath(posixpath.join(home, words[0]))
        elif keyword in ("COPY", "ADD") and "--from" not in rest:
            found += [Copy(origin, _absolute(words[-1], home), home) for origin in words[:-1]]
        elif keyword == "RUN":
            found += [Copy(origin, _absolute(to, home), home, True) for origin, to in _MOVE.findall(rest)]
            installed = (word for line in _INSTALL.findall(rest) for word in line.split() if "/" in word)
            found += [Copy(word.partition("[")[0], "/", home) for word in installed if not word.endswith(".txt")]
    return found, home


def _absolute(path: str, home: str) -> str:
    return posixpath.join(home, f"{path}/" if posixpath.basename(path) == "." else path)
