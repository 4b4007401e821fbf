"""Variables that the repository gives to a service that runs Terraform, or to Atmos."""

from collections.abc import Iterator

from connguard.files.seen import ends_with, matches
from connguard.files.tree import Tree, folder_of
from connguard.formats import yaml
from connguard.formats.hcl.parser import parse_file
from connguard.model.source import Source
from connguard.model.values import ABSENT, Scalar, Unknown, Value

_RESOURCES = ("tfe_variable", "scalr_variable", "spacelift_environment_variable", "env0_configuration_variable")
_RESOURCE = rf'resource +"(?:{"|".join(_RESOURCES)})"'


def hosted_variables(tree: Tree) -> Iterator[tuple[str, Value]]:
    for path in tree.search(tree.where(None, ends_with, ".tf"), matches, _RESOURCE):
        yield from tree.parsed_or(path, _of_workspaces, [])
    for path in tree.where(None, ends_with, ("atmos.yaml", "atmos.yml")):
        folder = tree.parsed_or(path, yaml.document, ABSENT).get("stacks", "base_path").text() or "stacks"
        for stack in tree.where(tree.resolve(folder_of(path), folder) or "stacks", ends_with, (".yaml", ".yml")):
            yield from tree.parsed_or(stack, _of_stack, [])


def _of_workspaces(text: str, path: str) -> list[tuple[str, Value]]:
    found: list[tuple[str, Value]] = []
    for block in (each for each in parse_file(text, path).nested("resource") if each.labels[0] in _RESOURCES):
        key, value = block.attributes.get("key") or block.attributes.get("name"), block.attributes.get("value")
        if key and value and key[0] == "literal":
            name, source = str(key[2]).removeprefix("TF_VAR_"), Source(*value[1])
            found.append(
                (name, Scalar(value[2], source) if value[0] == "literal" else Unknown(name, "is computed", source))
            )
    return found


def _of_stack(text: str, path: str) -> list[tuple[str, Value]]:
    stack = yaml.document(text, path)
    holders = (stack, stack.child("terraform"), *stack.get("components", "terraform").entries().values())
    return [entry for holder in holders for entry in holder.child("vars").entries().items()]
