"""Which units are deployed by a Flux or Argo CD object, and so are not also read by themselves."""

from collections.abc import Iterable, Sequence

from connguard.files.tree import Tree
from connguard.units.plan import Plan, Tool
from connguard.units.read.gitops.folders import contents


class Claims:
    def __init__(self, tree: Tree, plans: Sequence[Plan]) -> None:
        self._tree = tree
        self._by_path = self._index(plans)
        # What a replaced unit deploys is deployed again through its replacement.
        self._by_path = self._index([plan for plan in plans if self.leave(plan)])

    def _index(self, plans: Iterable[Plan]) -> dict[str, list[Plan]]:
        by_path: dict[str, list[Plan]] = {}
        for plan in (plan for plan in plans if plan.parent):
            for path in contents(self._tree, plan.path) if plan.tool is Tool.KUSTOMIZE else [plan.path]:
                by_path.setdefault(path, []).append(plan)
        return by_path

    def leave(self, plan: Plan) -> bool:
        """Whether the unit stands. A chart's values for an environment that no object deploys do."""
        top = plan.lineage[0]
        if top.release:  # it is configured
            return True
        claims = [
            claim for claim in self._by_path.get(top.path, ()) if not claim.remote and not self._yields(claim, top)
        ]
        if top.inputs and top.environment:
            return not any(claim.environment == top.environment or top.inputs[-1] in claim.inputs for claim in claims)
        return not claims

    def _yields(self, claim: Plan, top: Plan) -> bool:
        """Of two units that deploy each other, the first by path stands."""
        rival = claim.lineage[0]
        return top.path <= rival.path and any(back.lineage[0] == top for back in self._by_path.get(rival.path, ()))
