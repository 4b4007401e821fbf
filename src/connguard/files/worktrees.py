"""Other checkouts of a repository that lie inside it, and would count everything twice."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from connguard.files import git


def worktrees_in(home: Path) -> Iterator[str]:
    """Git records each by its absolute path, of which only the end holds once the checkout is moved or mounted."""
    common = home / ".git"
    if not common.is_dir():
        common = home / os.fsdecode(git.run(home, "rev-parse", "--git-common-dir")).strip()
    for record in common.glob("worktrees/*/gitdir"):
        parts = _path_in(record).parent.parts
        for start in range(1, len(parts)):
            if _path_in(home.joinpath(*parts[start:], ".git")).parts[-2:] == record.parent.parts[-2:]:
                yield "/".join(parts[start:])


def _path_in(file: Path) -> Path:
    with suppress(OSError):
        if file.is_file():
            return Path(os.fsdecode(file.read_bytes()).strip())
    return Path()
