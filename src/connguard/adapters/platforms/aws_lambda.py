"""Lambda's concurrency, and what a trigger can drive."""

from connguard.adapters.platforms import setting
from connguard.model import ranges
from connguard.model.address import Address
from connguard.model.facts import Scale
from connguard.model.patterns import regex
from connguard.model.ranges import INFINITE, ZERO, Range
from connguard.model.source import Source
from connguard.model.values import Value

FUNCTION = "Lambda function"
_ARN = regex(r":function:((?:\$\{[^}]*+\}|[\w-])++)")


def named_in(text: str) -> list[Address]:
    """The functions whose ARNs a text holds."""
    return [Address(FUNCTION, name) for name in _ARN.findall(text)]


def concurrency(reserved: Value) -> tuple[Range | Scale, Range]:
    """A function's instances, and what it takes out of the account's limit."""
    if not reserved.present or reserved.integer() == -1:
        return Scale.ACCOUNT, ZERO
    count = reserved.count("reserved_concurrent_executions")
    return count, count.from_zero()


def unbounded(label: str, source: Source | None) -> Range:
    return ranges.default(INFINITE, label, "a trigger without a maximum", source)


def mapping_concurrency(maximum_concurrency: Value, pollers: Value, is_queue: bool, source: Source) -> Range:
    """`pollers` is the provisioned poller block. Only a queue's pollers have a known number of invocations."""
    if maximum_concurrency.present:
        return maximum_concurrency.count("maximum_concurrency")
    if is_queue and pollers.elements():
        each = setting(Value(source), "invocations for each poller", "lambda-invocations-per-poller")
        return setting(pollers.get("maximum_pollers"), "maximum_pollers", "lambda-pollers") * each
    return unbounded("maximum_concurrency", source)
