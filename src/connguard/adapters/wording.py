"""Figures under the names that their own format gives them, for formats that are read as Terraform."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from connguard.model.facts import Fact, Scaler, Workload
from connguard.model.ranges import Range


def reworded(fact: Fact, rename: Callable[[Range], Range]) -> Fact:
    rename = cache(rename)  # a figure that is used twice has to stay one figure
    if isinstance(fact, Workload):
        own, surge = fact.instances, fact.surge
        return replace(
            fact,
            instances=own.substitute(rename) if isinstance(own, Range) else own,
            reserves=fact.reserves.substitute(rename),
            surge=lambda instances: surge(instances).substitute(rename),
        )
    return replace(fact, maximum=fact.maximum.substitute(rename)) if isinstance(fact, Scaler) else fact
