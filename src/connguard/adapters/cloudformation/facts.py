"""A stack's facts, with settings under the names that its own format gives them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from connguard.adapters.cloudformation.inputs import stacks_of
from connguard.adapters.cloudformation.root import StackRoot
from connguard.adapters.cloudformation.stack import Stack
from connguard.adapters.cloudformation.synthesized import as_synthesized
from connguard.adapters.dispatch import read_root
from connguard.adapters.wording import reworded
from connguard.catalog import table
from connguard.files.tree import Tree
from connguard.model.address import EXPORT, Address
from connguard.model.facts import Alias, Fact, Unread
from connguard.model.ranges import Range
from connguard.model.source import Origin
from connguard.model.values import Value


def read(tree: Tree, path: str, env: Mapping[str, Value]) -> Iterator[Fact]:
    for stack in stacks_of(tree, path, env):
        yield from facts_of(as_synthesized(stack, tree), tree, table("cloudformation")["labels"])


def facts_of(stack: Stack, tree: Tree, labels: Mapping[str, str]) -> Iterator[Fact]:
    for fact in read_root(StackRoot(stack, tree)):
        if isinstance(fact, Unread):
            fact = replace(fact, kind="nested stack", why="its resources are not written out in the repository")
        yield reworded(fact, partial(_in_own_words, labels))
    for output in stack.document.child("Outputs").entries().values():
        if name := stack.resolve(output.get("Export", "Name")).spelling():
            yield Alias((Address(EXPORT, name),), partial(stack.resolve, output.child("Value")))


def _in_own_words(labels: Mapping[str, str], leaf: Range) -> Range:
    if leaf.label not in labels:
        return leaf
    note = leaf.note.replace(leaf.label, labels[leaf.label])
    return replace(leaf, label=labels[leaf.label], note=note or ("CloudFormation" * (leaf.origin is Origin.DEFAULT)))
