"""From a tree, with or without a base, to what the reports are made from."""

from connguard.baseline import Base, revision_of, scan_against
from connguard.cli.hooks import staged_entries
from connguard.files.diffs import Diff
from connguard.files.revisions import Revision
from connguard.files.tree import Tree
from connguard.model.errors import UsageError
from connguard.model.request import Request
from connguard.report.content import Content
from connguard.report.text import View
from connguard.scan import scan


def judged(working: Tree, request: Request, view: View, base: Base | None, staged: bool = False) -> Content:
    if base is None:
        return Content(scan(working, request), view)
    comparison = scan_against(base, working, _index(working, request) if staged else Revision(working), request)
    if base.commit is None:
        return Content(comparison.after, view, comparison)
    return Content(comparison.after, view, comparison, Diff(working.root, base.commit, staged).on_changed_line)


def _index(working: Tree, request: Request) -> Revision:
    index = revision_of(working, staged_entries(working), request)
    tree = index.tree
    for path in request.paths:
        if path != "." and not (tree.is_file(path) or tree.is_folder(path)):
            raise UsageError(f"{path} is not in the index. Stage it with `git add`, or leave out --staged.")
    return index
