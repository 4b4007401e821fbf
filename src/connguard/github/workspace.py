"""Where the job's checkout is, since actions/checkout may be given a `path`."""

from collections.abc import Sequence
from pathlib import Path

from connguard.files import git
from connguard.model.errors import UsageError

_DEEPEST = 4


def paths_to_scan(workspace: Path, paths: Sequence[str], repository: str) -> Sequence[str]:
    """By default the checkout of the workflow's own repository. Named paths start at the workspace."""
    if any((folder / ".git").exists() for folder in (workspace, *workspace.parents)):
        return paths
    found = _checkouts(workspace)
    own = [name for name in found if any(_is_of(url, repository) for url in git.remotes(workspace / name))] or found
    if not own or (paths and all(Path(path) != Path() and (workspace / path).exists() for path in paths)):
        return paths
    if len(own) == 1 and all(Path(path) == Path() for path in paths):
        return own
    raise UsageError(
        f"actions/checkout was given a `path`, so each of `paths` has to exist and start with {' or '.join(own)}."
    )


def _checkouts(workspace: Path) -> list[str]:
    for depth in range(1, _DEEPEST + 1):
        if found := sorted(workspace.glob(f"{'*/' * depth}.git")):
            return [path.parent.relative_to(workspace).as_posix() for path in found]
    return []


def _is_of(url: str, repository: str) -> bool:
    return url.lower().removesuffix(".git").replace(":", "/").endswith(f"/{repository.lower()}")
