"""RDS's and RDS Proxy's metrics in CloudWatch."""

import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from connguard.catalog import Row, table
from connguard.live.aws.api import Json, Service, open_session
from connguard.live.history import History, no_history
from connguard.live.snapshot import SourceError, unread
from connguard.live.sources import Account
from connguard.model.address import RDS
from connguard.model.facts import Database, Pooler
from connguard.model.fleet import Fleet
from connguard.model.history import HighWater, Measure

MONITOR = "CloudWatch"


def read_cloudwatch(
    account: Account, facts: Mapping[str, Database | Pooler], fleet: Fleet, days: int, timeout: int
) -> History:
    """For those of the fleet's servers and proxies whose facts, given by the fleet's ids, have a name in RDS."""
    try:
        service = Service(open_session(account), "cloudwatch", timeout)
    except SourceError:
        return History()  # reading the account has said why
    history, now = History(), datetime.now(UTC)
    end = now.replace(second=0, microsecond=0) + timedelta(minutes=1)
    for id, fact in facts.items():
        target = fleet.servers.get(id) or fleet.proxies.get(id)
        address = next((each for each in fact.addresses if each.kind == RDS), None)
        if not (target and address):
            continue
        rows = [row for row in table("live")["cloudwatch"] if row["key"] == address.key]
        queries = [_query(position, row, address.name) for position, row in enumerate(rows)]
        answer = service.get("get_metric_data", MetricDataQueries=queries, StartTime=end - timedelta(days), EndTime=end)
        results = (answer or {}).get("MetricDataResults", ())
        marks = list(_marks(results, rows, id, days))
        history.marks += marks
        if any(each.get("StatusCode") in ("Forbidden", "InternalError") for each in results):
            history.findings.append(unread(f"{MONITOR}'s figures for {target.name}", "AWS gave only part of them"))
        elif answer is not None and not marks:
            history.findings.append(no_history(MONITOR, id, target.name, days))
    history.findings += service.gaps.values()
    return history


def _query(position: int, row: Row, name: str) -> Json:
    dimensions = [{"Name": key, "Value": value or name} for key, value in row["dimensions"].items()]
    metric = {"Namespace": "AWS/RDS", "MetricName": row["metric"], "Dimensions": dimensions}
    return {"Id": f"q{position}", "MetricStat": {"Metric": metric, "Period": row["period"], "Stat": row["statistic"]}}


def _marks(results: Sequence[Json], rows: Sequence[Row], target: str, days: int) -> Iterator[HighWater]:
    """A query comes back once on each page."""
    best: dict[Measure, tuple[float, datetime]] = {}
    for result in results:
        row = rows[int(result["Id"][1:])]
        measure = Measure(row["measure"])
        for value, time in zip(result.get("Values", ()), result.get("Timestamps", ()), strict=False):
            point = value / row.get("per_unit", 1), time
            best[measure] = max(point, best.get(measure, point))
    for measure, (value, time) in best.items():
        yield HighWater(target, measure, math.ceil(value), time.astimezone(UTC).date(), MONITOR, days)
