"""What clients need of their sessions, held against the poolers that their connections go through."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from connguard import catalog
from connguard.assemble.connections import WHICH_CONNECTION
from connguard.catalog import Row
from connguard.config import Config
from connguard.model.fleet import Client, Fleet, Link, Proxy
from connguard.model.hazards import Hazard, Need, SessionUse
from connguard.model.names import matches, names_of
from connguard.model.rules import Rule
from connguard.model.values import Value


class _Hop(NamedTuple):
    """A pooler that may share a client's server connection with others."""

    proxy: Proxy
    doubt: str


def with_hazards(fleet: Fleet, entries: Mapping[str, Value], config: Config) -> Fleet:
    """`entries` has the config of each pooler."""
    found: dict[object, Hazard] = {}
    for client in fleet.clients if fleet.proxies else ():
        if client.instances.high and any(_may_be_shared(fleet.proxies.get(id), fleet) for id in client.targets):
            for use, links in client.session_uses():
                hazard = _hazard(client, use, links, fleet, entries)
                if hazard and hazard.rule not in fleet.muted and not _is_accepted(hazard, client, config):
                    is_told_once = hazard.doubt and use.need is Need.NAMED_STATEMENTS
                    key = client.id, use.what, None if is_told_once else use.source
                    found[key] = min(found.get(key, hazard), hazard, key=lambda each: bool(each.doubt))
    return replace(fleet, hazards=tuple(found.values())) if found else fleet


def _may_be_shared(proxy: Proxy | None, fleet: Fleet) -> bool:
    return bool(proxy and (proxy.mode != "session" or proxy.targets & fleet.proxies.keys()))


def _hazard(
    client: Client, use: SessionUse, links: Sequence[Link], fleet: Fleet, entries: Mapping[str, Value]
) -> Hazard | None:
    """It is certain only if it is on every link that the use may take."""

    def on(link: Link) -> Hazard | None:
        met = (_at(hop, client, use, fleet, entries[hop.proxy.id]) for hop in _hops(link, fleet))
        return min(filter(None, met), key=lambda each: bool(each.doubt), default=None)

    on_each = [on(link) for link in links]
    hazard = max(filter(None, on_each), key=lambda each: bool(each.doubt), default=None)
    if hazard and not all(on_each):
        return replace(hazard, doubt=WHICH_CONNECTION)
    return hazard


def _hops(link: Link, fleet: Fleet, doubt: str = "", passed: frozenset[str] = frozenset()) -> Iterator[_Hop]:
    if link.assumed or link.targets[1:]:
        doubt = "its connection may not go there"
    for proxy in (fleet.proxies[id] for id in link.targets if id in fleet.proxies and id not in passed):
        modes = proxy.traits.modes
        mode = proxy.mode or (modes.get(link.login[0], modes.get("*", "")) if link.login[0] else "")
        if mode != "session":
            yield _Hop(proxy, doubt or ("" if mode or proxy.traits.pins else "the pooler's mode is not known"))
        for outlet in proxy.outlets if link.outlet is None else proxy.outlets[link.outlet : link.outlet + 1]:
            yield from _hops(outlet.link, fleet, doubt, passed | {proxy.id})


def _at(hop: _Hop, client: Client, use: SessionUse, fleet: Fleet, entry: Value) -> Hazard | None:
    traits = hop.proxy.traits
    facts: Row = catalog.table("hazards")["poolers"].get(traits.kind, {})
    engine = _engine_behind(hop.proxy, fleet)
    is_affected = use.pins and facts.get("reports_pinning") if traits.pins else use.breaks
    if not is_affected or (use.engine and engine and use.engine != engine):
        return None
    is_named = use.need is Need.NAMED_STATEMENTS and not traits.pins
    doubt = _tracking_doubt(hop.proxy, facts, entry) if is_named else _keeping_doubt(hop.proxy, facts, use, engine)
    if doubt is None:
        return None
    if traits.pins:
        use = replace(use, fix=use.pinning_fix or use.fix)
        doubt = doubt or ("the engine is not known" if use.engine and not engine else "")
    elif is_named and "tracking" in facts:
        use = replace(use, fix=f"{use.fix}, or {facts['tracking']}")
    rule = Rule.PINNED_PROXY if traits.pins else Rule.PREPARED_STATEMENTS if is_named else Rule.SESSION_STATE
    return Hazard(rule, client.id, hop.proxy.id, use, hop.doubt or use.doubt or doubt)


def _engine_behind(proxy: Proxy, fleet: Fleet) -> str:
    names = (server.engine for id in sorted(proxy.targets) if (server := fleet.servers.get(id)))
    engine = next(filter(None, names), "postgres" if proxy.traits.kind and not proxy.traits.pins else "")
    return engine and ("postgres" if "postgres" in engine else "mysql")


def _tracking_doubt(proxy: Proxy, facts: Row, entry: Value) -> str | None:
    """None if it tracks named statements, and empty if it surely does not."""
    tracks, declared = proxy.traits.tracks_prepared, entry.child("prepared_statements").flag()
    if tracks is None and proxy.traits.version and "tracks_by_default_from" in facts:
        tracks = proxy.traits.version >= tuple(facts["tracks_by_default_from"])
    tracks = tracks if declared is None else declared
    return None if tracks else "whether the pooler tracks them is not known" if tracks is None else ""


def _keeping_doubt(proxy: Proxy, facts: Row, use: SessionUse, engine: str) -> str | None:
    """None if it keeps this for the client, and empty if it surely does not."""
    settings = proxy.traits.settings
    if use.parameter in re.findall(r"[\w.]+", settings.get(facts.get("parameters_in", ""), "").lower()):
        return "PostgreSQL 18 and Citus let the pooler track it" if use.parameter in facts["unreported"] else None
    for row in facts.get("keeps", ()):
        is_set = bool(re.fullmatch(row.get("when") or row["unless"], settings.get(row["setting"], "")))
        if row["need"] == use.need and row.get("engine", engine) == engine and is_set == ("when" in row):
            doubt: str | None = row.get("doubt")
            return doubt
    return ""


def _is_accepted(hazard: Hazard, client: Client, config: Config) -> bool:
    file = hazard.use.source.file if hazard.use.source else ""
    return any(
        entry.child("rule").spelling() in ("", hazard.rule)
        and matches([config.path(entry.child("file"))], [file])
        and matches([entry.child("workload").spelling() or "*"], names_of(client))
        for entry in config.top.child("accepted_hazards").elements()
    )
