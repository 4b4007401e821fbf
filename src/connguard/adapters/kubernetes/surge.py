"""The pods that a rolling update adds."""

from connguard.adapters.kubernetes.defaults import default
from connguard.formats.shapes import spelled
from connguard.model import ranges
from connguard.model.facts import Surge, no_surge
from connguard.model.ranges import ZERO, Range
from connguard.model.values import Scalar, Value

LONGEST_QUICK_SHUTDOWN = 60  # seconds; a pod that may take longer is still there when the rollout ends


def max_surge(setting: Value) -> Surge:
    """A count or a percentage. One rollout never adds more than a second full set."""
    text = (setting.text() or "").strip()
    if setting.present and not text.endswith("%"):
        count = setting.count("maxSurge").from_zero()
        return lambda instances: ranges.smallest((instances, count))
    written = Scalar(text[:-1], setting.source).count("maxSurge") if text else default("maxSurge", setting.source)
    percent = written.as_percentage()
    if percent.high <= 100:
        return lambda instances: ranges.percent_up(instances, percent)
    return lambda instances: ranges.smallest((instances, ranges.percent_up(instances, percent)))


def rolling(setting: Value, template: Value) -> Surge:
    grace = template.get("spec", "terminationGracePeriodSeconds")
    if not grace.present or (seconds := grace.count("terminationGracePeriodSeconds")).high <= LONGEST_QUICK_SHUTDOWN:
        return max_surge(setting)
    lingers = ranges.compute(_OUTLIVES_THE_ROLLOUT, (seconds,))
    return lambda instances: ranges.largest((max_surge(setting)(instances), instances * lingers))


def by_strategy(strategy: Value, template: Value, parameters: str = "rollingUpdate") -> Surge:
    """Of a Deployment and its like."""
    kind = strategy.child("type")
    if kind.text() == "Recreate":
        return no_surge
    surge = rolling(spelled(strategy, parameters, "maxSurge"), template)
    if kind.present and kind.text() is None:
        return lambda instances: ranges.one_of((ZERO, surge(instances)))
    return surge


def second_set(label: str, setting: Value) -> Range:
    """The 1 that `rollouts.doubling` cites."""
    return ranges.written(1, label, setting.source)


_OUTLIVES_THE_ROLLOUT = ranges.Operation(
    f"1 if above {LONGEST_QUICK_SHUTDOWN} seconds", lambda seconds: int(seconds[0] > LONGEST_QUICK_SHUTDOWN)
)
