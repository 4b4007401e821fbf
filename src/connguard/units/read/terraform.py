"""Terraform roots, Terragrunt units, and the output of `terraform show -json`."""

from collections.abc import Iterator
from functools import reduce
from typing import TYPE_CHECKING

from connguard.adapters.dispatch import read_root
from connguard.files.tree import Tree
from connguard.formats import yaml
from connguard.model.facts import Fact
from connguard.model.values import merged
from connguard.terraform import survey
from connguard.terraform.pipelines import Passed
from connguard.units.configured import Settings
from connguard.units.plan import Plan

if TYPE_CHECKING:
    from connguard.terraform.terragrunt import Terragrunt


def read_terraform(tree: Tree, plan: Plan, settings: Settings, passed: Passed) -> Iterator[Fact]:
    from connguard.terraform.evaluate import open_root

    variables = reduce(merged, (*plan.values, settings.variables)).entries()
    workspace = settings.workspace or plan.workspace or None
    return read_root(open_root(tree, plan.path, plan.inputs, variables, workspace, passed))


def configured_var_files(tree: Tree, root: str, settings: Settings) -> tuple[str, ...]:
    """The configured files that set any of a root's variables."""
    variables = survey.declared_variables(tree, root)
    return tuple(file for file in settings.var_files if not variables.isdisjoint(survey.variables_set_by(tree, file)))


def open_terragrunt(tree: Tree, settings: Settings, passed: Passed) -> "Terragrunt":
    from connguard.terraform.terragrunt import Terragrunt

    variables = {
        name: value for file in settings.var_files for name, value in survey.variables_set_by(tree, file).items()
    }
    return Terragrunt(
        tree, {**passed.env, **settings.env.entries()}, {**variables, **settings.variables.entries()}, passed
    )


def read_terragrunt(terragrunt: "Terragrunt", plan: Plan) -> Iterator[Fact]:
    if root := terragrunt.open_unit(plan.path):
        yield from read_root(root)


def read_output(tree: Tree, path: str) -> Iterator[Fact]:
    from connguard.terraform.plan import open_plan

    if root := open_plan(tree.parsed(path, yaml.document), path):
        yield from read_root(root)
