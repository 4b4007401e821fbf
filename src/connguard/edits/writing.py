"""Writing files so that a failure leaves them as they were."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from connguard.edits.journal import replace_all
from connguard.files.tree import Tree
from connguard.model.errors import UsageError


@contextmanager
def on_trial(root: Path, files: Mapping[Path, bytes]) -> Iterator[None]:
    """Writes the files, and puts them all back if that fails or the block raises."""
    originals = {path: path.read_bytes() for path in files}
    try:
        with _explained("The edit could not be written ({}). Nothing was changed."):
            replace_all(root, files)
        yield
    except BaseException:
        with _explained("The edit could not be undone ({}). See `git diff`."):
            if changed := {path: content for path, content in originals.items() if path.read_bytes() != content}:
                replace_all(root, changed)
        raise


def editable_text(tree: Tree, file: str) -> str:
    """With its byte order mark and line ends."""
    try:
        return tree.read_bytes(file).decode()
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not saved as UTF-8, so it was left alone.") from None


def overwrite(root: Path, file: str, text: str) -> None:
    with _explained(f"{file} could not be written ({{}}). Nothing was changed."):
        replace_all(root, {root / file: text.encode()})


def create(root: Path, file: str, text: str) -> bool:
    """False if something of that name is there already."""
    path = root / file
    if path.parent.resolve() != path.parent:
        raise UsageError(f"{path} lies behind a link, which may lead out of the repository. Write it by hand.")
    if os.path.lexists(path):
        return False
    with _explained(f"{file} could not be written ({{}})."):
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_all(root, {path: text.encode()})
    return True


@contextmanager
def _explained(message: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(message.format(": ".join(map(str, filter(None, (error.filename, error.strerror)))))) from None
