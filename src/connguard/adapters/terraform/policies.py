"""IAM policies: whose they are, and what they grant."""

from collections.abc import Collection, Iterator

from connguard.adapters.platforms.choices import possible_blocks
from connguard.adapters.platforms.text import leaves
from connguard.adapters.terraform.references import referenced
from connguard.model.values import ABSENT, Map, Value
from connguard.terraform.decoding import decode_json
from connguard.terraform.interface import Resource, Root


def policies_of(roles: Collection[str], root: Root) -> Iterator[Resource]:
    """Those of the roles with these ids, and the documents that they are made from."""
    if not roles:
        return

    def is_theirs(policy: Resource) -> bool:
        holders = (policy.body.child("role"), *policy.body.child("roles").elements())
        is_inline = policy.id.partition(".policies[")[0] in roles  # in a CloudFormation role
        return is_inline or any(ref.name in roles for holder in holders for ref in holder.refs)

    policies = [*filter(is_theirs, (*root.resources("aws_iam_role_policy"), *root.resources("aws_iam_policy")))]
    for attachment in filter(is_theirs, root.resources("aws_iam_role_policy_attachment")):
        policies += referenced(attachment.body.child("policy_arn"), root, "aws_iam_policy")
    for policy in policies:
        yield policy
        yield from referenced(policy.body.entries().get("policy", ABSENT), root, "data.aws_iam_policy_document")


def granted(body: Value, *actions: str) -> Iterator[Value]:
    """The resources on which a policy allows an action that starts like one of these."""
    document = decode_json(body.child("policy")) if "policy" in body.entries() else body
    for statement in possible_blocks(document.child("Statement").otherwise(document.child("statement"))):
        parts = Map({key.lower().removesuffix("s"): value for key, value in statement.entries().items()})
        allowed = (action.spelling().lower() for action in leaves(parts.child("action")))
        if parts.child("effect").text() != "Deny" and any(action.startswith(actions) for action in allowed):
            yield parts.child("resource")
