"""A change passes only if every size that it raised was understood.

raises.py finds those sizes in the changed files, with no reader's help. accounting.py asks the fleet what became of
each. declarations.py looks behind the config, unnumbered.py and logins.py find growth that no such size shows, and
excuses.py keeps a change from passing by its own edits to the config.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from connguard.config import Config
from connguard.files.tree import Tree
from connguard.model.findings import Finding
from connguard.model.result import Result
from connguard.model.rules import Rule


class Side(NamedTuple):
    """The base or the new tree, scanned."""

    tree: Tree
    config: Config
    result: Result


class Edit(NamedTuple):
    before: Side
    after: Side
    changed: Sequence[str]  # the files that may differ
    scanned: Sequence[str]  # the paths that were named
    rescan: Callable[[Tree], Result]


def unfollowed(edit: Edit, new_gaps: Sequence[Finding]) -> list[Finding]:
    """What the change raised and no sum has judged. What `new_gaps` tell already is left out."""
    from connguard.gate.declarations import standings
    from connguard.gate.logins import passed_login_limits
    from connguard.gate.raises import raises_between
    from connguard.gate.unnumbered import unnumbered_growth

    raised = raises_between(edit.before.tree, edit.after.tree, edit.changed, edit.scanned)
    declared = list(standings(*([env.fleet for env in side.result.environments] for side in edit[:2])))
    stale = {gap.subject for gap in new_gaps if gap.rule is Rule.STALE_DECLARATION}
    outgrown = [each for each in declared if f"{each.after.id}/{each.after.figure.label}" not in stale]
    outgrown = [each for each in outgrown if each.outgrown_by()]
    findings = [*unnumbered_growth(edit, declared, new_gaps), *passed_login_limits(edit)]
    if raised or outgrown:
        from connguard.gate.accounting import Accounts
        from connguard.gate.findings import of_outgrown, of_raise

        accounts = Accounts(edit, declared)
        findings += (of_outgrown(each) for each in outgrown if not accounts.is_waived(each))
        told = {finding.source[:2] for finding in findings if finding.source}
        unread = {gap.source.file for gap in new_gaps if gap.source and gap.subject == gap.source.file}
        raised = [each for each in raised if each.before or each.file.path not in unread]
        left = (each for each in raised if each.size.source[:2] not in told and not accounts.explain(each))
        findings += (of_raise(each, accounts) for each in left)
    return list({(finding.subject, finding.source): finding for finding in findings}.values())
