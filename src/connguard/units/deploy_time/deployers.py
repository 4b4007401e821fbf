"""The files that deploy other files: scripts and pipelines, and those of Ansible, Cloud Deploy, Fleet and Skaffold."""

import re

from connguard import catalog
from connguard.catalog.environments import PRODUCTION, listed
from connguard.files.seen import matches
from connguard.scripts.kinds import is_own_script
from connguard.units.find.scope import Scope
from connguard.units.path_words import environment_in, words

# Of each tool's YAML files: a pattern for the path, and one for the text.
_TOOLS = {
    "ansible": (r"(?i)ansible|playbook|tasks/|roles/|deploy|site|^[^/]+\Z", r"(?:helm|k8s|k8s_scale):\s"),
    "cloud deploy": (r"(?i)cloud.?deploy|pipeline|delivery|target", r"deploy\.cloud\.google\.com/"),
    "fleet": (r"(?:^|/)fleet\.ya?ml\Z", "helm"),
    "skaffold": (r"(?:^|/)skaffold[\w.-]*\Z", "helm"),
}


def has_a_deployer(scope: Scope) -> bool:
    return has_scripts(scope) or any(files_of(scope, tool) for tool in _TOOLS)


def has_scripts(scope: Scope) -> bool:
    """They may lie outside the scanned paths."""
    return bool(scope.tree.where(None, is_own_script))


def files_of(scope: Scope, tool: str) -> list[str]:
    in_path, in_text = _TOOLS[tool]
    return list(scope.tree.search(list(filter(re.compile(in_path).search, scope.yaml)), matches, in_text))


def is_lasting(scope: Scope, file: str, job: str = "") -> bool:
    """What it deploys stays. That is not so if its name is a test's or a teardown's, or if it starts a cluster."""
    if scope.excludes(file):
        return False
    if environment_in(file, job) == PRODUCTION:
        return True
    table = catalog.table("deploy_time")
    named = {*words(file), *words(job), *re.findall("e2e", f"{file} {job}")}
    if not named.isdisjoint((*table["passing_words"], *listed("throwaway"))):
        return False
    is_makefile = "makefile" in file.lower()  # it holds many unrelated recipes
    return is_makefile or not scope.tree.search([file], matches, table["passing_clusters"])
