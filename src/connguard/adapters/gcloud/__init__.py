"""Cloud Run and Cloud Functions as gcloud deploys them, from scripts, Makefiles and CI pipelines."""

import re
from collections.abc import Iterator, Mapping

from connguard.adapters.gcloud.commands import PROGRAM, deployments
from connguard.adapters.gcloud.make import commands_in_makefile
from connguard.adapters.gcloud.pipelines import commands_in_pipeline
from connguard.adapters.gcloud.workloads import facts_of
from connguard.files.tree import Tree
from connguard.model.facts import Fact
from connguard.model.values import Scalar, Value
from connguard.scripts.shell import Shell
from connguard.scripts.shell.assignments import scope_of
from connguard.scripts.shell.places import locator


def read(tree: Tree, path: str, env: Mapping[str, Value]) -> Iterator[Fact]:
    text, name = tree.read(path), path.lower()
    variables = scope_of(env)
    if name.endswith((".mk", "makefile")):
        commands = commands_in_makefile(text, path, variables)
    elif name.endswith(("sh", "justfile")):
        text = re.sub(r"\{\{ *(\w+) *\}\}", r"${\1}", text) if name.endswith("justfile") else text
        commands = Shell(variables, None).run(Scalar(text), locator(text, path, text), PROGRAM)
    else:
        commands = commands_in_pipeline(tree, path, variables)
    yield from facts_of(deployments(commands), tree, path)
