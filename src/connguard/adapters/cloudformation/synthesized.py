"""A template that `cdk synth` wrote: its resources go by construct path, and its assets lead to their folders."""

from collections import Counter
from collections.abc import Iterator, Mapping

from connguard.adapters.cloudformation.stack import Stack
from connguard.files.tree import Tree
from connguard.formats import yaml
from connguard.model.address import RESOURCE, Address
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Partial, Scalar, Value, concatenate
from connguard.terraform.interface import Resource

_SUFFIX = ".template.json"
_HASH = regex(r"[0-9a-f]{64}")
_OWN_RESOURCE = regex(r"/(?:Resource|Default|Service)\Z")  # the child that a construct wraps


class Synthesized(Stack):
    def __init__(self, stack: Stack, tree: Tree) -> None:
        super().__init__(stack.document, stack.path, stack.parameters, stack.prefix, _construct_paths(stack.document))
        manifest = stack.path.removesuffix(_SUFFIX) + ".assets.json"
        self.assets = dict(_assets(tree.parsed_or(manifest, yaml.document, ABSENT), manifest))

    def resolve(self, value: Value) -> Value:
        resolved = super().resolve(value)
        if self.assets and isinstance(resolved, Scalar | Partial):
            for digest in _HASH.findall(resolved.spelling()):
                if digest in self.assets:
                    return resolved.with_refs((Address(RESOURCE, self.assets[digest].id),))
        return resolved


def as_synthesized(stack: Stack, tree: Tree) -> Stack:
    return Synthesized(stack, tree) if stack.path.endswith(_SUFFIX) else stack


def _construct_paths(document: Value) -> Mapping[str, str]:
    """Below their stack."""
    paths = {
        name: path.partition("/")[2]
        for name, resource in document.child("Resources").entries().items()
        if "/" in (path := resource.get("Metadata", "aws:cdk:path").spelling())
    }
    short = {name: _OWN_RESOURCE.sub("", path) for name, path in paths.items()}
    uses = Counter(short.values())
    return {name: path if uses[path] == 1 else paths[name] for name, path in short.items()}


def _assets(manifest: Value, path: str) -> Iterator[tuple[str, Resource]]:
    for kind in ("dockerImages", "files"):
        for key, asset in manifest.child(kind).entries().items():
            source = asset.child("source")
            folder, file = source.child("directory").otherwise(source.child("path")), source.child("dockerFile")
            dockerfile = concatenate([folder, "/", file]) if file.present else ABSENT
            body = Map({"build": Map({"context": folder, "dockerfile": dockerfile})})
            for digest in _HASH.findall(key):
                yield digest, Resource(f"{path}:{digest}", digest, "docker_image", digest, body, Source(path))
