"""connguard fix"""

from dataclasses import replace
from typing import Any

import click

from connguard.cli.exits import CODES
from connguard.cli.inputs import open_inputs, scan_inputs, view_of
from connguard.edits.plans import Plan, keeps_promise, plan_first_remedies, plan_remedy
from connguard.edits.writing import on_trial
from connguard.files.tree import Tree
from connguard.model.errors import UsageError
from connguard.model.result import Status
from connguard.report.diffs import diff
from connguard.report.page import Page
from connguard.report.remedies import in_full
from connguard.scan import scan

EXAMPLES = """\b
Examples:
  connguard fix infra                   show the first remedy as a diff
  connguard fix infra --pick 2 --write  apply the one that scan lists as 2
"""


@click.command("fix", epilog=EXAMPLES)
@scan_inputs
@click.option("--pick", type=click.IntRange(1), metavar="N", help="The remedy that `connguard scan` lists as N.")
@click.option("--write", is_flag=True, help="Apply it, scan again, and undo it unless it works.")
def command(pick: int | None, write: bool, **inputs: Any) -> None:
    """Changes the numbers that bring each database within its budget.

    Exits 1 if something would still be over, and 0 otherwise.
    """
    if "-" in inputs["paths"]:
        raise UsageError("Standard input cannot be edited. Name the files instead.")
    tree, request = open_inputs(**inputs)
    request = replace(request, searches_for_hazards=False)  # it never edits in a pooler
    result = scan(tree, request)
    plan = plan_remedy(tree, request, result, pick) if pick else plan_first_remedies(tree, request, result)
    page = Page(view_of(tree))
    _describe(page, tree, plan)
    if write and plan.files:
        with on_trial(tree.root, {tree.root / file: content for file, content in plan.files.items()}):
            after = scan(open_inputs(**inputs)[0], replace(request, with_remedies=False))
            if not keeps_promise(result, after, plan.offers):
                raise UsageError("The edited files did not give the promised result, so they were put back.")
    page.gap()
    page.paragraph(_outcome(plan, write))
    click.echo(page, nl=False)
    raise click.exceptions.Exit(CODES[Status.OVER if plan.result.status is Status.OVER else Status.OK])


def _describe(page: Page, tree: Tree, plan: Plan) -> None:
    for offer in plan.offers:
        page.paragraph(f"{offer.environment} · {offer.target.name}: {in_full(offer.remedy)}", hanging="  ")
    page.gap()
    for file, content in plan.files.items():
        diff(page, file, tree.read_bytes(file), content)


def _outcome(plan: Plan, written: bool) -> str:
    status = plan.result.status
    by_hand = "No written number ends the overrun by itself; `connguard scan` lists what does."
    if starving := [each.number for each in plan.result.offers if each.remedy.starves and each.remedy.edits_literals]:
        by_hand = f"The edits that fit leave threads without connections. To take one anyway: --pick {starving[0]}"
    if not plan.files:
        return by_hand if status is Status.OVER else f"Nothing is over: the status is {status}."
    return (
        f"Written. The status is now {status}."
        if written
        else f"The status would be {status}. Add --write to apply this."
    )
