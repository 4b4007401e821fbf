"""A CDK app and its synthesized output are one deployment. The output counts if it is named or the app is not read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from connguard import config
from connguard.catalog.paths import is_synthesized
from connguard.config import Config, listed
from connguard.files.listing import with_ignored
from connguard.files.tree import Tree, folder_of, is_within
from connguard.formats import yaml
from connguard.model.errors import UsageError
from connguard.model.request import Request
from connguard.model.values import ABSENT
from connguard.units.found import Found


def output_of(tree: Tree, app: str) -> str:
    """`app` is a cdk.json."""
    written = tree.parsed_or(app, yaml.document, ABSENT).child("output").text()
    return tree.resolve(folder_of(app), written or "cdk.out") or app


def configured_paths(settings: Config) -> Iterator[str]:
    for entry in settings.top.child("environments").entries().values():
        yield from map(settings.path, listed(entry.child("paths")))


def with_named_output(tree: Tree, request: Request) -> Tree:
    """Git ignores the output, so the tree lacks it unless `paths` names it."""
    with suppress(UsageError):  # the scan reports it
        paths = configured_paths(config.load(tree, request.paths, request.config))
        return with_ignored(tree, [folder for path in paths if (folder := _output_folder(tree, path))])
    return tree


def _output_folder(tree: Tree, path: str) -> str:
    folder = folder_of(path) if is_synthesized(path) or "*" in path else path
    return folder if not tree.is_folder(folder) and any(map(is_synthesized, _everything_in(tree, folder))) else ""


def _everything_in(tree: Tree, folder: str) -> Iterator[str]:
    for name in tree.on_disk(folder):
        yield f"{folder}/{name}"
        yield from _everything_in(tree, f"{folder}/{name}") if name.startswith("assembly-") else ()


def without_output_of_programs(tree: Tree, units: Sequence[Found]) -> list[Found]:
    outputs = {output_of(tree, unit.plan.path) for unit in units if unit.plan.path.endswith("cdk.json")}
    return [unit for unit in units if not any(is_within(unit.plan.path, output) for output in outputs)]


def is_cdk_output(tree: Tree, path: str) -> bool:
    """A template or a copied asset, which the next `cdk synth` overwrites."""
    is_asset = re.search(r"(?:^|/)asset\.[0-9a-f]{64}/", path)
    marks = {"cdk.out", path.rpartition("/")[2].replace(".template.", ".assets.")}  # the first holds a version
    is_marked = "cdk.out" in path.split("/") or not marks.isdisjoint(tree.on_disk(folder_of(path)))
    return bool(is_asset) or (is_synthesized(path) and is_marked)
