"""What an Auto Scaling group starts its machines from."""

from connguard.adapters.terraform.resource_names import referent
from connguard.terraform.interface import Resource, Root


def launched_from(resource: Resource, root: Root) -> Resource | None:
    body = resource.body
    mixed = body.get("mixed_instances_policy", "launch_template", "launch_template_specification")
    template = body.child("launch_template").otherwise(mixed)
    for key in ("id", "name", "launch_template_id", "launch_template_name"):
        if template.child(key).present and (
            found := referent(template.child(key), root, "aws_launch_template", "name")
        ):
            return found
    return referent(body.child("launch_configuration"), root, "aws_launch_configuration", "name")
