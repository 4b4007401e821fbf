"""Poolers whose settings are not read: each is a gap until it is declared."""

import re
from collections.abc import Iterator

from connguard.catalog import Row
from connguard.containers.endpoints import read_endpoint
from connguard.containers.servers import image_path
from connguard.formats.masked import Mask
from connguard.model import ranges
from connguard.model.containers import Endpoint, Runtime
from connguard.model.facts import Pooler, Route, Workload
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.rules import Rule

_TO_DECLARE = (("database", "<name>"), ("server_connections", "N"), ("client_connections", "N"))


def pooler(runtime: Runtime, workload: Workload, image: Row) -> Iterator[Pooler | Finding]:
    product = image.get("product") or image_path(runtime.image).rpartition("/")[2]
    cap = ranges.unknown("server_connections", f"the settings of {product} are not read", runtime.source)
    yield Pooler(
        workload.id,
        workload.name,
        workload.source,
        (Route(_backend(runtime, image), cap=lambda logins: cap),),
        namespace=workload.namespace,
        labels=workload.labels,
    )
    message = f"{workload.name} runs {product}, whose limits connguard does not read."
    yield gap(
        Rule.UNMODELLED_POOLER, workload.id, message, runtime.source, Declaration("poolers", workload.name, _TO_DECLARE)
    )


def _backend(runtime: Runtime, image: Row) -> Endpoint:
    """The first backend, from a host or from a list of number:host:port."""
    for name in image.get("backends", ()):
        if value := runtime.env.get(name):
            mask = Mask()
            host = re.sub(r"^[0-9]+:", "", mask.hide(value)).partition(",")[0].partition(":")[0]
            return read_endpoint(name, mask.restore(host, value.source))
    return Endpoint("its backend", runtime.source)
