"""The tasks of Ansible's Kubernetes modules."""

import re
from collections.abc import Iterator

from connguard.formats import yaml
from connguard.model.values import Value
from connguard.units.deploy_time.runs import is_lasting
from connguard.units.find.scope import Scope

_MAY_BE_A_PLAY = re.compile(r"(?i)(?:(?:ansible|playbook|tasks/|roles/|deploy|site)[^ ]*|^[^/]+)\.ya?ml\Z")
_MODULE = re.compile(r"(?:kubernetes\.core\.|community\.(?:kubernetes|okd)\.)?(helm|k8s|k8s_scale)")
_BLOCKS = ("tasks", "pre_tasks", "post_tasks", "block", "always")


def tasks(scope: Scope, module: str) -> Iterator[tuple[str, Value]]:
    """The arguments of each use of a module, with its file."""
    for path in (path for path in scope.files if path[-2:].lower() == "ml"):  # the pattern is slow to refuse
        for name, task in scope.tree.parsed_or(path, _tasks, []) if _MAY_BE_A_PLAY.search(path) else ():
            is_removal = "absent" in (task.child("state").text(), task.child("release_state").text())
            if name == module and not is_removal and is_lasting(scope, path):
                yield path, task


def _tasks(text: str, path: str) -> list[tuple[str, Value]]:
    is_play = re.search(r"^- ", text, re.MULTILINE) and re.search(r"(?:helm|k8s|k8s_scale):\s", text)
    return list(_within(yaml.document(text, path))) if is_play else []


def _within(listed: Value) -> Iterator[tuple[str, Value]]:
    for key, value in (entry for task in listed.elements() for entry in task.entries().items()):
        if key in _BLOCKS:
            yield from _within(value)
        elif module := _MODULE.fullmatch(key):
            yield module[1], value
