"""The variables that git hands to a hook, which would send every git command to that one repository and index."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import click

from connguard.files import git, revisions
from connguard.files.tree import Tree
from connguard.model.errors import UsageError

_INDEX = "GIT_INDEX_FILE"
_LOCATIONS = (_INDEX, "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_PREFIX")


def set_aside(context: click.Context) -> None:
    context.meta[_INDEX] = os.environ.get(_INDEX)
    context.with_resource(_environment(dict.fromkeys(_LOCATIONS)))


def staged_entries(tree: Tree) -> revisions.Entries:
    """What is about to be committed. `git commit -a` and `git commit FILE` keep that in an index of their own."""
    if not (tree.root / ".git").exists():
        raise UsageError(f"{tree.root} is not in a git repository, so nothing is staged. Leave out --staged.")
    here = Path.cwd().resolve()
    hooked = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), None)
    with _environment({_INDEX: click.get_current_context().meta[_INDEX] if hooked == tree.root else None}):
        return revisions.index_entries(tree.root)


def staged_paths(repository: Path) -> list[str]:
    """Of the repository that the hook runs in."""
    with _environment({_INDEX: click.get_current_context().meta[_INDEX]}):
        return git.names(git.run(repository, "diff-index", "--cached", "--name-only", "--no-renames", "-z", "HEAD"))


@contextmanager
def _environment(variables: Mapping[str, str | None]) -> Iterator[None]:
    earlier = {name: os.environ.get(name) for name in variables}
    _assign(variables)
    try:
        yield
    finally:
        _assign(earlier)


def _assign(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
