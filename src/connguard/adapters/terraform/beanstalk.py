"""aws_elastic_beanstalk_environment, over its configuration template and the .ebextensions of its bundle."""

from collections.abc import Iterator

from connguard.adapters.platforms import beanstalk
from connguard.adapters.terraform.resource_names import referent
from connguard.adapters.terraform.workloads import workload
from connguard.model.facts import Fact
from connguard.model.ranges import ONE
from connguard.terraform.interface import Resource, Root


def environment(resource: Resource, root: Root) -> Iterator[Fact]:
    template = referent(
        resource.body.child("template_name"), root, "aws_elastic_beanstalk_configuration_template", "name"
    )
    found = workload(resource, beanstalk.KIND, resource.body.child("name"), ONE)
    layers = [each.body.child("setting") for each in (template, resource) if each]
    if root.tree and (home := beanstalk.bundle_in(root.tree)):
        found.code, layers = (home,), [*beanstalk.extensions(root.tree, home), *layers]
    yield from beanstalk.environment(found, layers)
