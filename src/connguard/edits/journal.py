"""Replacing several files as one step, which the next run settles if this one is killed.

The journal's first line names the files. A draft is then written beside each, and the second line says that all the
drafts are whole. Only renames follow, and they need no room on the disk.
"""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from connguard.files.tree import Tree
from connguard.model.errors import UnreadableError

JOURNAL = ".connguard-journal"


def replace_all(root: Path, files: Mapping[Path, bytes]) -> None:
    """If it raises, the renames that were done stay done, and nothing else is left behind."""
    targets = {path.resolve(): content for path, content in files.items()}  # a link stays a link
    journal = (root / JOURNAL).open("x", encoding="ascii")
    try:
        with journal:
            print(json.dumps([os.path.relpath(target, root) for target in targets]), file=journal, flush=True)
            for target, content in targets.items():
                _write_draft(target, content)
            print(json.dumps([[_stamp(target), _stamp(_draft(target))] for target in targets]), file=journal)
        for target in targets:
            os.replace(_draft(target), target)
    finally:
        _clear(root, list(targets))


def settle(tree: Tree) -> str | None:
    """Finishes or drops the edit of a run that was killed, and says which. None if there was none."""
    if not os.path.lexists(tree.root / JOURNAL):
        return None
    targets: list[Path] = []
    outcome = "had changed nothing yet"
    try:
        with suppress(UnreadableError, ValueError, TypeError):  # it was cut short, or is not ours
            names, _, stamps = tree.read(JOURNAL).partition("\n")
            targets = [tree.root / name for name in json.loads(names)]
            outcome = _finish(targets, json.loads(stamps))
        _clear(tree.root, targets)
    except OSError as error:
        outcome = f"could not be finished ({error.strerror}). See `git diff`"
    return f"An edit that was cut short {outcome}."


def _finish(targets: Sequence[Path], stamps: Sequence[tuple[str, str]]) -> str:
    waiting = [(target, old, new) for target, (old, new) in zip(targets, stamps, strict=True) if _stamp(target) != new]
    if any((_stamp(target), _stamp(_draft(target))) != (old, new) for target, old, new in waiting):
        return "was dropped, because its files have changed since. See `git diff`"
    for target, _, _ in waiting:
        os.replace(_draft(target), target)
    return "has now been finished"


def _write_draft(target: Path, content: bytes) -> None:
    with _draft(target).open("xb") as file:
        with suppress(FileNotFoundError):
            shutil.copymode(target, _draft(target))
        file.write(content)


def _draft(target: Path) -> Path:
    """No reader takes this name for a deployment file."""
    return target.with_name(f".connguard-{crc32(os.fsencode(target.name)):08x}.draft")


def _stamp(path: Path) -> str:
    """A rename keeps it, and an edit or a clone does not: a journal that is committed can replace nothing."""
    try:
        status = path.lstat()
    except FileNotFoundError:
        return ""
    return f"{status.st_ino} {status.st_mtime_ns} {status.st_size}"


def _clear(root: Path, targets: Sequence[Path]) -> None:
    for path in (*(_draft(target) for target in targets if target.name), root / JOURNAL):
        if os.path.lexists(path):
            path.unlink(missing_ok=True)
