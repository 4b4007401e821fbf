"""Choosing remedies that can be made as edits, each proven by scanning the edited files."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import field
from functools import partial

from connguard.budget.compare import compare
from connguard.budget.remedies.knobs import Setting, setting_of
from connguard.edits.literals import can_find, edited
from connguard.files.tree import Tree
from connguard.model.errors import UsageError
from connguard.model.records import record
from connguard.model.remedies import Edit
from connguard.model.request import Request
from connguard.model.result import Offer, Result, Status
from connguard.scan import scan

_Key = tuple[str, str, str]


@record
class Plan:
    result: Result  # of the files as they will be
    offers: list[Offer] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)


def plan_first_remedies(tree: Tree, request: Request, result: Result) -> Plan:
    """One for each overrun. Those that have no setting in common are proven together, by one scan."""
    plan = Plan(result)
    failed: set[_Key] = set()
    most = None
    while batch := list(_independent(plan, with_files(tree, plan.files), failed))[:most]:
        trial = _extended(plan, tree, request, batch)
        if trial and keeps_promise(plan.result, trial.result, batch):
            plan, most = trial, None
        elif culprits := (_uncured(trial.result, batch) if trial else []) or (batch if not batch[1:] else []):
            failed.update(map(_key, culprits))
        else:
            most = len(batch) // 2
    return plan


def plan_remedy(tree: Tree, request: Request, result: Result, number: int) -> Plan:
    offers = result.offers
    if number > len(offers):
        raise UsageError(f"There is no remedy {number}. `connguard scan --verbose` lists {len(offers)}.")
    offer = offers[number - 1]
    plan = _extended(Plan(result), tree, request, [offer]) if offer.remedy.edits_literals else None
    if plan and keeps_promise(result, plan.result, [offer]):
        return plan
    summary = offer.remedy.summary
    raise UsageError(f"Remedy {number} ({summary}) is more than a change to a written number. Make it by hand.")


def keeps_promise(before: Result, after: Result, offers: Sequence[Offer]) -> bool:
    """Each overrun is gone, and nothing else got worse."""
    return not _uncured(after, offers) and compare(before, after).blame is Status.OK


def with_files(tree: Tree, files: Mapping[str, bytes]) -> Tree:
    return tree.overlaid({file: partial(bytes, content) for file, content in files.items()})


def _uncured(after: Result, offers: Sequence[Offer]) -> list[Offer]:
    statuses = {(env.name, each.target.id): each.status for env in after.environments for each in env.judged}
    return [
        offer
        for offer in offers
        if statuses.get((offer.environment, offer.target.id))
        not in ((Status.OK, Status.INCOMPLETE) if offer.remedy.is_partial else (Status.OK,))
    ]


def _key(offer: Offer) -> _Key:
    return offer.environment, offer.target.id, offer.remedy.summary


def _independent(plan: Plan, tree: Tree, failed: Set[_Key]) -> Iterator[Offer]:
    """An overrun waits for the next scan if an earlier remedy bears on it, unless its own turns the same settings."""
    judged = {id(each.target): each for env in plan.result.environments for each in env.judged}
    turned: set[Setting] = set()
    for offer in plan.result.offers:
        remedy = offer.remedy
        if id(offer.target) not in judged or _key(offer) in failed or remedy.starves or not remedy.edits_literals:
            continue
        if all(can_find(tree, edit.setting) for edit in remedy.edits):
            figures = (figure for demand in judged.pop(id(offer.target)).demands for figure in demand)
            own = {setting_of(edit.setting) for edit in remedy.edits}
            if own <= turned or turned.isdisjoint(setting_of(leaf) for each in figures for leaf in each.leaves()):
                turned |= own
                yield offer


def _extended(plan: Plan, tree: Tree, request: Request, offers: Sequence[Offer]) -> Plan | None:
    furthest: dict[Setting, Edit] = {}
    for edit in (edit for offer in offers for edit in offer.remedy.edits):
        rival = furthest.setdefault(setting := setting_of(edit.setting), edit)
        furthest[setting] = (min if edit.to < edit.setting.low else max)(rival, edit, key=lambda each: each.to)
    if not (changed := edited(with_files(tree, plan.files), furthest.values())):
        return None
    files = plan.files | changed
    kept = [offer for offer in offers if any(furthest[setting_of(edit.setting)] is edit for edit in offer.remedy.edits)]
    return Plan(scan(with_files(tree, files), request), [*plan.offers, *kept], files)
