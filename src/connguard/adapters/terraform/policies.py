"""IAM policies: whose they are, and what they grant."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from connguard.adapters.platforms.choices import possible_blocks
from connguard.adapters.platforms.text import leaves
from connguard.adapters.terraform.references import referenced
from connguard.model.values import ABSENT, Map, Value
from connguard.terraform.decoding import decode_json
from connguard.terraform.interface import Resource, Root

_POLICY = "aws_iam_policy"
_ATTACHMENT = "aws_iam_role_policy_attachment"


def policies_of(roles: Iterable[str], root: Root) -> Iterator[Resource]:
    """Those of the roles with these ids, and the documents that they are made from."""
    for holder in (each for role in roles for each in _by_role(root).get(role, ())):
        is_attachment = holder.type == _ATTACHMENT
        for policy in referenced(holder.body.child("policy_arn"), root, _POLICY) if is_attachment else [holder]:
            yield policy
            yield from referenced(policy.body.entries().get("policy", ABSENT), root, "data.aws_iam_policy_document")


@lru_cache(maxsize=16)
def _by_role(root: Root) -> Mapping[str, list[Resource]]:
    """The policies and attachments of each."""
    found = defaultdict(list)
    for holder in (each for type in ("aws_iam_role_policy", _POLICY, _ATTACHMENT) for each in root.resources(type)):
        named = (holder.body.child("role"), *holder.body.child("roles").elements())
        inline_in = holder.id.partition(".policies[")[0]  # a CloudFormation role
        for role in {inline_in, *(ref.name for name in named for ref in name.refs)}:
            found[role].append(holder)
    return found


def granted(body: Value, *actions: str) -> Iterator[Value]:
    """The resources on which a policy allows an action that starts like one of these."""
    document = decode_json(body.child("policy")) if "policy" in body.entries() else body
    for statement in possible_blocks(document.child("Statement").otherwise(document.child("statement"))):
        parts = Map({key.lower().removesuffix("s"): value for key, value in statement.entries().items()})
        allowed = (action.spelling().lower() for action in leaves(parts.child("action")))
        if parts.child("effect").text() != "Deny" and any(action.startswith(actions) for action in allowed):
            yield parts.child("resource")
