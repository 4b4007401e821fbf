"""What Argo CD makes that no file spells out: the Applications in a remote chart's values, and copies of a unit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import mul

from connguard.model.facts import Database, Fact, Unread, Workload
from connguard.model.ranges import ONE
from connguard.model.values import Map, Scalar, Value
from connguard.units.plan import Plan

# As the argocd-apps chart, and argo-cd before it, take them.
_LISTS = {
    ("applications",): "Application",
    ("applicationsets",): "ApplicationSet",
    ("server", "additionalApplications"): "Application",
}


def generated_applications(facts: Sequence[Fact]) -> Iterator[Value]:
    for release in (fact for fact in facts if isinstance(fact, Unread)):
        for keys, kind in _LISTS.items():
            listed = release.inputs.get(*keys)
            named = listed.entries() or {each.child("name").spelling(): each for each in listed.elements()}
            for name, spec in named.items():
                if spec.entries().keys() & {"source", "sources", "generators"}:
                    head = {"apiVersion": Scalar("argoproj.io/v1alpha1"), "kind": Scalar(kind)}
                    yield Map({**head, "metadata": Map({"name": Scalar(name, spec.source)}), "spec": spec})


def repeated(facts: list[Fact], plan: Plan) -> list[Fact]:
    """A unit's facts, times the clusters or pull requests that it is deployed for, unless each has its own server."""
    factors = [above.copies for above in plan.lineage if above.copies is not ONE]
    if not factors or any(map(_is_server, facts)):
        return facts
    copies = reduce(mul, factors)
    return [
        replace(fact, copies=copies if fact.copies is ONE else fact.copies * copies)
        if isinstance(fact, Workload | Unread)
        else fact
        for fact in facts
    ]


def _is_server(fact: Fact) -> bool:
    from connguard.adapters.apps.builds import is_a_server

    containers = fact.containers[:1] if isinstance(fact, Workload) and not fact.is_job else ()
    return isinstance(fact, Database) or any(is_a_server(container.image.spelling()) for container in containers)
