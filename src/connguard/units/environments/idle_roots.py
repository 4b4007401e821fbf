"""A Terraform root that only holds DNS zones, buckets and the like makes no environment, and splits none."""

from connguard.model.facts import Alias, Callers, Fact, Unread
from connguard.units.found import Found
from connguard.units.plan import Tool


def is_idle(unit: Found) -> bool:
    return unit.plan.tool is Tool.TERRAFORM and all(map(_bears_on_nothing, unit.facts))


def _bears_on_nothing(fact: Fact) -> bool:
    """Every root has its callers, and an alias for its outputs."""
    if isinstance(fact, Unread):
        from connguard.clients.settings.by_convention import runs_something
        from connguard.clients.settings.unread_inputs import endpoints_among, makes_a_server

        return not any(test(fact.inputs) for test in (endpoints_among, makes_a_server, runs_something))
    return isinstance(fact, Callers) or (
        isinstance(fact, Alias) and all(each.kind == "state" for each in fact.addresses)
    )
