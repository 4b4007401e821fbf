"""An application's files and dependencies, with the workspace packages that it shares. Worked out once for a folder."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, proxy

from connguard import catalog
from connguard.catalog.libraries import library
from connguard.catalog.paths import is_own_file, is_source
from connguard.clients.source.outside_imports import imported_from_outside
from connguard.code.imports import Imports, text_of, upward
from connguard.code.languages import language_of
from connguard.containers.image_files import Contents, contents_of, usual_dockerfile
from connguard.files.tree import Tree, folder_of, is_within, join
from connguard.model.source import Source

T = TypeVar("T")
_RELATIVE_PATH = re.compile(r"""["'\s:=]((?:\.\.[/\\])+[\w@./\\-]+)""")
_PACKAGE_NAME = re.compile(r'"name"\s*:\s*"([^"]+)"')
_KEY = re.compile(r'"([^"\s]+)"\s*:')
_MODULE_NAME = re.compile(r"""<artifactId>([\w.-]+)<|project\(\W+([\w:-]+)|(?<![\w.-])([\w.-]++) *= *\{ *workspace""")
_projects: WeakKeyDictionary[Tree, dict[str, "Project"]] = WeakKeyDictionary()


@cache
def pattern(*path: str) -> re.Pattern[str]:
    """A regular expression in catalog/source."""
    found: Any = catalog.table("source")
    for key in path:
        found = found[key]
    return re.compile(found)


def project_at(tree: Tree, folder: str) -> "Project":
    known = _projects.setdefault(tree, {})
    if folder not in known:
        known[folder] = Project(proxy(tree), folder, known)
    return known[folder]


def _shared(work: Callable[["Project"], T]) -> "cached_property[T]":
    """A property that is worked out once for all views of a tree. Nothing in it may be lazy."""
    return cached_property(
        lambda project: project.tree.derived(
            (work, project.folder), lambda view: work(project_at(view, project.folder))
        )
    )


class Project:
    def __init__(self, tree: Tree, folder: str, others: dict[str, "Project"]) -> None:
        self.tree = tree
        self.folder = folder
        self._others = others
        self.memo: dict[object, Any] = {}

    def _at(self, folder: str) -> "Project":
        return self._others.setdefault(folder, Project(self.tree, folder, self._others))

    @_shared
    def own_files(self) -> Sequence[str]:
        start = 0 if self.folder == "." else len(self.folder) + 1
        # In a JVM package's path, `example` and `build` are just words.
        return [
            path
            for path in self.tree.below(self.folder)
            if is_source(re.sub(r"(src/main)/.*/", r"\1/", path[start:]) if "src/main/" in path else path[start:])
        ]

    @_shared
    def _own_manifests(self) -> Mapping[str, list[str]]:
        """By ecosystem: the folder's own and, if it has code of that kind, those above it."""
        above = [join(up, name) for up in upward(self.tree, self.folder) for name in self.tree.folders.get(up, ())]
        above += [path for up in upward(self.tree, self.folder) for path in self.tree.below(join(up, "requirements"))]
        candidates = [
            path for path in self.own_files if not language_of(path) or path.endswith(("mix.exs", "setup.py"))
        ]
        languages = {language_of(path) for path in self.own_files}
        found = {}
        for name, ecosystem in sorted(catalog.table("source")["ecosystems"].items(), key=lambda row: row[1]["rank"]):
            is_manifest = re.compile(rf"(?:^|/)(?:{ecosystem['files']})$").search
            own = list(filter(is_manifest, candidates))
            if own or languages.intersection(ecosystem["languages"]):
                found[name] = list(dict.fromkeys((*own, *filter(is_manifest, above))))
        return found

    @cached_property
    def contents(self) -> Contents:
        """What its own Dockerfile puts into the image."""
        return contents_of(self.tree, usual_dockerfile(self.tree, self.folder), self.folder)

    def built_file(self, name: str) -> str | None:
        """The file that is at this path of the application once it is built, such as a sample that is renamed."""
        return self.contents.standing_for(self.tree, self.folder, name)

    @cached_property
    def packages(self) -> Mapping[str, str]:
        """The folders outside this one that its dependency files name, at any remove."""
        found: dict[str, str] = {}
        waiting = [self]
        while waiting:
            for name, folder in waiting.pop()._named_packages:
                if name not in found and not is_within(self.folder, folder):
                    found[name] = folder
                    waiting.append(self._at(folder))
        return found

    @_shared
    def _named_packages(self) -> Sequence[tuple[str, str]]:
        return list(self._packages_in_manifests())

    def _packages_in_manifests(self) -> Iterator[tuple[str, str]]:
        workspace = self._at(self.tree.repository_of(self.folder))
        if "python" in self._own_manifests:  # the only ecosystem that installs what no dependency file names
            for path in self.contents.folders:
                if any(self.tree.is_file(join(path, name)) for name in ("pyproject.toml", "setup.py")):
                    yield path, path
        for manifest in (path for paths in self._own_manifests.values() for path in paths):
            if not is_within(manifest, self.folder) or manifest.endswith(".lock"):
                continue
            text = text_of(self.tree, manifest)
            if manifest.endswith("package.json"):
                yield from ((key, home) for key in _KEY.findall(text) if (home := workspace._node_packages.get(key)))
                continue
            for reference in _RELATIVE_PATH.findall(text):
                path = self.tree.resolve(folder_of(manifest), reference.replace("\\", "/")) or "."
                path = folder_of(path) if path.endswith(".csproj") else path
                if self.tree.is_folder(path):
                    yield path, path
            names = {"".join(groups).rpartition(":")[2] for groups in _MODULE_NAME.findall(text)}
            yield from ((home, home) for name in sorted(names) if (home := workspace._modules.get(name)))

    @_shared
    def _node_packages(self) -> Mapping[str, str]:
        manifests = [path for path in self.tree.below(self.folder) if path.endswith("/package.json")]
        named = (
            (_PACKAGE_NAME.search(text_of(self.tree, path)), path) for path in manifests if "node_modules" not in path
        )
        return {name[1]: folder_of(path) for name, path in named if name}

    @_shared
    def _modules(self) -> Mapping[str, str]:
        """Maven, Gradle and uv modules by their folder's name."""
        manifests = ("/pom.xml", "/build.gradle", "/build.gradle.kts", "/pyproject.toml")
        folders = [folder_of(path) for path in self.tree.below(self.folder) if path.endswith(manifests)]
        return {posixpath.basename(folder): folder for folder in folders}

    @cached_property
    def files(self) -> Sequence[str]:
        shared = (path for folder in self.packages.values() for path in self._at(folder).own_files)
        return list(dict.fromkeys((*self.own_files, *shared)))

    @cached_property
    def imports(self) -> Imports:
        workspace = self._at(self.tree.repository_of(self.folder))
        return Imports(self.tree, self.files, self.packages, workspace._python_packages)

    @_shared
    def _python_packages(self) -> Mapping[str, str]:
        """The folders of Python whose name no other one has."""
        folders = {folder_of(path) for path in self.tree.below(self.folder) if path.endswith(".py")}
        named: dict[str, list[str]] = {}
        for folder in folders | set(map(folder_of, folders)):
            if is_own_file(f"{folder}/"):
                named.setdefault(posixpath.basename(folder), []).append(folder)
        return {name: homes[0] for name, homes in named.items() if len(homes) == 1}

    def sources(self, language: str) -> Sequence[str]:
        """Its own and its packages' files in a language, and those outside that they import."""
        if ("sources", language) not in self.memo:
            found = [path for path in self.files if language_of(path) == language]
            is_whole = self.folder == self.tree.repository_of(self.folder)
            outside = () if is_whole else imported_from_outside(self.imports, self.folder, found, language)
            self.memo["sources", language] = [*found, *outside]
        listed: list[str] = self.memo["sources", language]
        return listed

    def manifests(self, ecosystem: str) -> Sequence[str]:
        projects = (self, *map(self._at, self.packages.values()))
        return list(dict.fromkeys(path for one in projects for path in one._own_manifests.get(ecosystem, ())))

    @property
    def ecosystems(self) -> Sequence[str]:
        return list(self._own_manifests)

    @_shared
    def dependencies(self) -> Mapping[str, Source]:
        """The libraries that its dependency files name, each with the line that does."""
        found: dict[str, Source] = {}
        for ecosystem in self.ecosystems:
            for name in catalog.table("source")["ecosystems"][ecosystem]["libraries"]:
                if source := self.mention(ecosystem, _naming(ecosystem, name)):
                    found[name] = source
        return found

    def mention(self, ecosystem: str, wanted: re.Pattern[str]) -> Source | None:
        return first_match(
            self.tree, sorted(self.manifests(ecosystem), key=lambda path: path.endswith(".lock")), wanted
        )

    def version(self, ecosystem: str, *expressions: str) -> str:
        """What the first of these expressions to match a dependency file captures."""
        texts = [text_of(self.tree, path) for path in self.manifests(ecosystem)]
        return next((found[1] for wanted in expressions for text in texts if (found := re.search(wanted, text))), "")


def first_match(tree: Tree, paths: Sequence[str], wanted: re.Pattern[str]) -> Source | None:
    for path in paths:
        if line := _line_of(wanted, text_of(tree, path)):
            return Source(path, line)
    return None


@lru_cache(maxsize=65536)  # many projects share a lock file
def _line_of(wanted: re.Pattern[str], text: str) -> int:
    found = wanted.search(text)
    return text.count("\n", 0, found.end()) + 1 if found else 0


@cache
def _naming(ecosystem: str, name: str) -> re.Pattern[str]:
    spellings = (re.escape(dependency).replace(r"\-", "[-_.]") for dependency in library(name).dependencies)
    if catalog.table("source")["ecosystems"][ecosystem].get("quotes_dependencies"):
        return re.compile(rf'"(?:{"|".join(spellings)})"\s*:')
    return re.compile(rf"(?i)(?<![\w-])(?:{'|'.join(spellings)})(?![\w-])")
