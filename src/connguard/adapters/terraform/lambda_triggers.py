"""Everything that invokes a Lambda function. Queue limits cap a function only when nothing else can invoke it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from connguard import catalog
from connguard.adapters.platforms import aws_lambda
from connguard.adapters.platforms.text import fields, leaves
from connguard.adapters.terraform.lambda_schedules import only_admits_rules, policies_of_schedules, runs_at_once
from connguard.adapters.terraform.policies import granted
from connguard.adapters.terraform.references import referenced
from connguard.model.address import RESOURCE, Address
from connguard.model.facts import Effect, Fact, Scaler
from connguard.model.patterns import regex
from connguard.model.ranges import ONE
from connguard.model.values import List, Value
from connguard.terraform.interface import Resource, Root

_FUNCTION = "aws_lambda_function"
_OTHER_NAMES = ("aws_lambda_alias", "data.aws_lambda_alias", "data.aws_lambda_function")
_POLICIES = ("aws_iam_policy", "aws_iam_role_policy", "data.aws_iam_policy_document")
_MAY_NAME_A_FUNCTION = (  # unless it is a subscription that delivers in another way
    r'(?is)\A(?!.*\n\s*protocol *= *"(?:https?|sqs|email|sms)")'
    r".*?(?:lambda|function|invoke|arn\b|file\(|(?:uri|body|target|endpoint)\w*\s*=\s*(?!\"))"
)
_MAY_INVOKE = (  # the action itself, or actions that are written elsewhere
    r"(?i)lambda:|file\(|dynamic|(?:actions?|statement)\"?\s*[=:][\s\[]*(?:[a-z]|\"?\$)"
    r"|policy\s*=\s*+(?!data\.aws_iam|jsonencode\(\s*\{|<<)"
)
_STORES = regex(r"data\.(?:terraform_remote_state|tfe_outputs|aws_ssm_parameter)\.")


def mapping(resource: Resource, root: Root) -> Iterator[Fact]:
    body = resource.body
    if body.child("enabled").flag() is False:
        return
    origin = body.child("event_source_arn")
    maximum = aws_lambda.mapping_concurrency(
        body.get("scaling_config", "maximum_concurrency"),
        body.child("provisioned_poller_config"),
        ":sqs:" in origin.spelling() or bool(referenced(origin, root, "aws_sqs_queue", "data.aws_sqs_queue")),
        resource.source,
    )
    if resource.copies is not ONE:
        maximum *= resource.copies
    yield Scaler(resource.id, resource.source, _target(resource, root), maximum, Effect.TRIGGERS)


def invoker(resource: Resource, root: Root) -> Iterator[Fact]:
    """A permission, function URL or invocation."""
    # A queue needs no permission, but people grant it one.
    if resource.body.child("principal").text() != "sqs.amazonaws.com" and not only_admits_rules(resource, root):
        yield _unbounded(resource, _target(resource, root))


def provisioned(resource: Resource, root: Root) -> Iterator[Fact]:
    label = "provisioned_concurrent_executions"
    count = resource.body.child(label).count(label)
    yield Scaler(resource.id, resource.source, _target(resource, root), count, fewest=count)


def invocations(resource: Resource, value: Value, root: Root) -> Iterator[Scaler]:
    """A trigger for each function that a value refers to, or whose ARN it holds."""
    targets: list[tuple[Address, ...]] = [(function.at(),) for function in referenced(value, root, _FUNCTION)]
    refs = (ref for leaf in leaves(value) for ref in leaf.refs if ref.kind == RESOURCE)
    targets += [(ref._replace(key=""),) for ref in refs if f"{_FUNCTION}." in ref.name]  # of another root too
    targets += [_target(other, root) for other in referenced(value, root, *_OTHER_NAMES)]
    targets += [(address,) for leaf in leaves(value) for address in aws_lambda.named_in(leaf.spelling())]
    for target in dict.fromkeys(targets):
        yield _unbounded(resource, target)


def scheduled_invocations(resource: Resource, function: Value, schedule: Value, root: Root) -> Iterator[Scaler]:
    for trigger in invocations(resource, function, root):
        yield replace(trigger, maximum=runs_at_once(resource, function, schedule, root), effect=Effect.SCHEDULES)


def other_invokers(root: Root, ends_of: Callable[[Value], Iterable[Value]]) -> Iterator[Scaler]:
    """`ends_of` follows a value into the root that wrote it, as a function may be invoked from any."""

    def followed(values: Iterable[Value]) -> list[Value]:
        return [end for value in values for leaf in leaves(value) for end in ends_of(leaf)]

    for type, arguments in catalog.table("terraform")["lambda_callers"].items():
        for resource in root.resources(type, _MAY_NAME_A_FUNCTION):
            named = [resource.body.child(argument) for argument in arguments]
            yield from invocations(resource, List([*named, *followed(named)]), root)
    # A right to invoke a function is all that shows of one function calling another.
    scheduled = set(policies_of_schedules(root))
    for policy in (
        policy for type in _POLICIES for policy in root.resources(type, _MAY_INVOKE) if policy.id not in scheduled
    ):
        named = list(granted(policy.body, "lambda:invoke", "lambda:*"))
        yield from invocations(policy, List([*named, *(ends := followed(named))]), root)
        for end in filter(_is_from_outside, ends):
            yield _unbounded(policy, (Address(aws_lambda.FUNCTION, end.spelling()),))
    for call in root.remote_modules():
        arns = [leaf for leaf in leaves(call.body) if any("arn" in ref.key for ref in leaf.refs)]
        yield from invocations(call, List(arns), root)


def _is_from_outside(arn: Value) -> bool:
    """Nothing in the scanned files says which function it is."""
    is_traced = any(ref.kind == RESOURCE and not _STORES.search(ref.name) for ref in arn.refs)
    return arn.spelling().startswith("${") and not is_traced and not aws_lambda.named_in(arn.spelling())


def _unbounded(resource: Resource, target: tuple[Address, ...]) -> Scaler:
    maximum = aws_lambda.unbounded(resource.name, resource.source)
    return Scaler(resource.id, resource.source, target, maximum, Effect.TRIGGERS)


def _target(resource: Resource, root: Root) -> tuple[Address, ...]:
    name = resource.body.child("function_name")
    for other in referenced(name, root, *_OTHER_NAMES)[:1]:
        name = other.body.child("function_name")
    if functions := referenced(name, root, _FUNCTION):
        return (functions[0].at(),)
    spelling = name.spelling()
    return tuple(aws_lambda.named_in(spelling)) or (Address(aws_lambda.FUNCTION, fields(spelling, ":")[0]),)
