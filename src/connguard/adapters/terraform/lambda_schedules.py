"""Schedules that invoke a Lambda function, and the rights that only serve them."""

from collections.abc import Iterator
from functools import lru_cache

from connguard.adapters.platforms import setting
from connguard.adapters.platforms.schedules import overlapping_runs
from connguard.adapters.terraform.policies import policies_of
from connguard.adapters.terraform.references import referenced
from connguard.catalog import table
from connguard.model import ranges
from connguard.model.ranges import ONE, Range
from connguard.model.values import List, Value
from connguard.terraform.interface import Resource, Root

_RULE = "aws_cloudwatch_event_rule"


def runs_at_once(starter: Resource, function: Value, schedule: Value, root: Root) -> Range:
    """`function` refers to the function. Its timeout is the longest there is when it is defined elsewhere."""
    longest = table("account")["lambda"]["longest_timeout"]
    timeout = ranges.unknown("timeout", "the function's timeout is not known", starter.source)
    for found in referenced(function, root, "aws_lambda_function")[:1]:
        timeout = setting(found.body.child("timeout"), "timeout", "lambda-timeout")
    runs = overlapping_runs(ranges.smallest((ranges.constant(longest), timeout)), schedule)
    return runs if starter.copies is ONE else runs * starter.copies


def only_admits_rules(permission: Resource, root: Root) -> bool:
    """A permission for EventBridge adds nothing when the rules that it admits are in sight."""
    body = permission.body
    principal = body.child("principal").spelling()
    if not principal.startswith(("events.", "scheduler.")):
        return False
    if body.child("source_arn").present:
        return bool(referenced(body.child("source_arn"), root, _RULE, "aws_scheduler_schedule"))
    functions = referenced(body.child("function_name"), root, "aws_lambda_function")
    return bool(functions) and functions[0].id in _targeted_functions(root)


@lru_cache(maxsize=16)
def _targeted_functions(root: Root) -> set[str]:
    targets = [each.body.child("arn") for each in root.resources("aws_cloudwatch_event_target")]
    targets += (each.body.get("target", "arn") for each in root.resources("aws_scheduler_schedule"))
    return {function.id for function in referenced(List(targets), root, "aws_lambda_function")}


def policies_of_schedules(root: Root) -> Iterator[str]:
    """The ids of the policies by which EventBridge Scheduler invokes its targets."""
    roles = (each.body.get("target", "role_arn") for each in root.resources("aws_scheduler_schedule"))
    return (policy.id for policy in policies_of({ref.name for role in roles for ref in role.refs}, root))
