"""The files that an import names in JavaScript, Python and Go, by the rules of each."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property

from connguard.catalog.paths import is_own_file
from connguard.code.languages.traits import language_of, named
from connguard.code.texts import text_of
from connguard.code.tsconfig import Mappings
from connguard.files.seen import ends_with, question
from connguard.files.tree import Tree, folder_of, join, upward

_SCRIPT_ENDINGS = (
    *("", ".ts", ".js", ".tsx", ".mjs", ".cjs", ".json"),
    *("/index.ts", "/index.js", "/src/index.ts", "/src/index.js"),
)
_NO_GO_SOURCE = ("_test.go", ".pb.go", "_gen.go", ".gen.go")


class ModulePaths:
    """`packages` are the workspace's own, by the name that they are imported by.

    Below `top`, if there is one, a Python package with a name of its own is found from anywhere.
    """

    def __init__(self, tree: Tree, packages: Mapping[str, str], top: str) -> None:
        self._tree, self._packages, self._top = tree, packages, top
        self.asker: object = None
        self._mappings = Mappings(tree)
        # Thousands of files ask for the same few things.
        self.find = cache(self._find)
        self.go_files = cache(self._go_files)
        self._above = cache(lambda folder: tuple(upward(tree, folder)))
        self._script_in = cache(self._find_script)
        self._module_in = cache(self._find_module)
        self._python_roots = cache(self._find_python_roots)

    def _find(self, name: str, folder: str, language: str) -> tuple[str, ...]:
        style = named(language).imports
        if style == "package":
            return self._go_package(name, folder)
        paths = {"script": self._scripts, "module": self._python_modules}[style](name, folder) if style else ()
        return next(((path,) for path in paths if path), ())

    def _scripts(self, name: str, folder: str) -> Iterator[str]:
        if name.startswith("."):
            yield self._script_in(folder, name)
            return
        yield from (self._script_in(*place) for place in self._mappings.places_of(name, self._above(folder)))
        package = "/".join(name.split("/")[: 1 + name.startswith("@")])
        bases: Sequence[str] = ()
        if home := self._packages.get(package):
            bases, rest = [home], name[len(package) + 1 :]
        elif alias := re.fullmatch(r"(?:[@~#$]/?|src/)(.+)", name):
            bases, rest = self._above(folder), alias[1]
        yield from (self._script_in(base, f"{inner}/{rest}") for base in bases for inner in (".", "src"))

    def _find_script(self, folder: str, reference: str) -> str:
        stem = self._tree.resolve(folder, reference)
        if stem is None or not self._tree.is_folder(folder_of(stem)):
            return ""
        paths = [*((stem + ending).removeprefix("./") for ending in _SCRIPT_ENDINGS), re.sub(r"js$", "ts", stem)]
        files = filter(self._tree.is_file, paths)
        return next((path for path in files if language_of(path) == "javascript" or path.endswith(".json")), "")

    def _python_modules(self, name: str, folder: str) -> Iterator[str]:
        rest = name.lstrip(".")
        roots: Iterable[str | None]
        if dots := len(name) - len(rest):
            roots = [self._tree.resolve(folder, "../" * (dots - 1) or ".")]
        else:
            roots = self._python_roots(folder) + [up for up in self._above(folder) if "." in rest or up == "."]
        yield from (self._module_in(root, rest) for root in roots if root)
        # A Lambda layer or a build step puts a package from elsewhere in the repository on the path.
        package, _, inner = name.partition(".")
        if inner and (home := self._lone_packages.get(package)):
            yield self._module_in(home, inner)

    def _find_python_roots(self, folder: str) -> list[str]:
        outer = [above for above in self._above(folder) if not self._tree.is_file(join(above, "__init__.py"))]
        roots = (root for base in (*outer, *self._packages.values()) for root in (base, join(base, "src")))
        return list(filter(self._tree.is_folder, roots))

    def _find_module(self, root: str, name: str) -> str:
        stem = join(root, name.replace(".", "/")) if name else root
        return next(filter(self._tree.is_file, (f"{stem}.py", join(stem, "__init__.py"))), "")

    @cached_property
    def _lone_packages(self) -> Mapping[str, str]:
        return self._tree.derived((_lone_packages, self._top), lambda view: _lone_packages(view, self._top))

    def _go_package(self, name: str, folder: str) -> tuple[str, ...]:
        for home in (*self._above(folder), *self._packages.values()):
            if self._tree.is_file(manifest := join(home, "go.mod")):
                module = re.search(r"(?m)^module\s+(\S+)", text_of(self._tree, manifest))
                if module and f"{name}/".startswith(f"{module[1]}/"):
                    return self.go_files(self._tree.resolve(home, f".{name[len(module[1]) :]}") or "")
        return ()

    def _go_files(self, folder: str) -> tuple[str, ...]:
        names = (name for name in self._tree.names_in(folder) if name.endswith(".go"))
        files = [join(folder, name) for name in names if not f"_{name}".endswith(_NO_GO_SOURCE)]
        generated = self._tree.search(files, _is_boilerplate)
        return tuple(file for file in files if file not in generated)


def _lone_packages(tree: Tree, top: str) -> Mapping[str, str]:
    """The folders of Python whose name no other one has."""
    folders = set(map(folder_of, tree.where(top, ends_with, ".py") if top else ()))
    by_name: dict[str, list[str]] = {}
    for folder in folders | set(map(folder_of, folders)):
        if is_own_file(f"{folder}/"):
            by_name.setdefault(posixpath.basename(folder), []).append(folder)
    return {name: homes[0] for name, homes in by_name.items() if len(homes) == 1}


@question
def _is_boilerplate(text: str) -> bool:
    """Generated packages are large, and of them only a function that opens something matters."""
    return "// Code generated " in text[:500] and "\nfunc Open(" not in text
