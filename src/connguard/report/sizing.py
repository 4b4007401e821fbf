"""What `connguard size` found, for a terminal or as JSON."""

import json
from collections.abc import Sequence

from connguard.budget.sizing import Sizing
from connguard.model.names import title_of
from connguard.model.result import Judged, ServerResult, Status
from connguard.model.source import Origin
from connguard.report.json_report import figure
from connguard.report.page import Page
from connguard.report.text import View, clean

_VERDICTS = {Status.OK: "fits", Status.OVER: "does not fit", Status.INCOMPLETE: "may not fit"}


def terminal(sizings: Sequence[Sizing], view: View) -> str:
    page = Page(view)
    for sizing in sizings:
        connection = sizing.client.connections[0]
        page.heading(f"{sizing.environment} · {title_of(sizing.client)} needs a pool of {sizing.pool:,}")
        page.line("  instances  processes  rate for each  pool  mean wait")
        for need in sizing.needs:
            rate, wait = f"{need.rate:,.1f}/s", f"{need.wait * 1000:,.2f} ms"
            page.line(f"  {need.instances:>9,}  {need.processes:>9,}  {rate:>13}  {need.pool:>4,}  {wait:>9}")
        page.gap()
        page.bullet(f"Its pool is {connection.pool} now.", connection.pool.source)
        if connection.processes.origin in (Origin.ASSUMED, Origin.UNKNOWN):
            page.bullet("Its number of processes is not known. With more of them, each needs less.")
        for judged in sizing.affected:
            page.bullet(f"A pool of {sizing.pool:,} {_VERDICTS[judged.status]} {_standing(judged)}.")
    return f"{str(page).strip()}\n"


def _standing(judged: Judged) -> str:
    if isinstance(judged, ServerResult):
        return f"{title_of(judged.server)}: peak {judged.peak}, budget {judged.budget}"
    return f"{title_of(judged.proxy)}: clients {judged.clients}, client limit {judged.client_limit}"


def as_json(sizings: Sequence[Sizing], view: View) -> str:
    workloads = [
        {
            "environment": clean(sizing.environment),
            "id": clean(sizing.client.id),
            "name": clean(sizing.client.name),
            "status": sizing.status,
            "pool": sizing.pool,
            "current_pool": figure(sizing.client.connections[0].pool, view),
            "scales": [need._asdict() for need in sizing.needs],
            "targets": [{"id": clean(each.target.id), "status": each.status} for each in sizing.affected],
        }
        for sizing in sizings
    ]
    return f"{json.dumps({'version': 1, 'workloads': workloads})}\n"
