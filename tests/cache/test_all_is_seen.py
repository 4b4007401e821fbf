"""Kept work must not learn anything of the tree that its record lacks, as it would through a memo of other work."""

import shutil

import pytest
from support import FIXTURES, report

from connguard.files import kept
from connguard.files.tree import Tree

CASES = sorted(path.parent for path in FIXTURES.rglob("expected.txt") if not any(path.parent.rglob("Chart.yaml")))


def unrecorded(view, folder, work, given):
    alone = Tree(view.root, view.names.files, view.repositories).lent()
    work(alone, folder, *given)
    needed, recorded = alone.seen.as_one(), view.seen.as_one()
    asked = {(asked, path) for asked, paths in needed.asked.items() for path in paths - recorded.asked[asked]}
    asked = {each for each in asked if each[1] not in recorded.read}
    return (
        (needed.read - recorded.read) | (needed.tested - recorded.tested) | (needed.lookups - recorded.lookups) | asked
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_record_holds_all_that_the_same_work_sees_alone(case, tmp_path, monkeypatch):
    missing, work_out = {}, kept._Ledger._work_out

    def checked(ledger, folder, work, given):
        result = work_out(ledger, folder, work, given)
        missing[work.__qualname__, folder] = unrecorded(ledger._own[folder].view, folder, work, given)
        return result

    monkeypatch.setattr(kept._Ledger, "_work_out", checked)
    report(shutil.copytree(case, tmp_path / "case"), "--no-cache")
    assert missing
    assert {work: seen for work, seen in missing.items() if seen} == {}
