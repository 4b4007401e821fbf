"""Where a program finds modules that its dependency files do not name."""

from connguard.code.imports import Imports, upward
from connguard.files.tree import join


class FromScript(Imports):
    """Python looks beside the script and where `sys.path` says. Node finds every member of a workspace."""

    def __init__(self, imports: Imports, folder: str) -> None:
        super().__init__(imports.tree)
        self._usual, self.folders = imports, [folder]

    def find(self, name: str, importer: str) -> tuple[str, ...]:
        if (found := self._usual.find(name, importer)) or name.startswith((".", "@")):
            return found
        if importer.endswith(".py"):
            nearby = (self._usual.find(f".{name}", join(folder, "__main__.py")) for folder in self.folders)
        else:
            above = upward(self.tree, self.folders[0]) if "/" in name else ()
            nearby = (self._usual.find(f"./{name}", join(folder, "package.ts")) for folder in above)
        return next((files for files in nearby if files and files != (importer,)), ())
