"""Slips in a workload's manifest that may hide a client."""

from collections.abc import Iterator
from functools import cache
from itertools import product

from connguard.adapters.manifest import Manifest
from connguard.catalog import table
from connguard.formats.shapes import checked
from connguard.model.errors import UnreadableError
from connguard.model.findings import Finding, unreadable_by


def slips_in(manifest: Manifest) -> Iterator[Finding]:
    try:
        checked(manifest.body, *_paths())
    except UnreadableError as error:
        yield unreadable_by(error, manifest.source.file if manifest.source else manifest.id)


@cache
def _paths() -> list[str]:
    shapes = table("kubernetes")["shapes"]
    return [".".join(steps) for steps in product(shapes["pods"], shapes["containers"], shapes["settings"])]
