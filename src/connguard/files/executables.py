"""Finding a program without ever taking one from the scanned repository."""

import os
import shutil
import sys


def locate(program: str) -> str | None:
    """Only in PATH's absolute entries. Left to itself, Windows looks in the working directory first."""
    suffixes = (".exe", ".cmd", ".bat") if sys.platform == "win32" else ("",)
    folders = filter(os.path.isabs, os.get_exec_path())
    candidates = (os.path.join(folder, program + suffix) for folder in folders for suffix in suffixes)
    return next(filter(shutil.which, candidates), None)
