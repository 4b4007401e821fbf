"""The files that deploy other files: scripts and pipelines, and those of Ansible, Cloud Deploy, Fleet and Skaffold."""

import re
from functools import cache

from connguard import catalog
from connguard.catalog.environments import PRODUCTION, listed
from connguard.files.seen import matches, question
from connguard.scripts.kinds import is_own_script
from connguard.units.file_names import is_yaml
from connguard.units.find.scope import Scope
from connguard.units.path_words import environment_in, is_thrown_away, words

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
    if not _passing_words().isdisjoint(_telling_words(file, job)) or is_thrown_away(environment_in(file)):
        return False
    is_makefile = "makefile" in file.lower()  # it holds many unrelated recipes
    return is_makefile or not scope.tree.search([file], _starts_a_cluster, job if is_yaml(file) else "")


@cache
def _passing_words() -> frozenset[str]:
    return frozenset((*catalog.table("deploy_time")["passing_words"], *listed("throwaway")))


def _telling_words(file: str, job: str) -> list[str]:
    """A folder may be named for a service, such as review-api, so only its last word counts."""
    *folders, name = file.split("/")
    found = [word for folder in folders for word in words(folder)[-1:]]
    return [*found, *words(name), *words(job), *re.findall("e2e", f"{file} {job}")]


@question
def _starts_a_cluster(text: str, job: str) -> bool:
    """Each job of a pipeline has a machine of its own, so only the lines below its key count."""
    own = job and re.search(rf"(?m)^( *+){re.escape(job)}:.*\n(?:(?:\1 .*)?\n)*+", f"{text}\n")
    return re.search(catalog.table("deploy_time")["passing_clusters"], own[0] if own else text) is not None
