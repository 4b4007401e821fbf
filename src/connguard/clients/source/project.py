"""An application's files and dependencies, with the workspace packages that it shares. Worked out once for a folder."""

import posixpath
import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache, cached_property, wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast
from weakref import WeakKeyDictionary, proxy

from connguard import catalog
from connguard.catalog.libraries import library
from connguard.catalog.paths import is_source
from connguard.clients.source.import_graph import imported_from_outside
from connguard.code.imports import Imports
from connguard.code.languages.traits import language_of, named
from connguard.code.texts import first_match, text_of
from connguard.containers.image_files import Contents, contents_of, usual_dockerfile
from connguard.files.seen import ends_with, question
from connguard.files.tree import Tree, folder_of, is_within, join, upward
from connguard.model.source import Source

_RELATIVE_PATH = r"""["'\s:=]((?:\.\.[/\\])+[\w@./\\-]+)"""
_MODULE_NAME = r"""<artifactId>([\w.-]+)<|project\(\W+([\w:-]+)|(?<![\w.-])([\w.-]++) *= *\{ *workspace"""
_projects: WeakKeyDictionary[Tree, dict[str, "Project"]] = WeakKeyDictionary()


class _HasMemo(Protocol):
    memo: dict[Hashable, Any]


T = TypeVar("T")
Owner = TypeVar("Owner", bound=_HasMemo)
Rest = ParamSpec("Rest")


def once(work: Callable[Concatenate[Owner, Rest], T]) -> Callable[Concatenate[Owner, Rest], T]:
    """Keeps each result with the first argument, a project or a program, and so no longer than its tree."""

    @wraps(work)
    def recalled(owner: Owner, /, *arguments: Rest.args, **keywords: Rest.kwargs) -> T:
        if (key := (work, *arguments, *keywords.items())) not in owner.memo:
            owner.memo[key] = work(owner, *arguments, **keywords)
        return cast(T, owner.memo[key])

    return recalled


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
        self.memo: dict[Hashable, Any] = {}

    def _at(self, folder: str) -> "Project":
        return self._others.setdefault(folder, Project(self.tree, folder, self._others))

    @cached_property
    def own_files(self) -> Sequence[str]:
        return self.tree.where(self.folder, _is_source, len(join(self.folder, "")))

    @_shared
    def _own_manifests(self) -> Mapping[str, list[str]]:
        """By ecosystem: the folder's own and, if it has code of that kind, those above it."""
        above = [join(up, name) for up in upward(self.tree, self.folder) for name in self.tree.names_in(up)]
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
                keys = re.findall(r'"([^"\s]+)"\s*:', text)
                yield from ((key, home) for key in keys if (home := workspace._node_packages.get(key)))
                continue
            for reference in re.findall(_RELATIVE_PATH, text):
                path = self.tree.resolve(folder_of(manifest), reference.replace("\\", "/")) or "."
                path = folder_of(path) if path.endswith(".csproj") else path
                if self.tree.is_folder(path):
                    yield path, path
            names = {"".join(groups).rpartition(":")[2] for groups in re.findall(_MODULE_NAME, text)}
            yield from ((home, home) for name in sorted(names) if (home := workspace._modules.get(name)))

    @_shared
    def _node_packages(self) -> Mapping[str, str]:
        manifests = self.tree.where(self.folder, ends_with, "/package.json")
        names = self.tree.search([path for path in manifests if "node_modules" not in path], _package_name)
        return {name: folder_of(path) for path, name in names.items()}

    @_shared
    def _modules(self) -> Mapping[str, str]:
        """Maven, Gradle and uv modules by their folder's name."""
        manifests = ("/pom.xml", "/build.gradle", "/build.gradle.kts", "/pyproject.toml")
        folders = map(folder_of, self.tree.where(self.folder, ends_with, manifests))
        return {posixpath.basename(folder): folder for folder in folders}

    @cached_property
    def files(self) -> Sequence[str]:
        shared = (path for folder in self.packages.values() for path in self._at(folder).own_files)
        return list(dict.fromkeys((*self.own_files, *shared)))

    @cached_property
    def imports(self) -> Imports:
        return Imports(self.tree, self.files, self.packages, self.tree.repository_of(self.folder))

    @once
    def sources(self, language: str) -> Sequence[str]:
        """Its own and its packages' files in a language, and those outside that they import."""
        found = [path for path in self.files if language_of(path) == language]
        if self.folder == self.tree.repository_of(self.folder):
            return found
        return found + imported_from_outside(self.imports, self.folder, found, named(language))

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

    def mention(self, ecosystem: str, wanted: str) -> Source | None:
        return first_match(
            self.tree, sorted(self.manifests(ecosystem), key=lambda path: path.endswith(".lock")), wanted
        )

    def version(self, ecosystem: str, *expressions: str) -> str:
        """What the first of these expressions to match a dependency file captures."""
        texts = [text_of(self.tree, path) for path in self.manifests(ecosystem)]
        return next((found[1] for wanted in expressions for text in texts if (found := re.search(wanted, text))), "")


@question
def _is_source(path: str, start: int) -> bool:
    """`start` is where the path leaves the project's folder. In a JVM package, `example` and `build` are just words."""
    return is_source(re.sub(r"(src/main)/.*/", r"\1/", path[start:]) if "src/main/" in path else path[start:])


@question
def _package_name(text: str) -> str:
    return found[1] if (found := re.search(r'"name"\s*:\s*"([^"]+)"', text)) else ""


@cache
def _naming(ecosystem: str, name: str) -> str:
    spellings = (re.escape(dependency).replace(r"\-", "[-_.]") for dependency in library(name).dependencies)
    if catalog.table("source")["ecosystems"][ecosystem].get("quotes_dependencies"):
        return rf'"(?:{"|".join(spellings)})"\s*:'
    return rf"(?i)(?<![\w-])(?:{'|'.join(spellings)})(?![\w-])"
