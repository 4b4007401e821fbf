"""How many runs of scheduled work can be under way at once."""

from datetime import datetime
from functools import cache
from itertools import islice, pairwise

from connguard.model import ranges
from connguard.model.patterns import regex
from connguard.model.ranges import INFINITE, Range, Role
from connguard.model.values import Value

_SECONDS = {"m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
_RATE = regex(r"(?:rate\(|@every)\s*(\d{1,6})\s*([mhd])")
_NICKNAMES = {"@hourly": "h", "@daily": "d", "@midnight": "d", "@weekly": "w", "@monthly": "w", "@yearly": "w"}
_SAMPLED_RUNS = 130  # two hours of the quickest schedule, which shows every gap that there is
_OVERLAP = ranges.Operation("runs that overlap", lambda each: _runs(*each), falling=(1,))


def overlapping_runs(duration: Range, schedule: Value) -> Range:
    """`duration` is in seconds. No scheduler starts more than one run a minute."""
    if seconds := _shortest_gap(schedule.text() or ""):
        gap = ranges.written(seconds, "seconds between runs", schedule.source)
    else:
        gap = ranges.unknown("seconds between runs", "its schedule is not known", schedule.source, _SECONDS["m"])
    runs = ranges.compute(_OVERLAP, (duration, gap), "overlapping runs").playing(Role.GIVEN)
    return ranges.written(1, "scheduled run", schedule.source).playing(Role.GIVEN) if runs.high == 1 else runs


def _runs(duration: ranges.Count, gap: ranges.Count) -> ranges.Count:
    return 1 if duration <= gap else INFINITE if duration == INFINITE else -(-duration // gap)


@cache
def _shortest_gap(schedule: str) -> int | None:
    if rate := _RATE.match(schedule):
        return int(rate[1]) * _SECONDS[rate[2]]
    if schedule in _NICKNAMES or schedule.startswith("at("):
        return _SECONDS[_NICKNAMES.get(schedule, "w")]
    from cronsim import CronSim, CronSimError

    fields = [field for field in schedule.removeprefix("cron(").split() if "TZ=" not in field]
    if schedule.startswith("cron("):  # AWS numbers the days differently, and nothing there runs for a day
        fields[2:] = ["*"] * 3
    try:
        runs = list(islice(CronSim(" ".join(fields).replace("?", "*"), datetime(2024, 1, 1)), _SAMPLED_RUNS))
    except (CronSimError, ValueError):  # it lets through what int() refuses
        return None
    return min((int((later - earlier).total_seconds()) for earlier, later in pairwise(runs)), default=None)
