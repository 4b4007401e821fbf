"""A chart that is deployed from a registry and has its source in the repository, where a pull request changes it."""

from collections import defaultdict
from collections.abc import Mapping
from posixpath import basename

from connguard import catalog
from connguard.files.seen import ends_with
from connguard.files.tree import Tree, folder_of, join
from connguard.formats import yaml
from connguard.model.values import ABSENT, Value


def source_of(tree: Tree, name: str, repository: str) -> str | None:
    """The folder of the only chart of that name."""
    folders = tree.derived(_by_name, _by_name).get(name, []) if name else []
    is_ours = len(folders) == 1 and not any(mark in repository for mark in catalog.table("charts")["publishers"])
    return folders[0] if is_ours else None


def source_of_dependency(tree: Tree, chart: str, dependency: Value) -> str | None:
    repository = dependency.child("repository").spelling()
    if repository.startswith("file:"):
        return tree.resolve(chart, repository.removeprefix("file://"))
    return source_of(tree, dependency.child("name").spelling(), repository) if repository else None


def dependencies_of(tree: Tree, chart: str) -> list[Value]:
    files = (join(chart, name) for name in ("Chart.yaml", "requirements.yaml") if tree.is_file(join(chart, name)))
    return [each for file in files for each in _read(tree, file).child("dependencies").elements()]


def _by_name(tree: Tree) -> Mapping[str, list[str]]:
    """Without subcharts, and without wrappers, which often take the name of what they wrap."""
    charts = {folder_of(path) for path in tree.where(None, ends_with, "Chart.yaml") if basename(path) == "Chart.yaml"}
    found = defaultdict(list)
    for folder in (folder for folder in charts if folder == "." or folder_of(folder_of(folder)) not in charts):
        name = _read(tree, join(folder, "Chart.yaml")).child("name").spelling()
        if all(dependency.child("name").text() != name for dependency in dependencies_of(tree, folder)):
            found[name].append(folder)
    return found


def _read(tree: Tree, file: str) -> Value:
    return tree.parsed_or(file, yaml.document, ABSENT)  # rendering it reports the cause
