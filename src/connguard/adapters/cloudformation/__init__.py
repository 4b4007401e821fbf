"""CloudFormation and SAM templates, presented as Terraform roots so that the same adapters read them."""

from collections.abc import Iterator, Mapping

from connguard.catalog import table
from connguard.files.tree import Tree
from connguard.model.facts import Fact
from connguard.model.values import Value


def read(tree: Tree, path: str, env: Mapping[str, Value]) -> Iterator[Fact]:
    # Imported here because every scan needs a name from this package, and few need its readers.
    from connguard.adapters.cloudformation.facts import facts_of
    from connguard.adapters.cloudformation.inputs import stacks_of
    from connguard.adapters.cloudformation.synthesized import as_synthesized

    for stack in stacks_of(tree, path, env):
        yield from facts_of(as_synthesized(stack, tree), tree, table("cloudformation")["labels"])
