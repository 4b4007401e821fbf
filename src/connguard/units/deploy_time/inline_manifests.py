"""Workloads in a here-document or in an Ansible task."""

import re
from collections import defaultdict
from collections.abc import Iterator
from textwrap import dedent

from connguard.formats import placeholders, yaml
from connguard.formats.fragments import joined
from connguard.model.findings import Finding, unreadable
from connguard.model.values import Unknown, Value, with_leaves
from connguard.scripts import index
from connguard.scripts.calls import Call
from connguard.units.deploy_time import ansible
from connguard.units.deploy_time.deployers import is_lasting
from connguard.units.deploy_time.runs import environment_of
from connguard.units.find.scope import Scope
from connguard.units.path_words import environment_in, is_thrown_away
from connguard.units.plan import Plan, Tool, scripted

_RUNS_ONCE = ("Pod", "Job")  # the allowance for migrations and consoles covers those


def inline_manifests(scope: Scope) -> Iterator[Plan]:
    found: dict[tuple[str, str], dict[tuple[str, ...], Value | Finding]] = defaultdict(dict)
    for path, environment, document in (*_in_scripts(scope), *_in_tasks(scope)):
        if not scope.holds(path) or is_thrown_away(environment):
            continue
        if isinstance(document, yaml.Broken):
            kinds = set(re.findall(r"(?m)^kind: *(\w+)", document.text))
            if re.search(r"\b(?:containers|scaleTargetRef):", document.text) and kinds.isdisjoint(_RUNS_ONCE):
                found[path, environment][()] = unreadable(path, document.error.cause, document.error.source)
            continue
        kind, spec = document.child("kind").spelling(), document.child("spec")
        is_sized = spec.entries().keys() & {"template", "jobTemplate", "scaleTargetRef"}
        if is_sized and kind not in _RUNS_ONCE:
            name = (document.get("metadata", key).spelling() for key in ("namespace", "name"))
            found[path, environment][kind, *name] = document
    for (path, environment), documents in found.items():
        yield scripted(Tool.FILE, path, alone=environment, content=tuple(documents.values()))


def _in_scripts(scope: Scope) -> Iterator[tuple[str, str, Value | yaml.Broken]]:
    for path, command in index.commands(scope.tree, "<<", "apiversion", r"(?:kubectl|oc)\b.*(?:apply|create|replace)"):
        text = joined(command.redirects.get("<<", ()))
        if "apiVersion" in text.spelling() and text.source and is_lasting(scope, path, command.job):
            padded = "\n" * (text.source.line - 1) + dedent(" " * (text.source.column - 1) + text.spelling())
            environment = environment_of(Call(path, "", (), command, None))
            yield from ((path, environment, each) for each in placeholders.documents(padded, path))


def _in_tasks(scope: Scope) -> Iterator[tuple[str, str, Value]]:
    def filled(leaf: Value) -> Value:
        return Unknown("a template", "is not filled in", leaf.source) if "{{" in leaf.spelling() else leaf

    for path, task in ansible.tasks(scope, "k8s"):
        for document in task.child("definition").otherwise(task.child("resource_definition")).elements():
            yield path, environment_in(path), with_leaves(document, filled)
