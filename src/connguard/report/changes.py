"""What a change did, in words: the lead of every report that has a base."""

from collections.abc import Sequence

from connguard.model.change import Cause, Change, Comparison, Load, Loosening
from connguard.model.ranges import INFINITE, Range
from connguard.model.result import Result, Status
from connguard.model.rules import Rule
from connguard.model.source import Origin
from connguard.report import hazards
from connguard.report.breaking import is_accepted


def title(load: Load) -> str:
    return f"{load.environment} · {load.name}"


def step(before: Range | None, after: Range | None) -> str:
    """Such as "120 → 310", or one figure if they are the same."""
    was, now = ("none" if figure is None else str(figure) for figure in (before, after))
    return now if was == now else f"{was} → {now}"


def peaks(change: Change) -> str:
    return step(*(side.peak if side else None for side in (change.before, change.after)))


def budgets(change: Change) -> str:
    return step((change.before or change.load).budget, change.load.budget)


def movement(change: Change) -> str:
    """Such as "goes from 120 to 310 of 149 connections"."""
    before, after = change.before, change.after
    if after is None:
        return "is gone"
    allowed = f"of {after.budget} connections" if after.budget.is_exact else f"connections (budget: {after.budget})"
    if before is None:
        return f"starts at {after.peak} {allowed}"
    moves = before.peak.ends != after.peak.ends
    was, now = (str(side.peak).replace(" to ", "-") for side in (before, after))  # one "to" in the sentence
    text = f"goes from {was} to {now}" if moves else f"stays at {after.peak}"
    if not moves and any(cause.harm == INFINITE and not cause.on_budget for cause in change.causes):
        text = f"grows, and is still {after.peak}"
    earlier = "" if before.budget.ends == after.budget.ends else f", where the budget was {before.budget}"
    return f"{text} {allowed}{earlier}"


def standing(change: Change) -> str:
    if change.after is None:
        return "gone"
    if change.after.database and is_accepted(change.after.database):
        return "accepted"
    if change.after.status == Status.OK:
        return "fits" if not change.before or change.before.status == Status.OK else "fits now"
    if change.after.status == Status.INCOMPLETE:
        return "cannot be judged"
    if change.blame != Status.OVER:
        return "still over"
    return "further over" if change.before and change.before.status == Status.OVER else "over"


def setting(cause: Cause) -> str:
    """Such as "maxReplicas 12 → 40"."""
    before, after = cause.before, cause.after
    if not cause.label:
        return f"added with a peak of {after}" if after else "removed"
    if before and after:
        if after.is_open and not before.is_open:
            return f"{before.label or cause.label} {before} → unknown"
        is_supposed = after.origin is Origin.DECLARED and not after.source  # by --set, which has names of its own
        renamed = "" if is_supposed or before.label in ("", after.label) else f"{after.label} "
        return f"{before.label or cause.label} {before} → {renamed}{after}"
    return f"{cause.label} {after} added" if after else f"{cause.label} {before} removed"


def effect(cause: Cause) -> str:
    """Such as "+175"; empty where a bound came or went, which the setting shows."""
    if abs(cause.effect) == INFINITE:
        return ""
    return f"{'budget ' * cause.on_budget}{cause.effect:+,}".replace("-", "−")


def detail(cause: Cause) -> str:
    """Such as "maxReplicas 12 → 40, +175"."""
    size = effect(cause) if cause.label or (cause.before and cause.before.is_exact) else ""
    return f"{setting(cause)}, {size}" if size else setting(cause)


def explanation(cause: Cause) -> str:
    return f"{cause.subject}: {detail(cause)}"


def loosening_text(loosening: Loosening) -> str:
    return f"{loosening.setting}: {loosening.edit}"


def headline(comparison: Comparison) -> str:
    """The verdict on the change, as one sentence."""
    if not comparison.decides:
        return f"{_first_of(comparison.changes, 'changed')}." if comparison.changes else "No figure differs."
    blamed = [change for change in comparison.changes if change.blame == comparison.blame != Status.OK]
    gaps = len(comparison.new_gaps)
    if comparison.new_hazards and not blamed:
        return f"This change adds {hazards.tally(comparison.new_hazards)}."
    if comparison.blame == Status.OVER:
        return f"Over budget: {_first_of(blamed)}."
    if blamed:
        return f"Cannot be judged: {_first_of(blamed)}."
    if any(gap.rule is Rule.LOOSENED_CONFIG for gap in comparison.new_gaps):
        return "Cannot be judged: this change passes only because it also loosens the config."
    if sizes := sum(gap.rule is Rule.UNFOLLOWED_SIZE for gap in comparison.new_gaps):
        return (
            f"Cannot be judged: this change alters {sizes:,} {'size' if sizes == 1 else 'sizes'} that no sum follows."
        )
    if gaps:
        return f"Cannot be judged: this change leaves {gaps:,} new {'gap' if gaps == 1 else 'gaps'}."
    loosens = " It loosens the config." * bool(comparison.loosenings)
    if comparison.after.status == Status.OK:
        has_accepted = any(is_accepted(each) for env in comparison.after.environments for each in env.servers)
        bound = "connection budget or its accepted peak" if has_accepted else "connection budget"
        return f"All clear: every database is within its {bound}.{loosens}"
    debt = "overrun" if comparison.after.status == Status.OVER else "gap"
    return f"This change makes nothing worse, but an earlier {debt} remains.{loosens}"


def declared_figures(result: Result) -> list[str]:
    """Such as "api: pool 5, instances 4". These are copies, where the other figures are read from the files."""
    figures: dict[str, dict[str, None]] = {}
    for each in (each for env in result.environments for each in env.fleet.declared):
        if each.figure.origin is Origin.DECLARED:
            figures.setdefault(each.name, {})[f"{each.key} {each.figure}"] = None
    return [f"{name}: {', '.join(own)}" for name, own in figures.items()]


def _first_of(changes: Sequence[Change], how: str = "got worse") -> str:
    others = f", and {len(changes) - 1:,} more {how}" if len(changes) > 1 else ""
    return f"{title(changes[0].load)} {movement(changes[0])}{others}"
