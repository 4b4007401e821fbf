"""scan --set"""

import re
from collections.abc import Sequence
from dataclasses import replace

from connguard.budget.compare import compare
from connguard.budget.what_if import DATABASE_KEYS, POOLER_KEYS, WORKLOAD_KEYS, Supposition, supposing
from connguard.files.tree import Tree
from connguard.model.errors import UsageError
from connguard.model.request import Request
from connguard.report.content import Content
from connguard.report.text import View
from connguard.scan import assemble, judge, read

_KEYS = tuple(dict.fromkeys((*WORKLOAD_KEYS, *DATABASE_KEYS, *POOLER_KEYS)))


def what_if(tree: Tree, request: Request, view: View, settings: Sequence[str]) -> Content:
    suppositions = [_parse(each) for each in settings]
    today = assemble(read(tree, request))
    before = judge(today, with_remedies=False)
    after = judge(today._replace(fleets=supposing(suppositions, today.fleets)))
    return Content(after, view, replace(compare(before, after), base="today's figures", decides=False))


def _parse(setting: str) -> Supposition:
    found = re.fullmatch(r"(.+)\.(\w+)=([0-9]{1,9})%?", setting)
    if not found or found[2] not in _KEYS:
        raise UsageError(f"--set takes NAME.KEY=NUMBER, such as api.instances=40. The keys are {', '.join(_KEYS)}.")
    return Supposition(found[1], found[2], int(found[3]))
