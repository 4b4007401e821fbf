"""Scanning a tree beside an earlier state of it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from connguard import config, gate
from connguard import scan as stages
from connguard.budget import judge
from connguard.budget.compare import compare
from connguard.budget.compare.loosening import loosenings
from connguard.catalog.paths import is_synthesized
from connguard.files import git, revisions
from connguard.files.checkouts import open_checkout
from connguard.files.diffs import moved_files
from connguard.files.listing import open_tree, with_ignored
from connguard.files.tree import Tree, folder_of
from connguard.gate import excuses
from connguard.model.change import Comparison
from connguard.model.errors import UsageError
from connguard.model.request import Request
from connguard.model.result import Result, Status
from connguard.model.rules import Rule
from connguard.model.values import ABSENT, Value
from connguard.scan import only, scan
from connguard.units import read_environments
from connguard.units.synthesized import is_cdk_output, with_named_output

_NOTHING = Result(Status.OK, ())


class Base(NamedTuple):
    name: str
    commit: str | None  # None: there was nothing before
    notes: tuple[str, ...] = ()
    checkout: Tree | None = None  # a second checkout, in place of a commit


def find_base(repository: Path, ref: str) -> Base:
    """The commit at which HEAD left `ref`, so that what others have changed since is neither blamed nor credited."""
    if not (repository / ".git").exists():
        raise UsageError(f"{repository} is not in a git repository, so there is no {ref} to compare with.")
    if not ref.strip():  # an unset variable in a CI script
        raise UsageError("--base is empty. Name a branch or commit, or leave it out.")
    commit = revisions.find_commit(repository, ref)
    if commit is None and ref == "HEAD":
        return Base("an empty repository", None, ("This is the first commit, so everything counts as new.",))
    if commit is None:
        branch = ref.removeprefix("origin/")
        hint = f"git fetch origin {branch}:refs/remotes/origin/{branch}" if branch != ref else f"git fetch origin {ref}"
        hint = "git fetch --deepen=50" if "~" in ref or "^" in ref else hint
        raise UsageError(
            f"the base {ref} was not found. Fetch it with `{hint}`, or check out with `fetch-depth: 0`. "
            "A branch that was only fetched goes by origin/NAME."
        )
    if fork := commit if ref == "HEAD" else revisions.merge_base(repository, commit):
        return Base(ref if fork == commit else f"{fork[:7]}, where this branch left {ref}", fork)
    note = f"{ref} and HEAD share no fetched history, so later changes to {ref} count too: git fetch --unshallow"
    return Base(ref, commit, (note,))


def built_base(folder: Path, request: Request) -> Base:
    """`folder` is the top of a second checkout, in which the same build has run."""
    tree, _ = open_tree([Path()], folder)
    if tree.root != folder.resolve():
        tree = Tree(folder.resolve(), ())
    ignored = [path for path in (".", *request.paths) if not tree.is_folder(path) and (folder / path).is_dir()]
    return Base(str(folder), None, checkout=with_named_output(with_ignored(tree, ignored), request))


def scan_against(base: Base, working: Tree, head: revisions.Revision, request: Request) -> Comparison:
    """`head` is `working` itself, or an overlay of it such as the index."""
    if wanted := request.environments:  # any other may be the heir to a debt
        request = replace(request, environments=(), only_worst_remedies=False)
    tree, notes = head.tree, list(base.notes)
    after = gate.Side(tree, config.load(tree, request.paths, request.config), scan(tree, request))
    shown = only(wanted, after.result)
    if not (revision := _revision_at(base, working, request)):
        comparison = compare(judge((), (), request.today), after.result)
        comparison = replace(comparison, loosenings=loosenings(ABSENT, after.config.top, comparison.changes))
    else:
        notes += revision.notes
        request = replace(request, with_remedies=False)
        before = after._replace(tree=revision.tree)
        if not revision.tree.agrees_with(tree):
            result, top = _scan_base(revision.tree, request, after.config, notes)
            before = gate.Side(revision.tree, replace(after.config, tree=revision.tree, top=top), result)
        comparison = _gated(before, after, sorted(revision.differing | head.differing), request)
        if before.result is not _NOTHING:
            shown = excuses.with_stricter_fail_on(before.result, shown)
    comparison = _narrowed(comparison, shown) if wanted else comparison
    return replace(comparison, after=_with_own_gaps(shown, comparison), base=base.name, notes=tuple(notes))


def _revision_at(base: Base, working: Tree, request: Request) -> revisions.Revision | None:
    if base.checkout:
        return _with_outside_config(open_checkout(working, base.checkout), working, request)
    return revision_of(working, revisions.commit_entries(working.root, base.commit), request) if base.commit else None


def _gated(before: gate.Side, after: gate.Side, changed: Sequence[str], request: Request) -> Comparison:
    """If it passes with a looser config, it is compared once more without that."""
    comparison = _compared(before, after, changed, request)
    old, new = before.config.top, after.config.top
    loosened = loosenings(old, new, comparison.changes)
    comparison = replace(comparison, loosenings=loosened)
    suspects = excuses.unexcused(loosened, old, new, before.result, after.result)
    if not suspects or comparison.blame is Status.OVER:
        return comparison
    strict = replace(after.config, top=excuses.undone(suspects, old, new))

    def under_strict(side: gate.Side) -> gate.Side:
        return gate.Side(side.tree, strict, _scan(side.tree, strict, request))

    try:  # a first config is not to blame for what it brings to light
        without = _compared(before if old.present else under_strict(before), under_strict(after), changed, request)
    except UsageError:  # the old settings do not fit the new tree
        return comparison
    if without.blame.severity <= comparison.blame.severity:
        return comparison
    return replace(comparison, new_gaps=(*map(excuses.self_excuse, suspects), *comparison.new_gaps))


def _compared(before: gate.Side, after: gate.Side, changed: Sequence[str], request: Request) -> Comparison:
    comparison = compare(before.result, after.result, moved_files(before.tree, after.tree, changed))
    edit = gate.Edit(before, after, changed, request.paths, lambda tree: _scan(tree, after.config, request))
    return replace(comparison, new_gaps=(*gate.unfollowed(edit, comparison.new_gaps), *comparison.new_gaps))


def _scan(tree: Tree, settings: config.Config, request: Request) -> Result:
    settings = replace(settings, tree=tree)
    facts = stages.Facts(request, settings, *read_environments(tree, settings, request))
    return stages.judge(stages.assemble(facts))


def _with_own_gaps(result: Result, comparison: Comparison) -> Result:
    """The gate's findings are listed with the others, and leave the statuses as they are."""
    listed = set(map(id, comparison.after.findings))
    own = tuple(gap for gap in comparison.new_gaps if id(gap) not in listed)
    if any(gap.rule is Rule.LOOSENED_CONFIG for gap in own) and result.fail_on != "never":
        result = replace(result, fail_on="incomplete")  # or the overrun that it hides would pass as a gap
    return replace(result, scan_findings=(*own, *result.scan_findings))


def _narrowed(comparison: Comparison, shown: Result) -> Comparison:
    names = {"", *(env.name for env in shown.environments)}
    return replace(
        comparison,
        changes=tuple(change for change in comparison.changes if change.load.environment in names),
        new_gaps=tuple(gap for gap in comparison.new_gaps if gap.environment in names),
        new_hazards=tuple(hazard for hazard in comparison.new_hazards if hazard.environment in names),
        closed_gaps=tuple(gap for gap in comparison.closed_gaps if gap.environment in names),
    )


def revision_of(working: Tree, entries: revisions.Entries, request: Request) -> revisions.Revision:
    """Synthesized output that git ignores has no history, and holds for every revision."""
    revision = revisions.open_revision(working, entries)
    if output := {path for path in revision.differing if is_cdk_output(working, path) and working.is_file(path)}:
        output -= set(git.working_files(working.root))
    if output:
        folders = tuple({f"{folder_of(path)}/" for path in output if is_synthesized(path)} - {"./"})
        output |= {path for path in working.files if path.startswith(folders)}
        tree = revision.tree.overlaid({path: partial(working.read_bytes, path) for path in output})
        note = "Git does not hold the synthesized output, so it was not compared. Use --base-dir with a built checkout."
        revision = revisions.Revision(tree, (*revision.notes, note), revision.differing - output)
    return _with_outside_config(revision, working, request)


def _with_outside_config(revision: revisions.Revision, working: Tree, request: Request) -> revisions.Revision:
    """A config that git ignores, or that lies elsewhere, has no history and holds for every revision."""
    named = request.config
    if named and not revision.tree.is_file(named) and named not in git.working_files(working.root):
        return revision._replace(tree=revision.tree.overlaid({named: partial(working.read_bytes, named)}))
    return revision


def _scan_base(tree: Tree, request: Request, current: config.Config, notes: list[str]) -> tuple[Result, Value]:
    """The base's result and config. Whatever stops the scan goes in `notes`, and leaves less for the change to cite."""
    paths = tuple(path for path in request.paths if tree.is_file(path) or tree.is_folder(path))
    missing = [path for path in request.paths if path not in (*paths, ".")]
    notes += (f"{path} is not in the base, so all that it holds counts as new." for path in missing)
    if request.config and not tree.is_file(request.config):
        notes.append(f"{request.config} is not in the base, which was scanned without it.")
        request = replace(request, config=None)
    settings = _readable_config(tree, request)
    if request.paths and not paths:
        return _NOTHING, settings
    request = replace(request, paths=paths)
    try:
        return scan(tree, request), settings
    except UsageError as fault:
        if result := _scan_with(current, tree, request):
            notes.append(f"The base was scanned with the new config, because its own failed: {fault}")
            return result, settings
        notes.append(f"The base could not be scanned, so everything counts as new: {fault}")
        return _NOTHING, settings


def _scan_with(settings: config.Config, tree: Tree, request: Request) -> Result | None:
    if settings.file is None:
        return None
    repaired = tree.overlaid({settings.file: partial(settings.tree.read_bytes, settings.file)})
    try:
        return scan(repaired, replace(request, config=settings.file))
    except UsageError:
        return None


def _readable_config(tree: Tree, request: Request) -> Value:
    try:
        return config.load(tree, request.paths, request.config).top
    except UsageError:
        return ABSENT
