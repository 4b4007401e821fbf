"""Where a module call leads: into the repository, to a download, to the catalog, or nowhere."""

import re
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs

from connguard.catalog.paths import is_own_file
from connguard.files.tree import Tree, is_within, join
from connguard.formats import dotenv, yaml
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.values import Value
from connguard.terraform.context import Context
from connguard.terraform.package import Package, terraform_files

REMOTE = "a module that is not available"
ANYTHING = "what only evaluation can tell"

_GIT_SOURCE = regex(r"(?P<repository>(?:git::)?(?:\w+://)?+[^?]+?)//(?P<folder>[^?]*)(?:\?(?P<query>.*))?")
_CREDENTIALS = regex(r"(?<=://)[^/]*@")


class Target(NamedTuple):
    package: Package | None
    is_local: bool = False


def is_local(source: str) -> bool:
    return source in (".", "..") or source.startswith(("./", "../", "/", ".\\", "..\\"))


def own_folder(tree: Tree, caller: str, source: str) -> str | None:
    """The folder that a git source names in the caller's own repository, if it follows the main branch."""
    found = _GIT_SOURCE.fullmatch(source)
    if not found or parse_qs(found["query"] or "").get("ref", ["HEAD"])[0] not in ("HEAD", "main", "master"):
        return None
    home = tree.repository_of(caller)
    folder = tree.resolve(home, found["folder"].strip("/"))
    if not (folder and tree.is_folder(folder)):
        return None
    return folder if _repository(found["repository"]) in map(_repository, tree.remotes(home)) else None


def _repository(url: str) -> str:
    """Host and path, however the URL is spelled."""
    place = re.sub(r"\A(?:git::)?(?:\w+://)?(?:[^/]*@)?", "", url.lower())
    return place.replace(":", "/").rstrip("/").removesuffix(".git")


def public_name(source: str) -> str:
    """A module's source without its version or credentials."""
    return _CREDENTIALS.sub("", source.partition("?")[0])


@cache
def _catalog_tree(folder: Path) -> Tree:
    return Tree(folder, ())


class Sources:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._packages: dict[tuple[Tree, str], Package | None] = {}
        self._reach: dict[tuple[Package, str], frozenset[str]] = {}

    def package(self, tree: Tree, folder: str) -> Package | None:
        if (tree, folder) not in self._packages:
            files = terraform_files(tree, folder)
            report = self.context.report_unreadable
            self._packages[tree, folder] = Package(tree, folder, files, report) if files else None
        return self._packages[tree, folder]

    def find(self, caller: Package, key: str, source: str, version: str | None) -> Target:
        """`key` is the names of the calls that lead here, joined by dots."""
        if is_local(source):
            folder = caller.tree.resolve(caller.folder, source.replace("\\", "/"))
            package = self.package(caller.tree, folder) if folder else None
            if folder and not package and (submodule := _absent_submodule(caller.tree, folder)):
                self.context.report_absent_submodule(submodule)
                return Target(None)  # its inputs may still show a client
            # A vendored module that is absent is fetched at deploy time, like any remote one.
            return Target(package, is_local=bool(package) or is_own_file(f"{source}/"))
        if caller.tree is self.context.tree and (folder := own_folder(caller.tree, caller.folder, source)):
            return Target(self.package(caller.tree, folder))
        folder, downloaded_from = self._downloads.get(key, (None, ""))
        is_current = folder and _same_module(source, downloaded_from)
        package = self.package(self.context.tree, folder) if folder and is_current else None
        return Target(package or self.stand_in(source, version))

    def stand_in(self, source: str, version: str | None) -> Package | None:
        from connguard.catalog.modules import stand_in

        path = stand_in(source, version)
        return self.package(_catalog_tree(path.parent), path.name) if path else None

    @cached_property
    def _downloads(self) -> dict[str, tuple[str | None, str]]:
        tree, root = self.context.tree, self.context.folder
        if "modules.json" not in tree.on_disk(folder := join(root, ".terraform/modules")):
            return {}
        try:
            listed = tree.parsed(f"{folder}/modules.json", yaml.document).get("Modules").elements()
        except UnreadableError:
            return {}  # its modules are then not available, and are reported as such
        rows = ([entry.get(field).spelling() for field in ("Key", "Dir", "Source")] for entry in listed)
        return {key: (tree.resolve(root, path), source) for key, path, source in rows}

    def reach(self, package: Package, key: str, depth: int) -> frozenset[str]:
        """The kinds declared in a module or in any that it calls, found without evaluating anything."""
        known_as = package, key if key in self._downloads else ""
        if known_as not in self._reach:
            self._reach[known_as] = frozenset([ANYTHING])  # what a cycle finds
            kinds = {*package.declared, *([ANYTHING] if package.errors else [])}
            for name in package.names("module"):
                kinds |= self.reach_of_call(package, key, name, depth)
            self._reach[known_as] = frozenset(kinds)
        return self._reach[known_as]

    def reach_of_call(self, package: Package, key: str, name: str, depth: int) -> frozenset[str]:
        if (block := package.block("module", name)) is None:
            return frozenset()
        source, version = block.attributes.get("source"), block.attributes.get("version", ("literal", None, None))
        if not source or source[0] != "literal" or version[0] != "literal" or depth >= limits.MODULE_DEPTH:
            return frozenset([ANYTHING])
        inner = f"{key}.{name}" if key else name
        target = self.find(package, inner, str(source[2]), None if version[2] is None else str(version[2]))
        if target.package:
            return self.reach(target.package, inner, depth + 1)
        return frozenset([ANYTHING if target.is_local else REMOTE])


def _absent_submodule(tree: Tree, folder: str) -> Value | None:
    """The path, as .gitmodules has it, of the submodule around a folder if that has no files."""
    listed = tree.parsed_or(".gitmodules", dotenv.sections, None) if tree.is_file(".gitmodules") else None
    paths = (section["path"] for section in (listed or {}).values() if "path" in section)
    return next(
        (path for path in paths if is_within(folder, path.spelling()) and not tree.is_folder(path.spelling())), None
    )


def _same_module(written: str, recorded: str) -> bool:
    """Terraform records a source with its host and scheme spelled out. Any other difference is a stale download."""
    path = re.split(r"[/:]", written, maxsplit=1)[-1].replace(".git", "").lstrip("/:")
    return recorded.replace(".git", "").endswith(path)
