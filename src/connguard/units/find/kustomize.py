"""Kustomize roots, and what they include."""

from collections.abc import Iterator
from typing import NamedTuple

from connguard.files.tree import Tree, folder_of
from connguard.formats import kustomization
from connguard.model.errors import UnreadableError
from connguard.model.values import ABSENT, Value
from connguard.units.find.scope import Scope
from connguard.units.path_words import environment_in, is_borrowed
from connguard.units.plan import Plan, Tool


class Kustomizations(NamedTuple):
    plans: list[Plan]
    folders: frozenset[str]
    included: frozenset[str]  # files and folders, charts and their values among them


def find_kustomizations(scope: Scope) -> Kustomizations:
    tree, present = scope.tree, scope.folders_with(kustomization.FILE_NAMES)
    folders = [folder for folder in present if kustomization.file_in(tree, folder)]
    folders = [folder for folder in folders if not _only_lists_environments(tree, folder)]
    includers: dict[str, set[str]] = {}
    for folder in folders:
        for path in _reach(tree, folder):
            includers.setdefault(path, set()).add(folder)
    roots = [
        folder
        for folder in folders
        if _read(tree, folder).child("kind").text() != "Component" and _stands_alone(folder, includers)
    ]
    included = {path for path, users in includers.items() if not _is_borrowed_file(tree, path, users, roots)}
    return Kustomizations([Plan(Tool.KUSTOMIZE, folder) for folder in roots], frozenset(folders), frozenset(included))


def _is_borrowed_file(tree: Tree, path: str, includers: set[str], roots: list[str]) -> bool:
    """A manifest in production's folder is still production's when only staging's kustomization lists it."""
    if not (tree.is_file(path) and is_borrowed(folder_of(path), includers)):
        return False
    return all(map(environment_in, includers.intersection(roots)))


def _only_lists_environments(tree: Tree, folder: str) -> bool:
    """Building it would add staging to production, and change nothing in either."""
    if environment_in(folder) or _read(tree, folder).entries().keys() - {"apiVersion", "kind", "resources", "bases"}:
        return False
    return len({environment_in(path) for path in _references(tree, folder) if tree.is_folder(path)} - {""}) > 1


def _stands_alone(folder: str, includers: dict[str, set[str]]) -> bool:
    others = includers.get(folder, set()) - _in_circle(folder, includers)
    return not others or is_borrowed(folder, others)


def _in_circle(folder: str, includers: dict[str, set[str]]) -> set[str]:
    return {other for other in includers.get(folder, ()) if folder in includers.get(other, ())}


def _reach(tree: Tree, root: str) -> set[str]:
    reached: set[str] = set()
    waiting = [root]
    for folder in waiting:
        for path in set(_references(tree, folder)) - reached:
            reached.add(path)
            if kustomization.file_in(tree, path):
                waiting.append(path)
    return reached


def _references(tree: Tree, folder: str) -> Iterator[str]:
    document = _read(tree, folder)
    written = [*kustomization.references(document)]
    for chart in document.child("helmCharts").elements():
        written += kustomization.values_files(chart)
        yield from filter(None, [kustomization.local_chart(tree, folder, document, chart)])
    yield from filter(None, (tree.resolve(folder, reference) for reference in written))


def _read(tree: Tree, folder: str) -> Value:
    try:
        return kustomization.read(tree, folder)
    except UnreadableError:
        return ABSENT  # rendering it reports the cause
