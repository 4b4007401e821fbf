"""serverless.yml, read as the SAM template that would deploy the same functions."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import replace

from connguard.adapters.cloudformation import sam
from connguard.adapters.cloudformation.facts import facts_of
from connguard.adapters.cloudformation.stack import Stack
from connguard.adapters.serverless import plugins
from connguard.adapters.serverless.interpolation import Variables
from connguard.catalog import table
from connguard.files.tree import Tree
from connguard.model.facts import Fact, Unread, Workload
from connguard.model.findings import unreadable
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Unknown, Value, located, merged

_LABELS = {
    "reserved_concurrent_executions": "reservedConcurrency",
    "provisioned_concurrent_executions": "provisionedConcurrency",
    "maximum_concurrency": "maximumConcurrency",
}
_KIND = "Serverless service"
_VARIABLE_NAME = regex(r"\b([A-Z][A-Z0-9_]{2,80})[\"']?\s*:")


def read(tree: Tree, path: str, env: Mapping[str, Value]) -> Iterator[Fact]:
    if path.endswith(("js", "ts")):
        names = Map({name: Unknown(name) for name in _VARIABLE_NAME.findall(tree.read(path))})
        yield Unread(path, path, _KIND, Source(path), names, "it is a program, which is never run")
        return
    variables = Variables(tree, path, env)
    service, provider = variables.at("service"), variables.at("provider")
    if not (service.present and provider.present):
        return
    if (provider.child("name").text() or provider.text() or "aws") != "aws":
        inputs = Map({"provider": provider, "functions": variables.at("functions")})
        yield Unread(path, service.text() or path, _KIND, service.source, inputs, "only its AWS provider is read")
        return
    functions = _gathered(variables.at("functions"))
    if rest := functions.rest():
        yield unreadable(path, f"not all of its functions are known, as {rest.reason}", rest.source)
    every = {**plugins.functions(variables), **functions.entries()}
    labels = {_logical_id(name): name for name in every}
    invoked = plugins.invoked(variables, functions)
    resources = {id: _function(every[name], provider, bool({id, name} & invoked)) for id, name in labels.items()}
    template = _gathered(variables.at("resources"))
    template = merged(Map({"Resources": Map(resources)}), template if isinstance(template, Map) else Value())
    extensions = {id: each for id, each in template.child("extensions").entries().items() if isinstance(each, Map)}
    template = merged(template, Map({"Resources": Map(extensions)})) if extensions else template
    yield from plugins.containers(variables, path)
    region = provider.child("region").spelling()
    for fact in facts_of(Stack(template, path, {}, labels=labels), tree, _LABELS):
        yield replace(fact, region=region) if isinstance(fact, Workload) else fact


def _gathered(section: Value) -> Value:
    """A section may be a list of maps, each from a file of its own."""
    if not isinstance(section, List):
        return section
    whole: Value = Map({})
    for part in section.items:
        whole = merged(whole, part) if isinstance(part, Map) else whole
    return Map(whole.entries(), section.source, unlisted=next(filter(None, (p.rest() for p in section.items)), None))


def _logical_id(name: str) -> str:
    return f"{name[:1].upper()}{name[1:]}LambdaFunction".replace("-", "Dash").replace("_", "Underscore")


def _function(function: Value, provider: Value, is_invoked: bool) -> Value:
    written = [*function.child("events").elements(), *[Value(function.source)] * is_invoked]
    events = [made for event in written for made in _schedules(event) or [_event(event)]]
    timeout = function.child("timeout").otherwise(provider.child("timeout"))
    shared, own = provider.child("environment"), function.child("environment")
    handler, provisioned = function.child("handler").text(), function.child("provisionedConcurrency")
    executions = provisioned.child("executions") if isinstance(provisioned, Map) else provisioned
    properties = {
        "FunctionName": function.child("name"),
        "Timeout": timeout if timeout.present else table("platforms")["serverless-timeout"]["value"],
        "ReservedConcurrentExecutions": function.child("reservedConcurrency"),
        "ProvisionedConcurrencyConfig": {"ProvisionedConcurrentExecutions": executions} if executions.present else None,
        "Environment": {
            "Variables": Map({**shared.entries(), **own.entries()}, own.source, (), own.rest() or shared.rest())
        },
        "Handler": posixpath.basename(handler or "") or None,
        "CodeUri": posixpath.dirname(handler or "") or ".",
        "FunctionUrlConfig": None if function.child("url").flag() is False else function.child("url"),
        "Events": {f"events[{at}]": event for at, event in enumerate(events)},
    }
    return located(
        {"Type": sam.FUNCTION, "Condition": function.child("condition"), "Properties": properties}, function.source
    )


def _schedules(event: Value) -> list[Value]:
    schedule = event.entries().get("schedule", ABSENT)
    settings = schedule.entries()
    rates = settings.get("rate", schedule)
    return [
        located(
            {"Type": "Schedule", "Properties": {"Schedule": rate, "Enabled": settings.get("enabled")}}, event.source
        )
        for rate in (rates.items if isinstance(rates, List) else [rates])
        if rate.present
    ]


def _event(event: Value) -> Value:
    queue = event.entries().get("sqs")
    if queue is None:
        return located({"Type": "other"}, event.source)
    scaling = {"MaximumConcurrency": queue.entries().get("maximumConcurrency")}
    settings = {"Enabled": queue.entries().get("enabled"), "ScalingConfig": scaling}
    return located({"Type": "SQS", "Properties": settings}, event.source)
