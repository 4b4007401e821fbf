"""The images that OpenShift's BuildConfigs make from a folder of the repository."""

from collections.abc import Iterator
from contextlib import suppress

from connguard.catalog.paths import is_own_file
from connguard.clients.source_folder.builds import Build, built_by
from connguard.files.seen import contains, matches
from connguard.files.tree import Tree
from connguard.formats import yaml
from connguard.formats.openshift import objects_of
from connguard.model.errors import UnreadableError
from connguard.model.values import Value

_LIKELY_FILE = r"(?i)(openshift|ocp|okd|build|\bbc\b).*\.(ya?ml|json)\Z"


def build_configs(tree: Tree) -> Iterator[tuple[str, Build]]:
    likely = list(filter(is_own_file, tree.where(None, matches, _LIKELY_FILE)))
    for path in tree.search(likely, contains, "BuildConfig"):
        for spec in tree.parsed_or(path, _specs, []):
            strategy, top = spec.get("strategy", "dockerStrategy"), tree.repository_of(path)
            context = tree.resolve(top, spec.get("source", "contextDir").spelling().strip("/") or ".")
            named = strategy.get("dockerfilePath").spelling()
            dockerfile = tree.resolve(context or top, named) if named else None
            image = spec.get("output", "to", "name").spelling()
            if dockerfile and context and tree.is_file(dockerfile) and (context != top or named != "Dockerfile"):
                yield image, built_by(tree, dockerfile, context)
            elif context and context != top and tree.is_folder(context):  # the root may be another repository's
                yield image, Build(context)


def _specs(text: str, path: str) -> list[Value]:
    found: list[Value] = []
    with suppress(UnreadableError):
        for document in yaml.documents(text, path):
            if isinstance(document, Value):
                objects = (document, *document.get("items").elements(), *(one for _, one in objects_of(document)))
                found += [one.get("spec") for one in objects if one.get("kind").text() == "BuildConfig"]
    return found
