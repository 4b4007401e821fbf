"""Each database's figures in Markdown, and who loads it."""

from collections.abc import Sequence

from connguard.budget.verdicts import is_past
from connguard.model.change import Change, Load
from connguard.model.result import Judged, Share, Status
from connguard.report import changes
from connguard.report.breaking import outlook, rungs_of, standing
from connguard.report.markdown_text import code, joined, prose, rest, table
from connguard.report.rows import HEADINGS, cells_of, cells_of_the_rest, overlap_among
from connguard.report.text import View, bar, short

SIGNS = {Status.OK: "✅", Status.INCOMPLETE: "⚠️", Status.OVER: "❌"}

_BAR_WIDTH = 24
_WORDS = {Status.OK: "fits", Status.INCOMPLETE: "cannot be judged", Status.OVER: "over"}


def changed_loads(changed: Sequence[Change], most: int) -> str:
    rows = (
        (
            code(changes.title(change.load)),
            *(short(side.peak) if side else "none" for side in (change.before, change.after)),
            changes.budgets(change),
            _bar(change.after) if change.after else "",
            f"{_sign(change)} {changes.standing(change)}".strip(),
        )
        for change in changed[:most]
    )
    headings = ("Database", "Before", "After", "Budget", "Peak against budget │ limit", "")
    return joined((table(headings, "lrrrll", rows), rest(len(changed), most))) if changed else ""


def _sign(change: Change) -> str:
    """A debt that the change did not add to is no error of its own."""
    if change.after is None:
        return ""
    is_old_debt = change.after.status is Status.OVER and change.blame is not Status.OVER
    return SIGNS[Status.INCOMPLETE if is_old_debt else change.after.status]


def all_loads(loads: Sequence[Load], most: int) -> str:
    rows = (
        (
            code(changes.title(load)),
            *(short(figure) for figure in (load.peak, load.budget, load.limit)),
            _bar(load),
            f"{SIGNS[load.status]} {_standing(load)}",
        )
        for load in loads[:most]
    )
    headings = ("Database", "Peak", "Budget", "Limit", "Peak against budget │ limit", "")
    return joined((table(headings, "lrrrll", rows), rest(len(loads), most))) if loads else ""


def _standing(load: Load) -> str:
    return standing(load.database) if load.database and load.database.is_over_budget else _WORDS[load.status]


def breaking(title: str, result: Judged) -> str:
    if not (text := outlook(result)):
        return ""
    rungs = rungs_of(result)
    headings = (*(rung.name.capitalize() for rung in rungs), "Limit")
    figures = (f"**{short(each)}**" if is_past(each, result.limit) else short(each) for _, each in rungs)
    ladder = table(headings, "r" * len(headings), [(*figures, short(result.limit))])
    return joined((f"{code(title)}: {prose(text[0].lower() + text[1:])}", ladder))


def _bar(load: Load) -> str:
    return code(bar(load.peak, load.budget, load.limit, _BAR_WIDTH))


def shares_of(load: Load, view: View, most: int) -> str:
    rows = [_row(share, view) for share in load.shares[:most]]
    if hidden := load.shares[most:]:
        rows.append([*cells_of_the_rest(hidden), ""])
    headings = (*map(str.capitalize, HEADINGS), "Set in")
    return joined((table(headings, "lrrrrrl", rows), overlap_among(load.shares))) if rows else ""


def _row(share: Share, view: View) -> list[str]:
    name, *figures = cells_of(share)
    sources = (share.source, share.connection.pool.source if share.connection else None)
    return [code(name), *figures, " ".join(dict.fromkeys(code(view.place(source)) for source in sources)).strip()]
