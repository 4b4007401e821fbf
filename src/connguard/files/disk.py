"""Reading from the disk, and never from outside the scanned repositories."""

import os
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from connguard.files import git
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.source import Source

_SETTLED_NANOSECONDS = 2_000_000_000  # the coarsest clock of a file system
_GIT_FOLDER = f"{os.sep}.git{os.sep}"


class Disk:
    def __init__(self, root: Path, repositories: Sequence[str]) -> None:
        self._root = os.path.join(root, "")
        self._real_folders: dict[str, str] = {}
        self._statuses: dict[str, int] = {}
        self._remotes: dict[str, list[str]] = {}
        self._real_homes = tuple(os.path.join(os.path.realpath(root / home), "") for home in repositories)
        # Elsewhere, the time of the last change is one that a program can set.
        self._settled_before = time.time_ns() - _SETTLED_NANOSECONDS if os.name == "posix" else 0

    def names_in(self, folder: str) -> list[str]:
        try:
            return os.listdir(self._real(folder))
        except (OSError, ValueError, UnreadableError):
            return []

    def remotes(self, repository: str) -> list[str]:
        if repository not in self._remotes:
            self._remotes[repository] = git.remotes(Path(self._root, repository))
        return self._remotes[repository]

    def read(self, path: str) -> bytes:
        try:
            real = self._real(path)
            if not stat.S_ISREG((status := os.stat(real)).st_mode):
                raise UnreadableError("it is not a regular file", Source(path))
            with open(real, "rb") as file:
                return file.read(min(status.st_size, limits.FILE_BYTES) + 1)
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else "its name is not valid"
            raise UnreadableError(cause.lower(), Source(path)) from None

    def status(self, path: str) -> int:
        """It changes with every write. It is 0 for a file that has changed since shortly before this run began."""
        if path not in self._statuses:
            self._statuses[path] = 0
            with suppress(OSError, ValueError):
                if (found := os.stat(self._root + path)).st_ctime_ns < self._settled_before:
                    self._statuses[path] = hash((found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns))
        return self._statuses[path]

    def _real(self, path: str) -> str:
        folder, _, name = path.rpartition("/")
        if folder not in self._real_folders:  # resolving a whole path takes longer than reading a small file
            self._real_folders[folder] = os.path.join(os.path.realpath(os.path.join(self._root, folder)), "")
        real = self._real_folders[folder] + name
        if name in ("", ".", "..") or os.path.isabs(path) or "\\" in name or os.path.islink(real):
            real = os.path.realpath(os.path.join(self._root, path))
        if not (real + os.sep).startswith(self._real_homes) or _GIT_FOLDER in real + os.sep:
            raise UnreadableError("it lies outside the repository", Source(path))
        return real
