"""How many requests one instance serves at once."""

from connguard.model.ranges import Range
from connguard.model.values import Value


def requests_at_once(setting: Value, label: str) -> Range | None:
    """Only when it is written. 0 stands for the platform's default, or for no limit."""
    return setting.count(label) if (setting.integer() or 0) > 0 else None
