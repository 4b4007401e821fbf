"""Terragrunt units: a module, the inputs that its configuration gives it, and the outputs of other units."""

from collections.abc import Mapping

from connguard.files.tree import Tree, folder_of, join
from connguard.model.values import ABSENT, Value
from connguard.terraform.context import Context
from connguard.terraform.interface import Root
from connguard.terraform.package import terraform_files
from connguard.terraform.pipelines import NOTHING, Passed
from connguard.terraform.terragrunt.configuration import Configuration, Surroundings
from connguard.terraform.terragrunt.functions import UNIT_FILES
from connguard.terraform.terragrunt.unit import Unit, local_source


class Terragrunt:
    """`env` is all that get_env can see. `variables` beat every unit's inputs."""

    def __init__(
        self, tree: Tree, env: Mapping[str, Value] = {}, variables: Mapping[str, Value] = {}, passed: Passed = NOTHING
    ) -> None:
        self._passed = passed
        self._tree, self._env, self._variables = tree, env, variables
        self._configurations: dict[str, Configuration] = {}
        self._units: dict[str, Unit] = {}

    def open_unit(self, folder: str) -> Root | None:
        """None if the folder's file is only a parent of other units."""
        configuration = self._configuration(folder)
        if not (
            configuration.module_source.present or terraform_files(self._tree, folder) or configuration.context.gaps
        ):
            return None
        if self._is_included(configuration.file):
            return None
        if folder not in self._units:
            self._units[folder] = Unit(configuration, self._env, self._variables)
        return self._units[folder]

    def module_folder(self, folder: str) -> str | None:
        """The folder in the repository that a unit's `source` names."""
        return local_source(self._configuration(folder))

    def _configuration(self, folder: str) -> Configuration:
        if folder not in self._configurations:
            context = Context(self._tree, folder, self._env.get("TF_WORKSPACE", ABSENT).text(), self._passed)
            context.name_prefix = context.id_of("")
            paths = [join(folder, name) for name in UNIT_FILES]
            file = next(filter(self._tree.is_file, paths), paths[0])
            self._configurations[folder] = Configuration(Surroundings(context, self._env, self._outputs), file)
        return self._configurations[folder]

    def _is_included(self, file: str) -> bool:
        below = (path for path in self._tree.below(folder_of(file)) if path.rpartition("/")[2] in UNIT_FILES)
        others = (self._configuration(folder_of(path)) for path in below if path != file)
        return any(parent.configuration.file == file for other in others for parent in other.includes)

    def _outputs(self, folder: str) -> Value | None:
        is_unit = any(self._tree.is_file(join(folder, name)) for name in UNIT_FILES)
        return unit.outputs() if is_unit and (unit := self.open_unit(folder)) else None
