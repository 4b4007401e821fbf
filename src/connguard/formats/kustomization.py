"""A kustomization file, and the paths that it names."""

import re
from collections.abc import Iterator

from connguard.files.tree import Tree, join
from connguard.formats import yaml
from connguard.model.errors import UnreadableError
from connguard.model.source import Source
from connguard.model.values import List, Map, Value

FILE_NAMES = frozenset({"kustomization.yaml", "kustomization.yml", "Kustomization"})
# Keys are in lower case here, because Kustomize accepts them in any.
INCLUDES = frozenset({"resources", "bases", "components"})
PLUGINS = frozenset({"generators", "transformers", "validators"})
PATH_KEYS = frozenset({"path", "paths", "files", "envs", "env", "targetfilepath", "crds", "configurations"})
PATCH_LISTS = frozenset({"patchesstrategicmerge", "patches"})
WITHOUT_PATHS = frozenset(
    {
        *("commonlabels", "commonannotations", "labels", "annotations", "metadata", "helmcharts"),
        *("fields", "fieldspec", "fieldspecs", "options"),
    }
)


def file_in(tree: Tree, folder: str) -> str | None:
    """Flux's object of the same name is no kustomization file."""
    for name in sorted(FILE_NAMES.intersection(tree.names_in(folder))):
        try:
            if "fluxcd.io" in tree.parsed(join(folder, name), yaml.document).child("apiVersion").spelling():
                continue
        except UnreadableError:
            pass
        return join(folder, name)
    return None


def read(tree: Tree, folder: str) -> Value:
    file = file_in(tree, folder)
    if file is None:
        raise UnreadableError(f"{folder} holds no kustomization.yaml", Source(folder))
    return tree.parsed(file, yaml.document)


def references(value: Value, key: str = "") -> Iterator[str]:
    """Every file, folder or URL that Kustomize would load, Helm charts aside."""
    if isinstance(value, Map):
        for name, item in value.items.items():
            if name.casefold() not in WITHOUT_PATHS:
                yield from references(item, name.casefold())
    elif isinstance(value, List):
        for item in value.items:
            yield from references(item, key)
    elif (text := value.text()) and key in INCLUDES | PATH_KEYS | (set() if is_inline(text) else PLUGINS | PATCH_LISTS):
        yield text.partition("=")[2] or text if key == "files" else text


def is_inline(text: str) -> bool:
    """Kustomize tries as a path or URL what it cannot parse, so text that could lead out of its folder is not."""
    may_lead_out = "/../" in text or re.match(r"/|[\w+.-]+:/", text)
    return ("\n" in text or text.lstrip().startswith("{")) and not may_lead_out


def local_chart(tree: Tree, folder: str, document: Value, chart: Value) -> str | None:
    """Where a helmCharts entry finds its chart, or else that chart's source."""
    from connguard.formats.published_charts import source_of

    home = document.get("helmGlobals", "chartHome").text() or "charts"
    name, version, repository = (chart.child(key).spelling() for key in ("name", "version", "repo"))
    written = [f"{home}/{name}-{version}/{name}", *(() if version and repository else [f"{home}/{name}"])]
    paths = (tree.resolve(folder, path) for path in written)
    found = next((path for path in paths if path and tree.is_file(join(path, "Chart.yaml"))), None)
    return found or source_of(tree, name, repository)


def values_files(chart: Value) -> list[str]:
    listed = [chart.child("valuesFile"), *chart.child("additionalValuesFiles").elements()]
    return [text for item in listed if (text := item.text())]
