"""Terragrunt's own functions. Those that run a command or ask a cloud are left out, and so give unknowns."""

import posixpath
from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol

from connguard.files.tree import folder_of, join
from connguard.model.errors import UnreadableError
from connguard.model.values import Map, Unknown, Value
from connguard.terraform.context import Context
from connguard.terraform.conversion import as_text
from connguard.terraform.functions import BUILT_IN
from connguard.terraform.functions.call import Call, NotKnownError, known
from connguard.terraform.functions.files import exists
from connguard.terraform.unknowns import EvaluationError
from connguard.terraform.var_files import read_var_file

UNIT_FILES = ("terragrunt.hcl", "terragrunt.hcl.json")


class File(Protocol):
    context: Context
    env: Mapping[str, Value]
    folder: str

    def parent_folder(self, name: str | None) -> str: ...

    def read(self, path: str) -> Value: ...


def _get_env(file: File, call: Call, name: Value, default: Value | None = None) -> Value:
    """The default is what a laptop gets, and need not be what production gets."""
    known(name)
    return file.env.get(as_text(name)) or Unknown(f'get_env("{as_text(name)}")', "is not configured", call.source)


def _find_in_parent_folders(file: File, call: Call, *arguments: Value) -> Value:
    known(*arguments[:1])
    names = [as_text(arguments[0])] if arguments else UNIT_FILES
    context, folder = file.context, file.folder
    while folder != context.tree.repository_of(file.folder):
        folder = folder_of(folder)
        for name in names:
            if (path := context.resolve(name, folder)) and exists(context, path):
                return call.made(context.absolute(path))
    if len(arguments) < 2:
        raise EvaluationError("names a file that is in no parent folder")
    return arguments[1]


def _path_of(file: File, written: Value) -> str:
    known(written)
    if (path := file.context.resolve(as_text(written), file.folder)) is None:
        raise NotKnownError
    return path


def _read_terragrunt_config(file: File, call: Call, written: Value, default: Value | None = None) -> Value:
    path = _path_of(file, written)
    if file.context.tree.is_folder(path):
        path = join(path, UNIT_FILES[0])
    if exists(file.context, path):
        return file.read(path)
    if default is None:
        raise EvaluationError("reads a file that is not there")
    return default


def _read_tfvars_file(file: File, call: Call, written: Value) -> Value:
    path = _path_of(file, written)
    try:
        return BUILT_IN["jsonencode"](call, Map(read_var_file(file.context.tree, path), call.source))
    except UnreadableError as error:
        file.context.report_unreadable(path, error)
        return Unknown(path, "could not be read", call.source)


def _folder(which: str, file: File, name: Value | None) -> str:
    folders = {
        "own": file.folder,
        "unit": file.context.folder,
        "parent": file.parent_folder(name.text() if name else None),
        "repository": file.context.tree.repository_of(file.folder),
    }
    return file.context.absolute(folders[which])


def _absolute(which: str, file: File, call: Call, name: Value | None = None) -> Value:
    return call.made(_folder(which, file, name))


def _relative(start: str, end: str, file: File, call: Call, name: Value | None = None) -> Value:
    return call.made(posixpath.relpath(_folder(end, file, name), _folder(start, file, name)))


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "find_in_parent_folders": _find_in_parent_folders,
    "get_env": _get_env,
    "get_original_terragrunt_dir": partial(_absolute, "unit"),
    "get_parent_terragrunt_dir": partial(_absolute, "parent"),
    "get_path_from_repo_root": partial(_relative, "repository", "own"),
    "get_path_to_repo_root": partial(_relative, "own", "repository"),
    "get_repo_root": partial(_absolute, "repository"),
    "get_terragrunt_dir": partial(_absolute, "own"),
    "path_relative_from_include": partial(_relative, "own", "parent"),
    "path_relative_to_include": partial(_relative, "parent", "own"),
    "read_terragrunt_config": _read_terragrunt_config,
    "read_tfvars_file": _read_tfvars_file,
}
