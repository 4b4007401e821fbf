"""The JSON report. Fields may be added; none is ever renamed."""

from typing import Any

from connguard.budget.room import room_left
from connguard.model.findings import Finding, Kind
from connguard.model.fleet import Client, Connection, Link
from connguard.model.ranges import INFINITE, Count, Range, constant
from connguard.model.result import EnvironmentResult, Judged, Offer, ProxyResult, Result, ServerResult
from connguard.model.source import Origin, Source
from connguard.report.breaking import Bounds
from connguard.report.declarations import closing_lines
from connguard.report.text import View, clean

VERSION = 1
LEVELS = {Kind.OVER: "error", Kind.GAP: "warning", Kind.QUESTION: "warning", Kind.HAZARD: "warning"}  # else a note

Json = dict[str, Any]


def build(result: Result, view: View) -> Json:
    bounds = Bounds(result)
    return {
        "version": VERSION,
        "status": result.status,
        "findings": [_finding(finding, bounds, view) for finding in result.findings],
        "environments": [_environment(environment, view) for environment in result.environments],
        "remedies": [_remedy(offer, view) for offer in result.offers],
        "files_read": result.files_read,
    }


def figure(number: Range, view: View) -> Json:
    found: Json = {
        "low": None if number.low == INFINITE else number.low,
        "high": None if number.high == INFINITE else number.high,
        "origin": number.origin,
    }
    if number.source:
        found["source"] = place(number.source, view)
    if number.note:
        found["note"] = clean(number.note)
    return found


def place(source: Source | None, view: View) -> Json:
    if source is None:
        return {"file": None, "line": None}
    return {"file": clean(source.file if source.origin is Origin.LIVE else view.path(source.file)), "line": source.line}


def _finding(finding: Finding, bounds: Bounds, view: View) -> Json:
    threshold = bounds.of([finding])
    return {
        "rule": finding.rule,
        "level": LEVELS.get(finding.kind, "note"),
        "message": clean(finding.message),
        **place(finding.source, view),
        "kind": finding.kind,
        "subject": clean(finding.subject),
        "environment": clean(finding.environment) or None,
        "closed_by": "\n".join(map(clean, closing_lines(finding))) or None,
        "threshold": threshold
        and {
            "setting": threshold.key,
            "most": None if threshold.most == INFINITE else threshold.most,
            "certain": threshold.is_certain,
        },
    }


def _remedy(offer: Offer, view: View) -> Json:
    remedy = offer.remedy
    return {
        "number": offer.number,
        "environment": clean(offer.environment),
        "target": clean(offer.target.id),
        "kind": remedy.kind,
        "summary": clean(remedy.summary),
        "cautions": [clean(caution) for caution in remedy.cautions],
        "partial": remedy.is_partial,
        "starves": remedy.starves,
        "peak": figure(remedy.peak, view),
        "edits": [
            {"setting": clean(edit.setting.label), "from": figure(edit.setting, view), "to": edit.to}
            for edit in remedy.edits
        ],
    }


def _environment(environment: EnvironmentResult, view: View) -> Json:
    room = room_left(environment, environment.fleet.clients)
    return {
        "name": clean(environment.name),
        "status": environment.status,
        "units": [clean(unit) for unit in environment.fleet.units],
        "databases": [_database(server, view) for server in environment.servers],
        "poolers": [_pooler(proxy, view) for proxy in environment.proxies],
        "workloads": [_workload(client, room.get(client.id), view) for client in environment.fleet.clients],
    }


def _figures(view: View, **figures: Range) -> Json:
    return {key: figure(number, view) for key, number in figures.items()}


def _database(result: ServerResult, view: View) -> Json:
    server = result.server
    return {
        "id": clean(server.id),
        "name": clean(server.name),
        "status": result.status,
        "verdict": clean(result.verdict) or None,
        **_figures(view, max_connections=server.max_connections, reserved=server.reserved, admin=result.admin),
        **_figures(view, headroom=server.headroom, budget=result.budget, steady=result.steady, peak=result.peak),
        **_figures(view, limit=result.usable, held=result.held, needs=result.needs),
        **_breaking(result, view),
    }


def _breaking(result: Judged, view: View) -> Json:
    tipping = result.tipping
    return {
        **_figures(view, rest=result.rest, rest_peak=result.rest_peak),
        "severity": result.severity,
        "tipping_point": tipping
        and {
            "workload": clean(tipping.client.id),
            "instance": tipping.instance,
            "of": tipping.of,
            "after": [clean(client.id) for client in tipping.after],
        },
    }


def _pooler(result: ProxyResult, view: View) -> Json:
    return {
        "id": clean(result.proxy.id),
        "name": clean(result.proxy.name),
        "status": result.status,
        "database": _target(result.proxy.outlets[0].link),
        **_figures(view, clients=result.clients, client_limit=result.client_limit, server=result.server),
        **_figures(view, steady=result.steady),
        **_breaking(result, view),
    }


def _workload(client: Client, room: Count | None, view: View) -> Json:
    return {
        "id": clean(client.id),
        "name": clean(client.name),
        "kind": clean(client.kind),
        "why": clean(client.why),
        **_figures(view, instances=client.instances, peak_instances=client.peak_instances),
        "rest_instances": figure(client.at_rest().instances, view),
        "room": None if room is None else figure(constant(room), view),
        "connections": [_connection(connection, view) for connection in client.connections],
    }


def _connection(connection: Connection, view: View) -> Json:
    return {
        "target": _target(connection.link),
        "why": clean(connection.link.why),
        **_figures(view, pool=connection.pool, processes=connection.processes, per_instance=connection.per_instance),
    }


def _target(link: Link) -> str | None:
    return clean(link.targets[0]) if len(link.targets) == 1 else None
