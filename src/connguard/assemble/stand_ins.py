"""The `workloads` entry that stands for a file with no reader points at that file's numbers, where they are plain."""

from dataclasses import replace

from connguard.catalog.sizes import Sort
from connguard.clients.settings.likely_numbers import pointer_to
from connguard.config import Config
from connguard.formats.sizes import sizes_in
from connguard.model.findings import Finding

_SORTS = {"instances": (Sort.MAXIMUM, Sort.INSTANCES), "pool": (Sort.POOL,)}


def with_pointers(finding: Finding, config: Config) -> Finding:
    if not finding.closed_by or not config.tree.is_file(finding.subject):
        return finding
    everything = config.tree.parsed_or(finding.subject, sizes_in, None)
    settings = dict(finding.closed_by.settings)
    for key, sorts in _SORTS.items():
        by_sort = ([size for size in everything.found if size.sort is sort] for sort in sorts if everything)
        if len(sizes := next(filter(None, by_sort), [])) == 1:
            settings[key] = pointer_to(sizes[0], config) or settings[key]
    return replace(finding, closed_by=finding.closed_by._replace(settings=tuple(settings.items())))
