"""An Elastic Beanstalk application that only its .ebextensions describe, as the EB CLI deploys it."""

from collections.abc import Iterator
from posixpath import basename

from connguard.adapters.apps import parts
from connguard.adapters.apps.deployment import Deployment, Standing
from connguard.adapters.platforms import beanstalk
from connguard.files.tree import Tree, folder_of
from connguard.model.containers import Container
from connguard.model.facts import Fact
from connguard.model.ranges import ONE
from connguard.model.source import Origin, Source


def find(tree: Tree, path: str) -> Iterator[Deployment]:
    home = folder_of(folder_of(path))
    # They all apply to every environment, so one that is named for none speaks for the others.
    files = sorted(beanstalk.extension_files(tree, home), key=lambda file: parts.environment_named(basename(file)))
    if files[:1] == [path]:
        yield Deployment("Beanstalk", path, lambda env: _facts(tree, path, home), standing=Standing.LIKELY)


def _facts(tree: Tree, path: str, home: str) -> Iterator[Fact]:
    name, source = parts.named_after(tree, home), Source(path)
    found = parts.workload(path, beanstalk.KIND, name, ONE, Container(name, source))
    found.code = (home,)
    facts = list(beanstalk.environment(found, list(beanstalk.extensions(tree, home))))
    found.containers[0].env = (parts.set_elsewhere(source), *found.containers[0].env)
    if getattr(found.instances, "origin", None) is Origin.DEFAULT:
        found.instances, found.drifts = found.fewest or ONE, "MaxSize is set on the environment, outside the files"
    yield from facts
