"""Chart templates that take a count from the cluster with `lookup`, which finds nothing in a scan."""

import re

from connguard.files.tree import Tree
from connguard.model.facts import Workload

_LOOKUP = r'\blookup\s++"[^"]*+"\s++"(\w++)"'
_LIVE_COUNT = r'\.(?:spec|status)\.replicas\b|"(?:spec|status)"\s++"replicas"'


def keeps_live_count(tree: Tree, workload: Workload) -> bool:
    """The lookup may stand in its template, or in a helper beside it."""
    if workload.source is None or "templates/" not in (file := workload.source.file):
        return False
    helpers = (path for path in tree.below(file.partition("templates/")[0] + "templates") if path.endswith(".tpl"))
    return any(workload.kind in tree.parsed_or(path, _kinds, []) for path in (file, *helpers))


def _kinds(text: str, path: str) -> list[str]:
    return re.findall(_LOOKUP, text) if "lookup" in text and re.search(_LIVE_COUNT, text) else []
