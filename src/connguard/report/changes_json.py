"""What a change did: the `comparison` of the JSON report."""

from connguard.model.change import Cause, Change, Comparison, Load
from connguard.model.findings import Finding
from connguard.model.ranges import INFINITE
from connguard.report import changes
from connguard.report.json_report import Json, figure, place
from connguard.report.text import View, clean


def build(comparison: Comparison, view: View) -> Json:
    return {
        "base": clean(comparison.base),
        "status": comparison.blame,
        "base_status": comparison.before.status,
        "summary": clean(changes.headline(comparison)),
        "changes": [_change(change, view) for change in comparison.changes],
        "new_gaps": [_gap(gap) for gap in comparison.new_gaps],
        "new_hazards": [_gap(hazard) for hazard in comparison.new_hazards],
        "closed_gaps": [_gap(gap) for gap in comparison.closed_gaps],
        "loosenings": [
            {"setting": clean(setting), "edit": clean(edit), **place(source, view)}
            for setting, edit, source, _ in comparison.loosenings
        ],
        "notes": [clean(note) for note in comparison.notes],
    }


def _change(change: Change, view: View) -> Json:
    load = change.load
    return {
        "environment": clean(load.environment),
        "kind": load.kind,
        "id": clean(load.id),
        "name": clean(load.name),
        "status": change.blame,
        "before": change.before and _side(change.before, view),
        "after": change.after and _side(change.after, view),
        "causes": [_cause(cause, view) for cause in change.causes],
    }


def _side(load: Load, view: View) -> Json:
    return {"status": load.status, "peak": figure(load.peak, view), "budget": figure(load.budget, view)}


def _cause(cause: Cause, view: View) -> Json:
    return {
        "subject": clean(cause.subject),
        "setting": clean(changes.setting(cause)),
        "on": "budget" if cause.on_budget else "peak",
        "effect": None if abs(cause.effect) == INFINITE else cause.effect,
        **place(cause.source, view),
    }


def _gap(gap: Finding) -> Json:
    return {"rule": gap.rule, "subject": clean(gap.subject), "environment": clean(gap.environment) or None}
