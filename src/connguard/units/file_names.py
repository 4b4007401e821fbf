"""What kind of file a path names."""

import re
from functools import cache

from connguard.catalog import table
from connguard.files.seen import question
from connguard.files.tree import Tree, folder_of
from connguard.model.request import STANDARD_INPUT

TERRAGRUNT_FILES = ("terragrunt.hcl", "terragrunt.hcl.json")


@cache
def listed(kind: str) -> tuple[str, ...]:
    """`kind` is the name of a list in the table."""
    return tuple(table("deployment_files")[kind])


def is_named_like(kind: str, path: str) -> bool:
    """`kind` is the name of a pattern in the table."""
    return re.search(table("deployment_files")[kind], path) is not None


@question
def may_deploy(path: str) -> bool:
    """It is not application code, a page or an asset."""
    name = path.rpartition("/")[2].lower()
    return name.rpartition(".")[2] not in _code_and_assets() or name.startswith(listed("code_that_deploys"))


@cache
def _code_and_assets() -> frozenset[str]:
    return frozenset(listed("code_and_assets"))


def is_yaml(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


def may_be_manifest(path: str) -> bool:
    name = path.lower()
    is_template = name.endswith(listed("templates")) and not name.rpartition(".")[0].endswith(".md")
    return is_template or name.endswith(listed("manifests")) or path == STANDARD_INPUT


def is_terraform(path: str) -> bool:
    return path.lower().endswith((".tf", ".tf.json", ".tofu", ".tofu.json", *TERRAGRUNT_FILES))


@question
def is_var_file(path: str) -> bool:
    return path.lower().endswith((".tfvars", ".tfvars.json"))


def holds_terraform(tree: Tree, folder: str) -> bool:
    return any(map(is_terraform, tree.names_in(folder)))


def applies_itself(tree: Tree, path: str) -> bool:
    """It is a var file that the root beside it takes without being told to."""
    name = path.rpartition("/")[2].removesuffix(".json")
    return (name == "terraform.tfvars" or name.endswith(".auto.tfvars")) and holds_terraform(tree, folder_of(path))
