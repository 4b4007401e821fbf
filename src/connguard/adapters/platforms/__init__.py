"""Each platform's arithmetic, apart from the file format that describes it."""

from connguard.catalog import table
from connguard.model.ranges import ZERO, Range
from connguard.model.values import Value


def minimum(value: Value, label: str) -> Range:
    """For `fewest`. Without one, a platform scales down to one instance or none."""
    return value.count(label, ZERO).from_zero()


def setting(value: Value, label: str, default: str) -> Range:
    """A count, or for an absent one the row `default` of catalog/platforms.toml."""
    row = table("platforms")[default]
    return value.count_or(label, row["value"], row["whose"])
