"""The Helm releases that commands, deploy actions, Ansible, Fleet and Skaffold describe."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from connguard import catalog
from connguard.formats import yaml
from connguard.formats.fragments import Fragments, joined, split_fragments
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, Scalar, Unknown, Value, keyed_leaves, merged
from connguard.scripts.calls import Call, pairs
from connguard.scripts.shell import Command
from connguard.scripts.shell.assignments import HOLE, likely
from connguard.units.deploy_time import ansible
from connguard.units.deploy_time.deployers import files_of, is_lasting
from connguard.units.deploy_time.runs import environment_of, lasting
from connguard.units.find.scope import Scope
from connguard.units.path_words import is_thrown_away

_TEMPLATED = regex(r"\{\{.*?\}\}|\$\{.*?\}")


class Release(NamedTuple):
    call: Call  # where it is written, and what its paths start from
    name: str  # with holes for what is not known, as are the chart and the files
    chart: str
    namespace: str
    files: Sequence[str]
    settings: Mapping[str, Value]  # by dotted key
    environment: str
    is_remote: bool = False


def releases_in(scope: Scope) -> list[Release]:
    table = catalog.table("deploy_time")["helm"]
    found = [each for call in lasting(scope, "helm3?", "upgrade|install") for each in _of_command(call, table)]
    found += (each for call in lasting(scope, table["actions"], "chart") for each in _of_action(call, table))
    found += (_of_task(*each) for each in ansible.tasks(scope, "helm"))
    for tool, read in (("fleet", _of_fleet), ("skaffold", _of_skaffold)):
        for path in (path for path in files_of(scope, tool) if is_lasting(scope, path)):
            for document in scope.tree.parsed_or(path, yaml.sound_documents, []):
                found += read(path, document)
    return [release for release in found if release.chart and not is_thrown_away(release.environment)]


def _of_command(call: Call, table: catalog.Row) -> Iterator[Release]:
    arguments = call.arguments(table["switches"])
    verb, *operands = [likely(word) for word in arguments.operands if word.text() != "secrets"] or [""]
    if verb in ("upgrade", "install") and len(operands) > 1 and not call.command.inputs:
        namespace, context = (likely(arguments.flag(*flags)) for flags in (("-n", "--namespace"), ("--kube-context",)))
        files, settings = _given(call, table)
        environment = environment_of(call, operands[0], context, namespace, *files)
        is_remote = "://" in operands[1] or arguments.flag("--repo").present
        yield Release(call, operands[0], operands[1], namespace, files, settings, environment, is_remote)


def _given(call: Call, table: catalog.Row) -> tuple[list[str], dict[str, Value]]:
    arguments = call.arguments(table["switches"])
    files = [file for value in arguments.all("-f", "--values") for file in likely(joined(value)).split(",")]
    given = (pair for name, value in arguments.flags if name in ("--set", "--set-string") for pair in pairs(value))
    return files, {key.spelling(): value for key, value in given}


def _of_action(call: Call, table: catalog.Row) -> Iterator[Release]:
    verb = likely(call.input("command|action|task")) or "upgrade"
    if call.command.inputs and verb in ("upgrade", "install"):
        files, settings = _given(call, table)
        files += re.findall(r"[^\s,\[\]\"']+", likely(call.input(table["files"])))
        for key, text in call.command.inputs.items():
            settings |= _settings(text) if re.fullmatch(table["settings"], key, re.IGNORECASE) else {}
        name, chart, namespace = (likely(call.input(each)) for each in (table["release"], table["chart"], "namespace"))
        yield Release(call, name, chart, namespace, files, settings, environment_of(call, name, namespace, *files))


def _settings(text: Fragments) -> dict[str, Value]:
    """Lines of key=value or key:value, or YAML that nests its keys."""
    found: dict[str, Value] = {}
    above: list[tuple[int, str]] = []
    for line in split_fragments(text, "\n"):
        spelled = joined(line).spelling()
        indent = len(spelled) - len(spelled.lstrip())
        for key, value in pairs(line, ",", "=" if re.match(r"[^:]*=", spelled) else ":"):
            above = [*(each for each in above if each[0] < indent), (indent, key.spelling())]
            found |= {".".join(name for _, name in above): value} if value.spelling() else {}
    return found


def _written(
    path: str, job: str, name: Value, chart: Value, namespace: Value, files: Sequence[Value], values: Value
) -> Release:
    """From a tool's own file, whose templates are not filled in."""
    call = Call(path, "", (), Command((), {}, job=job), chart.source or Source(path))
    release, folder, place, *paths = (
        _TEMPLATED.sub(HOLE, each.spelling()) for each in (name, chart, namespace, *files)
    )
    settings = {
        ".".join(keys): Unknown(keys[-1], "is a template", value.source)
        if _TEMPLATED.search(value.spelling())
        else value
        for keys, value in keyed_leaves(values)
        if keys
    }
    return Release(call, release, folder, place, paths, settings, environment_of(call, release, place, *paths))


def _of_task(path: str, task: Value) -> Release:
    def first(*keys: str) -> Value:
        return next((task.child(key) for key in keys if task.child(key).present), ABSENT)

    name, namespace = first("name", "release_name"), first("namespace", "release_namespace")
    files, values = task.child("values_files").elements(), first("values", "release_values")
    release = _written(path, "", name, task.child("chart_ref"), namespace, files, values)
    return release._replace(is_remote=task.child("chart_repo_url").present)


def _of_fleet(path: str, document: Value) -> Iterator[Release]:
    """A customisation for some clusters goes over the bundle's own settings."""
    base = document.child("helm")
    for target in (ABSENT, *document.child("targetCustomizations").elements()) if base.present else ():
        own, chart = target.child("helm"), base.child("chart").otherwise(Scalar(".", base.source))
        files = [*base.child("valuesFiles").elements(), *own.child("valuesFiles").elements()]
        namespace, values = document.child("defaultNamespace"), merged(base.child("values"), own.child("values"))
        release = _written(
            path, target.child("name").spelling(), base.child("releaseName"), chart, namespace, files, values
        )
        yield release._replace(is_remote=base.child("repo").present)


def _of_skaffold(path: str, document: Value) -> Iterator[Release]:
    for profile in (document, *document.child("profiles").elements()):
        for each in (
            each for key in ("deploy", "manifests") for each in profile.get(key, "helm", "releases").elements()
        ):
            name, chart = each.child("name"), each.child("chartPath").otherwise(each.child("remoteChart"))
            values = reduce(merged, map(each.child, ("overrides", "setValues", "setValueTemplates")))
            job, files = profile.child("name").spelling(), each.child("valuesFiles").elements()
            release = _written(path, job, name, chart, each.child("namespace"), files, values)
            yield release._replace(is_remote=each.child("remoteChart").present)
