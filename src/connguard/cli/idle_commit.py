"""Telling, without a scan, that nothing staged can change a figure."""

import re
from pathlib import Path

from connguard.catalog import table
from connguard.cli.hooks import staged_paths
from connguard.files import git
from connguard.model.errors import UsageError

_CONFIGS = (":(glob,icase)**/connguard.yaml", ":(glob,icase)**/connguard.yml")


def is_idle() -> bool:
    """Only prose, pictures, styles and tests are staged, and the config points at none of them."""
    here = Path.cwd().resolve()
    if not (repository := next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), None)):
        return False
    rows = table("paths")["never_read"]
    try:
        paths = staged_paths(repository)
        if not paths or any(not re.search(rows["files"], path) or re.search(rows["unless"], path) for path in paths):
            return False
        configs = git.names(git.run(repository, "ls-files", "-z", "--", *_CONFIGS))
        written = b"".join(git.run(repository, "cat-file", "blob", f":0:{config}") for config in configs)
    except UsageError:
        return False  # the scan says why
    return not any(path.rpartition("/")[2].encode(errors="replace") in written for path in paths)
