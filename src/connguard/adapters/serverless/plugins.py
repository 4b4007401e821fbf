"""What serverless.yml runs or invokes outside a function's own events, mostly through plugins."""

from collections.abc import Iterator

from connguard.adapters.platforms.text import leaves
from connguard.adapters.serverless.interpolation import Variables
from connguard.model.facts import Unread
from connguard.model.values import List, Value, located

# Sections that invoke a function by its name or logical id: Step Functions, AppSync and authorizers.
_CALLERS = (("stepFunctions",), ("appSync",), ("custom", "appSync"), ("provider", "httpApi"))


def functions(variables: Variables) -> dict[str, Value]:
    """The workers of Lift's queues. Source: getlift/lift, src/constructs/aws/Queue.ts."""
    found = {}
    for name, construct in variables.at("constructs").entries().items():
        if (worker := construct.child("worker")).entries():
            events = [{"sqs": {"maximumConcurrency": construct.child("maxConcurrency")}}]
            found[f"{name}Worker"] = located({**worker.entries(), "events": events}, worker.source)
    return found


def invoked(variables: Variables, declared: Value) -> set[str]:
    """Every word by which something may name a function that it invokes."""
    callers = [variables.at(first).get(*rest) for first, *rest in _CALLERS]
    callers += (construct.child("worker") for construct in variables.at("constructs").entries().values())
    for function in declared.entries().values():
        callers.append(function.child("destinations"))
        events = (event for each in function.child("events").elements() for event in each.entries().values())
        callers += (event.child("authorizer") for event in events)
    return {leaf.spelling().removesuffix(".Arn") for leaf in leaves(List(callers))}


def containers(variables: Variables, path: str) -> Iterator[Unread]:
    """serverless-fargate's tasks, which are also given the provider's variables."""
    fargate = variables.at("fargate")
    for name, task in fargate.child("tasks").entries().items():
        inputs = List([each.child("environment") for each in (variables.at("provider"), fargate, task)])
        yield Unread(f"{path}:fargate.{name}", name, "Fargate task", task.source, inputs, "its plugin is not modelled")
