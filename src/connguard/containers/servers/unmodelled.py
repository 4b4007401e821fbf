"""Poolers whose settings are not read: each is a gap until it is declared."""

from collections.abc import Iterator

from connguard.catalog import Row
from connguard.containers.servers import image_path
from connguard.model import ranges
from connguard.model.containers import Endpoint, Runtime
from connguard.model.facts import Pooler, Route, Workload
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.rules import Rule

_TO_DECLARE = (("database", "<name>"), ("server_connections", "N"), ("client_connections", "N"))


def pooler(runtime: Runtime, workload: Workload, image: Row) -> Iterator[Pooler | Finding]:
    product = image_path(runtime.image).rpartition("/")[2]
    yield uncapped(runtime, workload, product)
    yield unread(runtime, workload, product, "whose limits connguard does not read")


def uncapped(runtime: Runtime, workload: Workload, product: str) -> Pooler:
    cap = ranges.unknown("server_connections", f"the settings of {product} are not read", runtime.source)
    route = Route(Endpoint("its backend", runtime.source), cap=lambda logins: cap)
    return Pooler(
        workload.id, workload.name, workload.source, (route,), namespace=workload.namespace, labels=workload.labels
    )


def unread(runtime: Runtime, workload: Workload, product: str, why: str) -> Finding:
    closing = Declaration("poolers", workload.name, _TO_DECLARE)
    return gap(Rule.UNMODELLED_POOLER, workload.id, f"{workload.name} runs {product}, {why}.", runtime.source, closing)
