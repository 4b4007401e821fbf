"""The commit that each kind of event is judged against."""

from connguard.baseline import Base
from connguard.github.checkout import Checkout
from connguard.github.event import Event
from connguard.model.errors import UsageError


def base_of(event: Event, checkout: Checkout) -> Base | None:
    """None: the event is no change to anything, and the tree is judged as a whole."""
    if not (event.pull_request or event.name in ("merge_group", "push")):
        return None
    if not (checkout.root / ".git").exists():
        raise UsageError("the workspace is no git checkout. Install git, and run actions/checkout before this step.")
    if event.pull_request:
        return _required(event.text("pull_request", "base", "ref"), _pull_request_base(event, checkout))
    if event.name == "merge_group":
        branch = event.text("merge_group", "base_ref").removeprefix("refs/heads/")
        return _required(branch, checkout.obtain(event.text("merge_group", "base_sha")))
    return _push_base(event, checkout)


def _required(branch: str, commit: str | None) -> Base:
    if commit is None:
        raise UsageError(
            "the base commit is not in the checkout and could not be fetched. "
            "Give actions/checkout `fetch-depth: 0`, or the job `permissions: contents: read`."
        )
    return _named(branch, commit)


def _named(branch: str, commit: str) -> Base:
    return Base(f"{branch} ({commit[:7]})" if branch else commit[:7], commit)


def _pull_request_base(event: Event, checkout: Checkout) -> str | None:
    """The event's own base.sha can be older than the test merge, and would blame the change for other people's."""
    tip, head, parents = event.tip, checkout.head(), checkout.parents()
    is_test_merge = event.name != "pull_request_target" and head == event.sha != tip
    if len(parents) == 2 and (parents[1] == tip or is_test_merge):
        return checkout.obtain(parents[0])
    if head == tip or event.name != "pull_request_target":
        for ref in (
            f"refs/heads/{event.text('pull_request', 'base', 'ref')}",
            event.text("pull_request", "base", "sha"),
        ):
            if (fork := checkout.fork_from(ref)) != head and fork:  # a branch that has been merged forks at its tip
                return fork
        if fork is None:
            return None
    raise UsageError(
        "the checkout does not hold the pull request. "
        f"Run on `pull_request` with the default checkout, or check out refs/pull/{event.pull_request}/merge. "
        "On `pull_request_target`, actions/checkout does that for a fork only with `allow-unsafe-pr-checkout: true`."
    )


def _push_base(event: Event, checkout: Checkout) -> Base:
    before, trunk = event.text("before"), event.text("repository", "default_branch")
    if before.strip("0"):
        commit, branch = checkout.obtain(before), ""
    elif trunk and event.text("ref") != f"refs/heads/{trunk}":  # a new branch or tag
        commit, branch = checkout.fork_from(f"refs/heads/{trunk}"), trunk
    else:
        return Base("an empty repository", None, ("This is the first push, so everything counts as new.",))
    if commit is None:
        note = "The commit before this push could not be fetched, so everything counts as new. Try `fetch-depth: 0`."
        return Base("an empty repository", None, (note,))
    return _named(branch, commit)
