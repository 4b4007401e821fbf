"""What connguard.yaml says about how one environment's files are read."""

from collections.abc import Iterator
from typing import NamedTuple

from connguard.config import Config, listed
from connguard.files import globs
from connguard.files.tree import Tree, folder_of, join
from connguard.model.errors import UsageError
from connguard.model.values import ABSENT, Value
from connguard.units.find.scope import above
from connguard.units.plan import Plan, Tool
from connguard.units.values_files import nested


class Settings(NamedTuple):
    var_files: tuple[str, ...] = ()
    variables: Value = ABSENT
    workspace: str | None = None
    env: Value = ABSENT

    def bearing_on(self, tool: Tool) -> "Settings":
        """Only what can change a unit of that tool, so that it is not read again for the rest."""
        if tool is Tool.TERRAFORM:
            return self._replace(env=ABSENT)
        return self if tool is Tool.TERRAGRUNT else Settings(env=self.env)


def settings_of(config: Config, name: str) -> Settings:
    entry = config.top.get("environments", name)
    var_files = tuple(file for written in listed(entry.child("var_files")) for file in _files(config, written))
    variables, env = (entry.entries().get(key, ABSENT) for key in ("vars", "env"))
    return Settings(var_files, variables, entry.child("workspace").text(), env)


def matches(config: Config, written: Value) -> list[str]:
    """The files and folders that a configured path or glob names."""
    tree, path = config.tree, config.path(written)
    if tree.is_file(path) or tree.is_folder(path) or path.rpartition("/")[2] in tree.on_disk(folder_of(path)):
        return [path]
    if found := sorted(set(_glob(tree, path))):
        return found
    raise UsageError(f"{written.spelling()} matches no file. Correct the path, or remove it.", written.source)


def _glob(tree: Tree, pattern: str) -> Iterator[str]:
    try:
        fits = globs.matcher([f"/{pattern}"])
    except ValueError:
        return
    for file in filter(fits, tree.files):
        folders = reversed([folder for folder in above(file) if folder != "."])
        yield next(filter(fits, folders), file)


def _files(config: Config, written: Value) -> list[str]:
    found = matches(config, written)
    if any(map(config.tree.is_folder, found)):
        raise UsageError(f"{written.spelling()} is a folder. Name the files in it.", written.source)
    return found


def releases_of(config: Config, name: str) -> Iterator[Plan]:
    for entry in config.top.get("environments", name, "helm").elements():
        chart = entry.child("chart")
        values = tuple(file for written in listed(entry.child("values")) for file in _files(config, written))
        overrides = tuple(nested(key, value) for key, value in entry.child("set").entries().items())
        for folder in matches(config, chart):
            if not config.tree.is_file(join(folder, "Chart.yaml")):
                raise UsageError(f"{chart.spelling()} holds no Chart.yaml. Name a chart's folder.", chart.source)
            release, namespace = entry.child("release").spelling(), entry.child("namespace").spelling()
            yield Plan(Tool.HELM, folder, values, release=release, namespace=namespace, values=overrides)


def workload_entries(config: Config) -> dict[str, Value]:
    """Those of the top level and of every environment."""
    layers = (config.top, *config.top.child("environments").entries().values())
    return {name: entry for layer in layers for name, entry in layer.child("workloads").entries().items()}


def adds_a_workload(entry: Value) -> bool:
    return entry.child("instances").present and not {"pool", "source"}.isdisjoint(entry.entries())
