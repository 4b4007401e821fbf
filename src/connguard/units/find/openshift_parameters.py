"""OpenShift templates with the parameter files of each environment."""

from collections.abc import Iterator, Sequence

from connguard.files.seen import matches
from connguard.files.tree import folder_of, join
from connguard.units.find.scope import Scope
from connguard.units.path_words import environment_in, words
from connguard.units.plan import Plan, Tool

_SUFFIXES = (".param", ".params")
_TEMPLATE = r"""(?m)^["']?kind["']?: *["']?Template\b|"kind": *"Template\b"""


def with_parameters(scope: Scope, path: str) -> Iterator[Plan]:
    """A template that has parameter files is a unit in every environment that some template beside it has one for."""
    folder, name = folder_of(path), path.rpartition("/")[2]
    beside = [file for file in scope.folders[folder] if file.endswith(_SUFFIXES)]
    own = sorted((file for file in beside if _is_for(file, name)), key=len)
    if not own or not scope.tree.search([path], matches, _TEMPLATE):
        yield Plan(Tool.FILE, path)
        return
    common = _paths(folder, own, "")
    for environment in sorted({environment_in(file) for file in beside} - {""}) or [""]:
        files = _paths(folder, own, environment) if environment else ()
        yield Plan(Tool.FILE, path, (*common, *files), environment)


def _is_for(file: str, template: str) -> bool:
    """api.param and api.prod.param are for api.yaml and api.deploy.yaml, and prod.param is for any."""
    subject = [word for word in words(file.rpartition(".")[0]) if not environment_in(word)]
    return list(words(template.rpartition(".")[0]))[: len(subject)] == subject


def _paths(folder: str, files: Sequence[str], environment: str) -> tuple[str, ...]:
    return tuple(join(folder, file) for file in files if environment_in(file) == environment)
