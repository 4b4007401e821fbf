"""What the PostgreSQL, MySQL and PgBouncer exporters have told Prometheus, matched to the fleet by their labels."""

import time
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime

from connguard.catalog import table
from connguard.live.history import History, no_history
from connguard.live.history.prometheus_api import Labels, query
from connguard.live.sessions import by_name_in
from connguard.live.snapshot import SourceError, unread
from connguard.live.sources import Prometheus
from connguard.model.fleet import Fleet, Proxy, Server
from connguard.model.history import HighWater, Measure
from connguard.model.names import matches

MONITOR = "Prometheus"

Target = Server | Proxy
Peak = tuple[float, date]

_DAY = 86_400
_EXPORTER = "connguard_exporter"  # a label that says which query a series came from
_DAILY_PEAK = 'label_replace(max_over_time(({})[1d:15s]), "{}", "{}", "", "")'


def read_prometheus(server: Prometheus, chosen: Mapping[str, str], fleet: Fleet, days: int, timeout: int) -> History:
    """`chosen` has the labels that --series gives, by a target's id."""
    targets: list[Target] = [*(each for each in fleet.servers.values() if not each.ignored), *fleet.proxies.values()]
    found: dict[str, list[Peak]] = {target.id: [] for target in targets}
    try:
        series = _peaks(server, "", days, timeout) if found.keys() - chosen.keys() else {}
        for labels, peak in series.items():
            if (owner := _owner(labels, targets, list(series))) and owner.id not in chosen:
                found[owner.id].append(peak)
        for target in (each for each in targets if each.id in chosen):
            own = _peaks(server, chosen[target.id], days, timeout)
            found[target.id] = [peak for labels, peak in own.items() if _can_be(labels, target)]
    except SourceError as error:
        return History([], [unread(MONITOR, error)])
    advice = " Name its series with --series NAME='job=\"...\"'."
    if not any(found.values()):
        return History([], [unread(MONITOR, f"it has no series that fits a database or pooler.{advice[:-1]}")])
    history = History()
    for target in targets:
        if found[target.id]:
            value, day = max(found[target.id])
            measure = Measure.CONNECTIONS if isinstance(target, Server) else Measure.CLIENTS
            history.marks.append(HighWater(target.id, measure, round(value), day, MONITOR, days))
        elif isinstance(target, Server) or target.traits.kind in ("pgbouncer", ""):
            history.findings.append(no_history(MONITOR, target.id, target.name, days, advice))
    return history


def _peaks(server: Prometheus, selector: str, days: int, timeout: int) -> dict[Labels, Peak]:
    """One request for each day, since two weeks at once can pass Prometheus's limit on samples."""
    peaks: dict[Labels, Peak] = {}
    midnight = time.time() // _DAY * _DAY
    expression = " or ".join(
        _DAILY_PEAK.format(row["query"].replace("LABELS", selector), _EXPORTER, name)
        for name, row in table("live")["prometheus"].items()
    )
    # Whole days in UTC, so that each mark has a date. Today's ends in the future, which holds no samples.
    for start in (midnight - _DAY * back for back in range(days + 1)):
        day = datetime.fromtimestamp(start, UTC).date()
        for labels, value in query(server, expression, start + _DAY - 1, timeout).items():
            peaks[labels] = max((value, day), peaks.get(labels, (value, day)))
    return peaks


def _can_be(labels: Labels, target: Target) -> bool:
    row = table("live")["prometheus"].get(dict(labels).get(_EXPORTER), {})
    if isinstance(target, Proxy):
        return bool(row.get("of") == "pooler")
    return row.get("of") == "database" and (not target.engine or matches(row["engines"], [target.engine]))


def _owner(labels: Labels, targets: Sequence[Target], every: Sequence[Labels]) -> Target | None:
    """The one whose name is in a label, or the only one that could have the only series of its sort."""
    fitting = [target for target in targets if _can_be(labels, target)]
    values = dict(labels)
    for key in table("live")["prometheus_labels"]["naming"]:
        if owner := by_name_in(values.get(key, ""), {each.name: each for each in fitting}):
            return owner
    # An exporter that has moved to another pod is still the same one.
    passing = table("live")["prometheus_labels"]["passing"]
    rivals = {
        frozenset(pair for pair in each if pair[0] not in passing or "pod" not in dict(each))
        for each in every
        if fitting and _can_be(each, fitting[0])
    }
    return fitting[0] if len(fitting) == len(rivals) == 1 else None
