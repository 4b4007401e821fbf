"""Finding the repositories behind the scanned paths, and their files."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from connguard.files import git, globs
from connguard.files.names import UNLISTED
from connguard.files.tree import Tree, join
from connguard.files.worktrees import worktrees_in
from connguard.model.errors import UnreadableError, UsageError


def open_tree(paths: Sequence[Path], working_directory: Path) -> tuple[Tree, list[str]]:
    """The tree that holds `paths`, and each of them as a path in it. The first one's repository is the root."""
    working_directory = working_directory.resolve()
    targets = [(working_directory / path).resolve() for path in paths]
    for path, target in zip(paths, targets, strict=True):
        if not target.exists():
            raise UsageError(f"{path} does not exist. Name a folder or file that holds deployment files.")
    homes = list(dict.fromkeys(_repository_of(target, working_directory) for target in targets or [working_directory]))

    def in_tree(path: Path) -> str:
        return Path(os.path.relpath(path, homes[0])).as_posix()

    repositories = {in_tree(home): home for home in homes}
    files = dict.fromkeys(_list(homes[0]))  # in git's order, which is quick to sort
    for top, home in list(repositories.items())[1:]:
        files |= dict.fromkeys(posixpath.normpath(f"{top}/{name}") for name in _list(home))
    named = [in_tree(target) for target in targets]
    for target, name in zip(targets, named, strict=True):  # what is named is scanned, even if it is ignored
        if target.is_file():
            files[name] = None
        elif name != "." and not any(file.startswith(f"{name}/") for file in files):
            files |= dict.fromkeys(f"{name}/{file}" for file in _walk(target))
    return Tree(homes[0], files, list(repositories)), named


def with_ignored(tree: Tree, folders: Sequence[str]) -> Tree:
    """With the files of these folders too, though git ignores them."""
    files = (join(folder, name) for folder in folders for name in _walk(tree.root / folder))
    return tree.overlaid({file: partial(tree.read_bytes, file) for file in files}) if folders else tree


def _repository_of(target: Path, working_directory: Path) -> Path:
    folder = target if target.is_dir() else target.parent
    outside_git = working_directory if folder.is_relative_to(working_directory) else folder
    return next((home for home in (folder, *folder.parents) if (home / ".git").exists()), outside_git)


def _list(home: Path) -> Iterator[str]:
    if not (home / ".git").exists():
        yield from _walk(home)
        return
    copies = tuple(f"{folder}/" for folder in worktrees_in(home))
    for name in git.working_files(home):
        if copies and f"{name}/".startswith(copies):
            continue
        # Only a name without a suffix is worth a look at the disk: it may be a submodule.
        if name.rfind(".") > name.rfind("/") or not os.path.isdir(home / name) or os.path.islink(home / name):
            yield name
        else:
            yield from (f"{name}/{inner}" for inner in _list(home / name))


def _walk(home: Path) -> Iterator[str]:
    """Outside git, .gitignore files still apply."""
    rules = []
    refusals: list[OSError] = []
    for folder, folders, files in os.walk(home, onerror=refusals.append):
        prefix = "" if folder == str(home) else f"{Path(folder).relative_to(home).as_posix()}/"
        if ".gitignore" in files:
            with suppress(UnreadableError, ValueError):  # more is scanned, never less
                rules.append((prefix, globs.matcher(Tree(home, ()).read(f"{prefix}.gitignore").splitlines())))
        files += (child for child in folders if os.path.islink(os.path.join(folder, child)))  # as git lists them
        specs = [(prefix.removeprefix(top), spec) for top, spec in rules if prefix.startswith(top)]
        ignored = {
            name
            for name in (*files, *(f"{child}/" for child in folders))
            if any(spec(below + name) for below, spec in specs)
        }
        folders[:] = [child for child in folders if f"{child}/" not in ignored and child != ".git"]
        yield from (prefix + name for name in files if name not in ignored)
    yield from ((Path(each.filename).relative_to(home) / UNLISTED).as_posix() for each in refusals)
