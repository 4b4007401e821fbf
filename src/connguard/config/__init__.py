"""connguard.yaml: found, checked against schema.json, and handed on as located values."""

import os
import posixpath
from collections.abc import Sequence
from functools import reduce
from pathlib import Path

from connguard.cache import remembered
from connguard.files.tree import Tree, folder_of, join, upward
from connguard.formats import yaml
from connguard.model.errors import UnreadableError, UsageError
from connguard.model.records import record
from connguard.model.source import Origin
from connguard.model.values import ABSENT, Value, merged

FILE_NAMES = ("connguard.yaml", "connguard.yml")


@record
class Config:
    tree: Tree
    file: str | None = None
    top: Value = ABSENT

    @property
    def folder(self) -> str:
        return folder_of(self.file or ".")

    def layers(self, *names: str) -> list[Value]:
        """The top level, then an environment's own settings. One that was split goes by two names."""
        entries = (self.top.get("environments", name) for name in dict.fromkeys(names))
        return [self.top, *(entry for entry in entries if entry.present)]

    def settings(self, *names: str) -> Value:
        return reduce(merged, self.layers(*names))

    def path(self, written: Value) -> str:
        """A path or glob written in the config, as a path in the tree."""
        absolute = posixpath.join(self.tree.root.as_posix(), self.folder, written.spelling())
        path = self.tree.resolve(".", Path(os.path.relpath(absolute, self.tree.root)).as_posix())
        if path is None:
            cause = f"{written.spelling()} lies outside the repository. Name it on the command line as well."
            raise UsageError(cause, written.source)
        return path


def listed(value: Value) -> Sequence[Value]:
    """A setting that takes one string or a list of them."""
    return (value,) if value.text() is not None else value.elements()


def texts(value: Value) -> list[str]:
    return [item.spelling() for item in listed(value)]


def load(tree: Tree, paths: Sequence[str], named: str | None = None) -> Config:
    file = named or _find(tree, paths[0] if paths else ".")
    if file is None:
        return Config(tree)
    try:
        return Config(tree, file, tree.parsed(file, parse))
    except UnreadableError as error:
        raise UsageError(f"the config could not be read: {error.cause}. Repair it.", error.source) from None


def parse(text: str, file: str) -> Value:
    def check() -> None:
        from connguard.config.validation import validate

        validate(top)

    top = yaml.document(text, file, Origin.DECLARED, strict=True)
    if top.present:
        remembered(("valid config", text), check)
    return top


def _find(tree: Tree, path: str) -> str | None:
    for folder in upward(tree, path):
        present = *tree.names_in(folder), *tree.on_disk(folder)  # a .gitignore of `*.yaml` takes in the config too
        if names := [name for name in present if name.lower() in FILE_NAMES]:
            return join(folder, min(names, key=str.swapcase))  # the usual spelling first
    return None
