"""An ECS task definition in a file of its own, as a pipeline registers it."""

import re
from collections.abc import Iterator, Mapping

from connguard.adapters.platforms import ecs
from connguard.files.tree import Tree
from connguard.formats import yaml
from connguard.model.facts import Fact, Workload
from connguard.model.patterns import regex
from connguard.model.values import Unknown, Value, interpolate, with_leaves

_PLACEHOLDER = regex(r"\$\{([\w.]+)\}|<(\w+)>|\{\{ *([\w.]+) *\}\}")


def read(tree: Tree, path: str, env: Mapping[str, Value]) -> Iterator[Fact]:
    def fill(text: Value) -> Value:
        def value(found: re.Match[str]) -> Value:
            name = found[found.lastindex or 0]
            return env.get(name) or Unknown(name, "is a placeholder with no value under `env`", text.source)

        return interpolate(text, _PLACEHOLDER, value)

    document = tree.parsed(path, yaml.document)
    definition = with_leaves(document.child("taskDefinition").otherwise(document), fill)
    family = definition.child("family")
    name = family.text() or path.rpartition("/")[2].partition(".")[0]
    task = Workload(f"{path}:{name}", name, ecs.TASK, family.source, ecs.unscheduled_tasks(family))
    addresses = (ecs.family(family.spelling()), ecs.registered(family.spelling()))
    yield from ecs.task_definition(task, addresses, definition.child("containerDefinitions"))
