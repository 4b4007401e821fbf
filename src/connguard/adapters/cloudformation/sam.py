"""The part of SAM's transform that matters here: a function becomes itself and its triggers."""

from collections.abc import Iterator

from connguard.adapters.cloudformation.stack import Stack
from connguard.model.values import Map, Value, located, merged

FUNCTION = "AWS::Serverless::Function"
_SCHEDULES = ("Schedule", "ScheduleV2")


def transformed(stack: Stack) -> Iterator[tuple[str, Value]]:
    """Every resource by its logical id."""
    shared = stack.resolve(stack.document.get("Globals", "Function"))
    for name, declaration in stack.document.child("Resources").entries().items():
        if declaration.child("Type").text() != FUNCTION:
            yield name, declaration
            continue
        properties = merged(shared, stack.resolve(declaration.child("Properties")))
        for suffix, type, made in _function(properties, stack.reference(name, declaration.source)):
            resource = {**declaration.entries(), "Type": type, "Properties": made}
            yield name + suffix, located(resource, made.source if suffix else declaration.source)


def _schedule(settings: Value, function: Value) -> Value:
    when = settings.child("Schedule").otherwise(settings.child("ScheduleExpression"))
    state = "DISABLED" if settings.child("Enabled").flag() is False else settings.child("State")
    return located({"ScheduleExpression": when, "State": state, "Target": {"Arn": function}}, settings.source)


def _function(properties: Value, function: Value) -> Iterator[tuple[str, str, Value]]:
    def naming(extra: Value) -> Value:
        return Map({**extra.entries(), "FunctionName": function}, extra.source, unlisted=extra.rest())

    image = properties.child("ImageUri")
    code = Map({"ImageUri": image}) if image.present else properties.child("CodeUri")
    yield (
        "",
        "AWS::Lambda::Function",
        Map({**properties.entries(), "Code": code}, properties.source, (), properties.rest()),
    )
    events = properties.child("Events")
    for name, event in events.entries().items():
        if event.child("Type").text() in _SCHEDULES:
            yield f".{name}", "AWS::Scheduler::Schedule", _schedule(event.child("Properties"), function)
            continue
        is_queue = event.child("Type").text() == "SQS"
        type = "AWS::Lambda::EventSourceMapping" if is_queue else "AWS::Lambda::Permission"
        settings = event.child("Properties") if is_queue else Value(event.source)
        origin = {"EventSourceArn": settings.child("Queue")}
        yield f".{name}", type, merged(naming(settings), Map(origin, event.source))
    for name, setting in (("FunctionUrlConfig", properties.child("FunctionUrlConfig")), ("Events", events.rest())):
        if setting and setting.present:
            yield f".{name}", "AWS::Lambda::Permission", naming(Value(setting.source))
    if (provisioned := properties.child("ProvisionedConcurrencyConfig")).present:
        alias = Map({"ProvisionedConcurrencyConfig": provisioned}, provisioned.source)
        yield ".Alias", "AWS::Lambda::Alias", naming(alias)
    # A function that another one names in its policies is one that the other may invoke.
    if (policies := properties.child("Policies")).present:
        yield ".Policies", "AWS::Pipes::Pipe", Map({"Target": policies}, policies.source)
