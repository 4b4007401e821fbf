"""Which files an import names."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial

from connguard.code import tsconfig
from connguard.code.languages import language_of
from connguard.code.languages.traits import Language, named, traits_of
from connguard.files.tree import Tree, folder_of, join
from connguard.model.errors import UnreadableError

_SCRIPT_ENDINGS = (
    "",
    ".ts",
    ".js",
    ".tsx",
    ".mjs",
    ".cjs",
    ".json",
    "/index.ts",
    "/index.js",
    "/src/index.ts",
    "/src/index.js",
)
_ALIAS = re.compile(r"(?:[@~#$]/?|src/)(.+)")


def text_of(tree: Tree, path: str) -> str:
    """Empty if it cannot be read."""
    return tree.parsed_or(path, _itself, "")


def why_unread(tree: Tree, path: str) -> UnreadableError | None:
    try:
        tree.parsed(path, _itself)
    except UnreadableError as error:
        return error
    return None


def _itself(text: str, path: str) -> str:
    return text


def upward(tree: Tree, folder: str) -> Iterator[str]:
    """A folder and those above it, to its repository's root."""
    top = tree.repository_of(folder)
    while folder not in (top, "."):
        yield folder
        folder = folder_of(folder)
    yield top


class Imports:
    """`packages` are the workspace's own, by the name that they are imported by, and `lone_packages` Python's."""

    def __init__(
        self,
        tree: Tree,
        files: Sequence[str] = (),
        packages: Mapping[str, str] = {},
        lone_packages: Mapping[str, str] = {},
    ) -> None:
        self.lone_packages = lone_packages
        self.tree = tree
        self._files = files
        self._packages = packages
        self._found: dict[tuple[str, str, str], tuple[str, ...]] = {}

    def find(self, name: str, importer: str) -> tuple[str, ...]:
        """Empty for what is not in the repository. Only a Go package has several files."""
        language, folder = language_of(importer), importer.rpartition("/")[0] or "."
        known = self._found_in_python if language == "python" else self._found
        if (found := known.get((name, folder, language))) is None:
            found = known[name, folder, language] = self._find(name, folder, language)
        return () if found == (importer,) else found

    @cached_property
    def _found_in_python(self) -> dict[tuple[str, str, str], tuple[str, ...]]:
        """It goes by the names of files alone, so the projects that have the same packages share it."""
        key = (Imports, tuple(self._packages.values()), frozenset(self.lone_packages.items()))
        return self.tree.derived(key, lambda _: {})

    def _find(self, name: str, folder: str, language: str) -> tuple[str, ...]:
        style = named(language).imports
        if style == "package":
            return self._go_package(name, folder)
        ways: Mapping[str, Callable[[str, str], Iterator[str]]] = {
            "script": self._scripts,
            "module": self._python_modules,
            "class": partial(self._classes, named(language)),
        }
        paths = filter(self.tree.is_file, ways[style](name, folder) if style else ())
        return next(((path,) for path in paths if language_of(path) == language or path.endswith(".json")), ())

    def unit_of(self, file: str) -> tuple[str, ...]:
        """The files that share a scope with this one."""
        return self._go_files(folder_of(file)) or (file,) if traits_of(file).has_package_scope else (file,)

    def _scripts(self, name: str, folder: str) -> Iterator[str]:
        if name.startswith("."):
            stems = [self.tree.resolve(folder, name)]
        else:
            package = re.match(r"(@[^/]+/)?[^/]*", name)
            home = self._packages.get(package[0]) if package else None
            alias = _ALIAS.fullmatch(name)
            bases, rest = ([home], name[len(package[0]) + 1 :]) if home and package else ([], "")
            if alias and not home:
                bases, rest = list(upward(self.tree, folder)), alias[1]
            stems = [self.tree.resolve(base, posixpath.join(inner, rest)) for base in bases for inner in (".", "src")]
            stems[:0] = tsconfig.mapped(self.tree, name, upward(self.tree, folder))
        for stem in filter(None, stems):
            yield from (posixpath.normpath(stem + ending) for ending in _SCRIPT_ENDINGS)
            yield re.sub(r"js$", "ts", stem)

    def _python_modules(self, name: str, folder: str) -> Iterator[str]:
        rest = name.lstrip(".")
        if dots := len(name) - len(rest):
            roots = [self.tree.resolve(folder, "../" * (dots - 1) or ".")]
        else:
            outer = [above for above in upward(self.tree, folder) if not self.tree.is_file(join(above, "__init__.py"))]
            roots = [root for base in (*outer, *self._packages.values()) for root in (base, join(base, "src"))]
            roots += [above for above in upward(self.tree, folder) if "." in rest or above == "."]
        for root in filter(None, roots):
            stem = posixpath.normpath(posixpath.join(root, rest.replace(".", "/")))
            yield from (f"{stem}.py", join(stem, "__init__.py"))
        # A Lambda layer or a build step puts a package from elsewhere in the repository on the path.
        package, _, inner = name.partition(".")
        if inner and (home := self.lone_packages.get(package)):
            stem = join(home, inner.replace(".", "/"))
            yield from (f"{stem}.py", join(stem, "__init__.py"))

    def _classes(self, language: Language, name: str, folder: str) -> Iterator[str]:
        for file in (name + suffix for suffix in language.suffixes):
            yield join(folder, file)
            if len(paths := self._by_file_name.get(file, [])) == 1:
                yield paths[0]
        if language.declares:
            declaration = re.compile(language.declares.replace("{name}", re.escape(name)))
            texts = ((path, text_of(self.tree, path)) for path in self._files if language_of(path) == language.name)
            if len(paths := [path for path, text in texts if name in text and declaration.search(text)]) == 1:
                yield paths[0]

    @cached_property
    def _by_file_name(self) -> Mapping[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self._files:
            paths.setdefault(posixpath.basename(path), []).append(path)
        return paths

    def _go_package(self, name: str, folder: str) -> tuple[str, ...]:
        for home in (*upward(self.tree, folder), *self._packages.values()):
            if self.tree.is_file(manifest := join(home, "go.mod")):
                module = re.search(r"(?m)^module\s+(\S+)", text_of(self.tree, manifest))
                if module and f"{name}/".startswith(f"{module[1]}/"):
                    return self._go_files(self.tree.resolve(home, f".{name[len(module[1]) :]}") or "")
        return ()

    def _go_files(self, folder: str) -> tuple[str, ...]:
        names = self.tree.folders.get(folder, ())
        skipped = ("_test.go", ".pb.go", "_gen.go", ".gen.go")
        files = (join(folder, name) for name in names if name.endswith(".go") and not f"_{name}".endswith(skipped))
        return tuple(file for file in files if not _is_boilerplate(text_of(self.tree, file)))


def _is_boilerplate(text: str) -> bool:
    """Generated packages are large, and of them only a function that opens something matters."""
    return "// Code generated " in text[:500] and "\nfunc Open(" not in text
