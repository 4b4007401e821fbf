"""Helmfile: each environment of one is a unit, which deploys its releases."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from connguard.catalog.environments import PRODUCTION
from connguard.files.tree import Tree
from connguard.model.errors import UnreadableError
from connguard.model.facts import Fact
from connguard.model.patterns import regex
from connguard.model.values import ABSENT, Value
from connguard.units.path_words import DEFAULT, environment_in, is_place, parts, stem
from connguard.units.plan import Plan
from connguard.units.read.helmfile.releases import deploy
from connguard.units.read.helmfile.state import State
from connguard.units.read.helmfile.templates import Templates

_CONTENT = regex(r"^ *+(?:releases|helmfiles|bases):", re.MULTILINE)


class Helmfiles:
    def __init__(self, tree: Tree, env_for: Callable[[str], Value]) -> None:
        self.tree, self._env_for = tree, env_for
        self.opened: set[str] = set()  # the files that are a part of one
        self.charts: set[str] = set()  # that its releases name, installed or not

    def units(self, plans: Iterable[Plan]) -> Iterator[Plan]:
        """One that another includes is no unit."""
        for plan in sorted(plans, key=lambda plan: (len(parts(plan.path)), stem(plan.path) != "helmfile", plan.path)):
            if plan.path not in self.opened and self._is_one(plan.path):
                names = self._environments(plan.path)
                for name in names:
                    is_its_own = not (name == DEFAULT or is_place(name) or plan.environment)
                    own = environment_in(name) or (name if is_its_own else "")
                    yield replace(plan, variant=name, alone=own)

    def follow(self, plan: Plan) -> Iterator[Plan | Fact]:
        templates = Templates(self.tree, plan.variant, self._env_for(plan.environment), self.opened)
        return deploy(plan, templates, self.charts)

    def _is_one(self, path: str) -> bool:
        try:
            return bool(_CONTENT.search(self.tree.read(path)))
        except UnreadableError:
            return True  # following it reports the cause

    def _environments(self, path: str) -> list[str]:
        """Beside a production, `default` is what one gets by mistake."""
        state = State(Templates(self.tree, DEFAULT, ABSENT, self.opened), path)
        with suppress(UnreadableError):
            state.find_environments()
        names = list(state.environments) or [DEFAULT]
        has_production = PRODUCTION in map(environment_in, names)
        return [name for name in names if name != DEFAULT or not has_production]
