"""What a remembered result depends on besides its inputs."""

import os
import sys
from collections.abc import Iterator
from hashlib import sha256

import connguard


def stamp() -> bytes:
    """It goes by content, so it changes with an edit to an editable install, and not with a new install of the same."""
    digest = sha256(ascii((connguard.__version__, sys.version, _libraries())).encode())
    for path in sorted(_files_in(connguard.__path__[0])):
        with open(path, "rb", buffering=0) as file:
            digest.update(file.read())
    return digest.digest()


def _files_in(folder: str) -> Iterator[str]:
    for entry in os.scandir(folder):
        if entry.name != "__pycache__":
            yield from _files_in(entry.path) if entry.is_dir() else (entry.path,)


def _libraries() -> list[str]:
    """The names of these folders hold the versions."""
    folders = (folder for folder in sys.path if folder.endswith("-packages") and os.path.isdir(folder))
    return sorted(name for folder in folders for name in os.listdir(folder) if name.endswith(".dist-info"))
