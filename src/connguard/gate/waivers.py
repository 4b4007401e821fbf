"""The sizes that connguard.yaml tells the gate to leave alone."""

from collections.abc import Sequence

from connguard.gate import Edit
from connguard.model.errors import UsageError
from connguard.model.names import matches
from connguard.model.values import Value
from connguard.units.find.scope import exclusion


class Waivers:
    """An entry of `not_sizes` counts once it is in the base, or at once if it has a reason."""

    def __init__(self, edit: Edit) -> None:
        self._config = config = edit.after.config
        earlier = {_identity(entry) for entry in edit.before.config.top.child("not_sizes").elements()}
        entries = config.top.child("not_sizes").elements()
        self._entries = [entry for entry in entries if _identity(entry) in earlier or entry.child("reason").present]
        self._excludes = exclusion(config, config.top)
        clients = (client for env in edit.after.result.environments for client in env.fleet.clients)
        self._declared = {client.name for client in clients if client.kind == "declared workload"}

    def cover(self, file: str, path: Sequence[str], text: str = "") -> bool:
        """An excluded file is still watched if it names a declared workload."""
        if self._excludes(file) and not any(name in file or name in text for name in self._declared):
            return True
        return self.lists(file, path)

    def lists(self, file: str, path: Sequence[str]) -> bool:
        """A key may leave out the keys before it."""
        keys = [".".join(path[start:]) for start in range(len(path))]
        return any(
            self._names(entry, file) and matches([entry.child("key").text() or "*"], keys) for entry in self._entries
        )

    def _names(self, entry: Value, file: str) -> bool:
        try:
            pattern = self._config.path(entry.child("file"))
        except UsageError:
            return False
        return matches((pattern, f"{pattern}/*", pattern.replace("**/", "")), (file,))


def _identity(entry: Value) -> tuple[str, str]:
    return entry.child("file").spelling(), entry.child("key").spelling()
