"""The tasks of Ansible's Kubernetes modules."""

import re
from collections.abc import Iterator

from connguard.formats import yaml
from connguard.model.patterns import regex
from connguard.model.values import Value
from connguard.units.deploy_time.deployers import files_of, is_lasting
from connguard.units.find.scope import Scope

_MODULE = regex(r"(?:kubernetes\.core\.|community\.(?:kubernetes|okd)\.)?(helm|k8s|k8s_scale)")
_BLOCKS = ("tasks", "pre_tasks", "post_tasks", "block", "always")


def tasks(scope: Scope, module: str) -> Iterator[tuple[str, Value]]:
    """The arguments of each use of a module, with its file."""
    for path in files_of(scope, "ansible"):
        for name, task in scope.tree.parsed_or(path, _tasks, []):
            is_removal = "absent" in (task.child("state").text(), task.child("release_state").text())
            if name == module and not is_removal and is_lasting(scope, path):
                yield path, task


def _tasks(text: str, path: str) -> list[tuple[str, Value]]:
    return list(_within(yaml.document(text, path))) if re.search(r"^- ", text, re.MULTILINE) else []


def _within(listed: Value) -> Iterator[tuple[str, Value]]:
    for key, value in (entry for task in listed.elements() for entry in task.entries().items()):
        if key in _BLOCKS:
            yield from _within(value)
        elif module := _MODULE.fullmatch(key):
            yield module[1], value
