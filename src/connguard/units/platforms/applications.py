"""Applications that no file deploys: those that the config names by their source, and those that use SQL."""

from collections.abc import Iterator, Mapping

from connguard.adapters.apps import parts
from connguard.adapters.apps.deployment import Deployment, Standing
from connguard.catalog.paths import is_source
from connguard.clients.source import libraries_of, packages_of
from connguard.clients.source_folder.builds import is_project, project_names
from connguard.config import Config
from connguard.files.tree import Tree, folder_of, join
from connguard.model import ranges
from connguard.model.containers import Container
from connguard.model.facts import Workload
from connguard.model.source import Source
from connguard.model.values import Value
from connguard.units.find.scope import Scope, above

PLATFORM = "no deployment file"


def declared(config: Config, name: str, entry: Value) -> Workload:
    """The workload that a `workloads` entry adds by its source."""
    found = _workload(name, "declared workload", config.path(entry.child("source")), entry.source)
    found.id = name
    return found


def find_applications(scope: Scope) -> Iterator[Deployment]:
    """A package that another one uses is no application. Nor is a workspace's root that only holds its members."""
    tree = scope.tree
    projects = (folder for folder in tree.folders if is_project(tree, folder) and is_source(f"{folder}/"))
    folders = (folder for folder in projects if any(scope.holds(join(folder, name)) for name in tree.names_in(folder)))
    clients = {folder: found for folder in folders if (found := libraries_of(tree, folder))}
    own = {folder for folder, found in clients.items() if any(folder_of(at.file) == folder for at in found.values())}
    inner = {folder for folder in clients if not own.isdisjoint(above(folder))}
    outer = {parent for folder in clients.keys() - inner for parent in above(folder)}
    shared = {package for folder in clients for package in packages_of(tree, folder)}
    for folder in sorted(clients.keys() - inner - outer - shared):
        yield _application(tree, folder, clients[folder])


def _application(tree: Tree, folder: str, libraries: Mapping[str, Source]) -> Deployment:
    source = next(iter(libraries.values()))
    name = next(project_names(tree, folder), "") or parts.named_after(tree, folder)
    found = _workload(name, "application", folder, source)
    return Deployment(PLATFORM, folder, lambda env: [found], standing=Standing.DOUBTFUL)


def _workload(name: str, kind: str, folder: str, source: Source | None) -> Workload:
    instances = ranges.unknown("instances", "no deployment file says how many of it run", source)
    container = Container(name, source, env=(parts.set_elsewhere(source),))
    id = name if folder == "." else f"{folder}:{name}"
    return Workload(id, name, kind, source, instances, containers=(container,), code=(folder,))
