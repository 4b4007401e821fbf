"""Where a program finds modules that its dependency files do not name."""

from functools import cached_property, partial

from connguard.code.imports import Imports
from connguard.code.module_paths import ModulePaths
from connguard.files.tree import join, upward


class FromScript(Imports):
    """Python looks beside the script and where `sys.path` says. Node finds every member of a workspace."""

    def __init__(self, imports: Imports, folder: str) -> None:
        super().__init__(imports.tree, (), imports._packages, imports._top)
        self.folders = [folder]

    @cached_property
    def paths(self) -> ModulePaths:
        """Its own. If programs shared it, each would be kept with all that the others had looked for."""
        work = partial(ModulePaths, packages=self._packages, top=self._top)
        return self.tree.derived((FromScript, self.folders[0], *self._packages.items()), work)

    def find(self, name: str, importer: str) -> tuple[str, ...]:
        usual = super().find
        if (found := usual(name, importer)) or name.startswith((".", "@")):
            return found
        if importer.endswith(".py"):
            nearby = (usual(f".{name}", join(folder, "__main__.py")) for folder in self.folders)
        else:
            above = upward(self.tree, self.folders[0]) if "/" in name else ()
            nearby = (usual(f"./{name}", join(folder, "package.ts")) for folder in above)
        return next((files for files in nearby if files and files != (importer,)), ())
