"""Cloudflare Workers, and Hyperdrive: a transaction-mode pooler with no client limit."""

from connguard.catalog import table
from connguard.model import ranges
from connguard.model.address import Address
from connguard.model.containers import Endpoint
from connguard.model.facts import Pooler, Route
from connguard.model.pooling import Traits
from connguard.model.ranges import Range
from connguard.model.source import Origin, Source
from connguard.model.values import Value

WORKER = "Cloudflare Worker"
ANY = Address("Hyperdrive", "any")  # an id in a wrangler file does not say which configuration it is
_LIMIT = "origin_connection_limit"


def workers(source: Source | None) -> Range:
    return ranges.unknown("instances", "Cloudflare starts as many as the requests need", source)


def cap(limit: Value) -> Range:
    low, high = table("apps")["hyperdrive"]["default"]
    return limit.count(_LIMIT, Range(low, high, Origin.DEFAULT, _LIMIT, limit.source, "Hyperdrive, by plan"))


def unseen_cap(source: Source | None) -> Range:
    facts = table("apps")["hyperdrive"]
    return Range(facts["least"], facts["most"], Origin.UNKNOWN, _LIMIT, source, "it is set outside the files")


def pooler(id: str, name: str, origin: Endpoint, limit: Range, addresses: tuple[Address, ...]) -> Pooler:
    route = Route(origin, cap=lambda logins: limit)
    traits = Traits("hyperdrive", tracks_prepared=True)
    return Pooler(id, name, origin.source, (route,), mode="transaction", addresses=addresses, traits=traits)
