"""CloudFormation and SAM templates, presented as Terraform roots so that the same adapters read them."""

from collections.abc import Iterator, Mapping

from connguard.adapters.cloudformation.facts import facts_of
from connguard.adapters.cloudformation.inputs import stacks_of
from connguard.adapters.cloudformation.synthesized import as_synthesized
from connguard.catalog import table
from connguard.files.tree import Tree
from connguard.model.facts import Fact
from connguard.model.values import Value


def read(tree: Tree, path: str, env: Mapping[str, Value]) -> Iterator[Fact]:
    for stack in stacks_of(tree, path, env):
        yield from facts_of(as_synthesized(stack, tree), tree, table("cloudformation")["labels"])
