"""Which environment a gcloud script or build is for when only its neighbours name one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from connguard.adapters.loose import holds_loose
from connguard.catalog.environments import PRODUCTION, is_lower
from connguard.files.tree import Tree, folder_of
from connguard.scripts import index
from connguard.units.path_words import environment_in, stem, words
from connguard.units.plan import Plan, Tool


def beside_lesser_twins(tree: Tree, plans: Sequence[Plan]) -> list[Plan]:
    """cloudbuild.yaml beside cloudbuild-staging.yaml, with none for production, is production's."""
    scripts = [plan for plan in plans if plan.tool is Tool.FILE and index.is_script(plan.path)]
    twins: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for plan in scripts:
        twins[_without_environment(plan.path)].add(plan.environment)
    lone = {
        plan
        for plan in scripts
        if not plan.environment
        and any(map(is_lower, named := twins[_without_environment(plan.path)]))
        and PRODUCTION not in named
        and tree.parsed_or(plan.path, _deploys, False)
    }
    return [replace(plan, alone=PRODUCTION) if plan in lone else plan for plan in plans] if lone else list(plans)


def _deploys(text: str, path: str) -> bool:
    return "cloud" in text and holds_loose(text)


def _without_environment(path: str) -> tuple[str, ...]:
    return (folder_of(path), *(word for word in words(stem(path)) if not environment_in(word)))
