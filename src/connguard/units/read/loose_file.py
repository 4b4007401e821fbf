"""One loose file: manifests, a Terraform plan or state, or another tool's template or script."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from connguard import catalog
from connguard.adapters.loose import holds_loose, may_be_loose, read_loose
from connguard.files.tree import Tree, folder_of, join, why_withheld
from connguard.formats import yaml
from connguard.model.errors import UnreadableError
from connguard.model.facts import Fact
from connguard.model.findings import unreadable
from connguard.model.values import ABSENT, Value, plain
from connguard.units import kinds
from connguard.units.file_names import is_named_like, is_yaml, listed, may_be_manifest
from connguard.units.path_words import words


class _Content(NamedTuple):
    is_terraform_output: bool
    documents: list[Value | yaml.Broken]
    is_loose: bool


def read_file(tree: Tree, path: str, env: Value, substitutions: Value) -> Iterator[Fact | Value]:
    """Facts, and the Kubernetes documents that are still to be adapted."""
    try:
        content = tree.parsed(path, _content)
    except UnreadableError as error:
        if _may_have_mattered(tree, path):
            yield unreadable(path, error.cause, error.source)
        return
    if content.is_terraform_output:
        from connguard.units.read.terraform import read_output

        yield from read_output(tree, path)
    if content.documents and (env.present or substitutions.present):
        yield from _sound(_documents(tree.read(path), path, env, substitutions), path)
    else:
        yield from _sound(content.documents, path)
    if content.is_loose:
        yield from read_loose(tree, path, env.entries())


def _content(text: str, path: str) -> _Content:
    if kinds.is_terraform_output(text):
        return _Content(True, [], False)
    is_manifest = kinds.mentions_kind(text) and (may_be_manifest(path) or not may_be_loose(path))
    return _Content(False, _documents(text, path) if is_manifest else [], may_be_loose(path) and holds_loose(text))


def _documents(text: str, path: str, env: Value = ABSENT, substitutions: Value = ABSENT) -> list[Value | yaml.Broken]:
    from connguard.formats import branches, placeholders

    return branches.documents(
        kinds.without_definitions(text), lambda chosen: placeholders.documents(chosen, path, env, substitutions)
    )


def _sound(documents: list[Value | yaml.Broken], path: str) -> Iterator[Fact | Value]:
    """The documents that could be parsed, and one gap if any other matters."""
    if lost := [found for found in documents if isinstance(found, yaml.Broken) and kinds.is_of_kind(found.text)]:
        yield unreadable(path, lost[0].error.cause, lost[0].error.source)
    for document in documents:
        # A chart's values may have a `kind` too.
        if isinstance(document, Value) and (document.child("apiVersion").present or document.child("metadata").present):
            kind = document.child("kind")
            is_open = kind.present and kind.text() is None and "containers" in repr(plain(document.child("spec")))
            if kind.spelling().startswith("ENC[") and document.child("spec").present:  # a Secret has none
                yield unreadable(path, "SOPS has encrypted all of it, even its kind", kind.source)
            else:
                yield unreadable(path, "a workload's kind is a placeholder", kind.source) if is_open else document


def _may_have_mattered(tree: Tree, path: str) -> bool:
    try:
        text = tree.read_bytes(path).decode("utf-8", "replace")
    except UnreadableError:
        name = path.rpartition("/")[2].lower()
        is_data = name.endswith(".json") and not any(word in name for word in ("plan", "state", "template", "deploy"))
        is_other_template = name.endswith(listed("templates")) and not _has_a_manifests_word(
            path, "yaml", "yml", "json"
        )
        return may_be_manifest(path) and not (is_data or is_other_template)
    if "LFS" in why_withheld(text) and is_yaml(path) and not is_named_like("secrets", path):
        return not re.search(catalog.table("no_reader")["data"], path) or _is_named_like_a_manifest(tree, path)
    if why_withheld(text):
        return _is_named_like_a_manifest(tree, path)
    text = text.replace("\0", "")
    return kinds.mentions_kind(text) or kinds.is_terraform_output(text.lstrip("\ufffd")) or holds_loose(text)


def _is_named_like_a_manifest(tree: Tree, path: str) -> bool:
    """YAML with such a name, or beside a manifest. Secrets are often encrypted, and deploy nothing."""
    folder, name = folder_of(path), path.rpartition("/")[2]
    if not {"yaml", "yml"}.intersection(words(name)) or is_named_like("secrets", path):
        return False
    beside = (join(folder, other) for other in tree.names_in(folder) if is_yaml(other))
    return _has_a_manifests_word(path) or any(
        tree.parsed_or(other, _content, _Content(False, [], False)).documents for other in beside
    )


def _has_a_manifests_word(path: str, *others: str) -> bool:
    """In its own name or its folder's."""
    return any(word in (*listed("manifest_words"), *others) for part in path.split("/")[-2:] for word in words(part))
