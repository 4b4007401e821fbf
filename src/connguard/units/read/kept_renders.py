"""A rendered unit is kept between runs, unless it came from the network or the machine failed."""

from connguard.files.kept import kept
from connguard.files.tree import Tree
from connguard.model.facts import Fact
from connguard.model.values import Value
from connguard.render import programs
from connguard.units.plan import Plan


class _UnfitToKeepError(Exception):
    def __init__(self, items: list[Fact | Value]) -> None:
        self.items = items


def rendered(tree: Tree, plan: Plan, env: Value, online: bool) -> list[Fact | Value]:
    """Facts, and the Kubernetes documents that are still to be adapted."""
    try:
        return kept(tree, f"{plan.label} {plan.release}", _rendered, plan, env, online, programs.builds())
    except _UnfitToKeepError as error:
        return error.items


def _rendered(tree: Tree, _: str, plan: Plan, env: Value, online: bool, builds: object) -> list[Fact | Value]:
    """`builds` only tells one version of the renderers from another."""
    from connguard.units.read.rendered import read_rendered

    failures = programs.failures()
    items = list(read_rendered(tree, plan, env, online))
    if online or programs.failures() > failures:
        raise _UnfitToKeepError(items)
    return items
