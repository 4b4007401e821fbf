"""Cheap questions about Terraform files, for discovery. Broken files are reported when their root is opened."""

import re
from collections.abc import Mapping

from connguard.files.tree import Tree
from connguard.model.errors import UnreadableError
from connguard.model.patterns import regex
from connguard.model.values import Value
from connguard.terraform.package import Package, is_terraform_file, terraform_files
from connguard.terraform.sources import is_local, own_folder

__all__ = [
    "declared_variables",
    "has_backend_or_provider",
    "is_terraform_file",
    "local_module_calls",
    "variables_set_by",
]

_SOURCE = regex(r'(?<![\w-])source\s*=\s*"([^"\n]*)"')
_BACKEND = regex(r'(?:^|\{)[ \t]*(?:backend[ \t]+"?\w+"?|cloud)[ \t]*\{', re.MULTILINE)


def _package(tree: Tree, folder: str) -> Package:
    files = terraform_files(tree, folder)
    return tree.derived((_package, folder, *files), lambda view: Package(view, folder, files, lambda path, error: None))


def local_module_calls(tree: Tree, folder: str) -> set[str]:
    """The folders, as paths in the tree, that a folder's module blocks name."""
    package = _package(tree, folder)
    written = {source for path in package.errors for source in _SOURCE.findall(_text(tree, path))}
    for name, sections in package.names("module").items():
        if block := package.block("module", name):
            node = block.attributes.get("source")
            written.update([str(node[2])] if node and node[0] == "literal" else [])
        else:
            written.update(source for section in sections for source in _SOURCE.findall(section.text))
    found = (tree.resolve(folder, each) if is_local(each) else own_folder(tree, folder, each) for each in written)
    return set(filter(None, found))


def _text(tree: Tree, path: str) -> str:
    try:
        return tree.read(path)
    except UnreadableError:
        return ""


def declared_variables(tree: Tree, folder: str) -> set[str]:
    return set(_package(tree, folder).names("variable"))


def variables_set_by(tree: Tree, var_file: str) -> Mapping[str, Value]:
    """For a broken file, the names that it seems to set, with unknown values."""
    from connguard.terraform.var_files import read_var_file, salvage

    try:
        return read_var_file(tree, var_file)
    except UnreadableError:
        return salvage(tree, var_file) or {}


def has_backend_or_provider(tree: Tree, folder: str) -> bool:
    package = _package(tree, folder)
    if package.names("provider"):
        return True
    sections = package.names("terraform").get("", ())
    if all(section.text for section in sections):
        return any(_BACKEND.search(section.text) for section in sections)
    return any(block.nested(word) for word in ("backend", "cloud") for block in package.settings(word))
