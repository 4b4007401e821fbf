"""What a remembered result depends on besides its inputs."""

import os
import sys
from collections.abc import Iterable
from functools import cache
from hashlib import sha256

import connguard

PACKAGES = ("cache", "config", "formats", "model", "render")  # all `remembered` work is in these, or is a library's


def stamp() -> bytes:
    """It goes by content, so it changes with an edit to an editable install, and not with a new install of the same."""
    return sha256(ascii((connguard.__version__, sys.version, _libraries(), _digest(PACKAGES))).encode()).digest()


@cache
def stamp_of_all() -> bytes:
    """With the catalog. It takes longer, so only work outside PACKAGES goes by it."""
    return _digest(("",))


def _digest(packages: Iterable[str]) -> bytes:
    digest = sha256()
    for package in packages:
        for folder, folders, names in os.walk(os.path.join(connguard.__path__[0], package)):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for name in sorted(names):
                with open(f"{folder}{os.sep}{name}", "rb", buffering=0) as file:
                    digest.update(file.read())
    return digest.digest()


def _libraries() -> list[str]:
    """The names of these folders hold the versions."""
    folders = (folder for folder in sys.path if folder.endswith("-packages") and os.path.isdir(folder))
    return sorted(name for folder in folders for name in os.listdir(folder) if name.endswith(".dist-info"))
