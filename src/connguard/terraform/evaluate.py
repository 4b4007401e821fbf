"""A Terraform root module, read from source."""

from collections.abc import Mapping, Sequence

from connguard.files.tree import Tree
from connguard.model.findings import Finding
from connguard.model.values import ABSENT, Value, located
from connguard.terraform.blocks import arguments
from connguard.terraform.context import Context
from connguard.terraform.interface import Resource, Root
from connguard.terraform.module import Module
from connguard.terraform.package import Package
from connguard.terraform.pipelines import NOTHING, Passed
from connguard.terraform.sources import ANYTHING, REMOTE, Sources
from connguard.terraform.var_files import Inputs, automatic_var_files


def open_root(
    tree: Tree,
    folder: str,
    var_files: Sequence[str] = (),
    variables: Mapping[str, Value] = {},
    workspace: str | None = None,
    passed: Passed = NOTHING,
) -> Root:
    """`var_files` are paths in the tree. They apply after terraform.tfvars and *.auto.tfvars, and `variables` last."""
    context = Context(tree, folder, workspace, passed)
    sources = Sources(context)
    package = sources.package(tree, folder) or Package(tree, folder, (), context.report_unreadable)
    inputs = Inputs(context, [*automatic_var_files(tree, folder), *var_files], variables)
    return SourceRoot(Module(sources, package, inputs.get))


class SourceRoot:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.folder = module.context.folder
        self.tree: Tree | None = module.context.tree
        self._found: dict[tuple[str, str], Sequence[Resource]] = {}

    def resources(self, type: str, mentioning: str = "") -> Sequence[Resource]:
        if not self.module.may_hold(type):
            return ()
        if (type, mentioning) not in self._found:
            self._found[type, mentioning] = list(self.module.resources(type, mentioning))
        return self._found[type, mentioning]

    def remote_modules(self) -> Sequence[Resource]:
        return self.resources(REMOTE)

    def outputs(self) -> Value:
        return self.module.outputs

    def backend(self) -> Value:
        package = self.module.package
        declared = [
            inner for word in ("cloud", "backend") for one in package.settings(word) for inner in one.nested(word)
        ]
        if not declared:
            return ABSENT
        config = arguments(self.module.scope, block := declared[-1], "backend")
        return located({"type": block.labels[0] if block.labels else block.type, "config": config}, config.source)

    def findings(self) -> Sequence[Finding]:
        self.resources(ANYTHING)  # enters the modules that are broken, missing or circular
        return list(self.module.context.gaps.values())
