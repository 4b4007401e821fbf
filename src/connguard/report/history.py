"""The high-water marks that monitoring has seen, each in its place among the predicted rungs."""

from collections.abc import Iterator, Sequence

from connguard.model.history import HighWater, Measure
from connguard.model.names import title_of
from connguard.model.ranges import Count, Range
from connguard.model.result import Judged, Result
from connguard.report.breaking import RUNGS
from connguard.report.text import clean, short


def ladders(result: Result, marks: Sequence[HighWater]) -> Iterator[tuple[str, list[str]]]:
    """A title and its lines, for each database or pooler that has a mark."""
    for judged in (each for environment in result.environments for each in environment.judged):
        if own := [mark for mark in marks if mark.target == judged.target.id]:
            days = own[0].days
            yield f"{title_of(judged.target)}: the last {days} day{'s' * (days > 1)}", _lines(judged, own)


def _lines(judged: Judged, marks: Sequence[HighWater]) -> list[str]:
    rows: list[tuple[Count, str]] = [(figure.high, _line(name, short(figure))) for name, figure in _rungs(judged)]
    others = []
    for mark in marks:
        when = f"{mark.monitor}, {mark.day}"
        if mark.measure in (Measure.CONNECTIONS, Measure.CLIENTS):
            rows.append((mark.value, _line("most observed", f"{mark.value:,}", when)))
        else:
            others.append(_line(mark.measure, mark.amount.removesuffix(f" {mark.measure}"), when))
    return [*(line for _, line in sorted(rows, key=lambda row: row[0])), *others]


def _rungs(judged: Judged) -> list[tuple[str, Range]]:
    limit = [] if judged.limit.is_unlimited else [("limit", judged.limit)]
    return [*zip(RUNGS, judged.rungs, strict=True), *limit]


def _line(name: str, amount: str, note: str = "") -> str:
    return f"{name:<22}{amount:>9}  {note}".rstrip()


def as_json(mark: HighWater) -> dict[str, object]:
    return {
        "target": clean(mark.target),
        "measure": mark.measure,
        "value": mark.value,
        "day": mark.day.isoformat(),
        "monitor": mark.monitor,
        "days": mark.days,
    }
