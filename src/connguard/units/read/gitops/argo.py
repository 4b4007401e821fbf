"""Argo CD's Application."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from connguard.catalog.sizes import mention
from connguard.files.tree import join
from connguard.formats import yaml
from connguard.formats.published_charts import source_of
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.rules import Rule
from connguard.model.values import ABSENT, Map, Value, merged
from connguard.render.helm import unread_release
from connguard.units.find.scope import files_matching
from connguard.units.plan import Tool
from connguard.units.read.gitops.deployers import Deployer, Outcomes, picked, set_value, settled


def read_application(argo: Deployer) -> Outcomes:
    namespace = settled(argo.spec.get("destination", "namespace").spelling())
    for source in sources_of(argo.body):
        if source.child("chart").present or source.child("helm").present or argo.chart(source.child("path")):
            yield from _release(argo, source, namespace)
        elif source.child("path").present:
            folder = argo.path(source.child("path").spelling())
            overlay = picked(
                source.child("kustomize"), "replicas", "patches", "components", "namePrefix", "nameSuffix", "namespace"
            )
            if folder is None:
                yield argo.unread(overlay, namespace)
                continue
            plan = replace(argo.plan(Tool.KUSTOMIZE, folder), namespace=namespace, overlay=overlay)
            yield from argo.folder(plan, overlay, bool(source.get("directory", "recurse").flag()))


def _release(argo: Deployer, source: Value, namespace: str) -> Outcomes:
    helm, folder = source.child("helm"), local_chart(argo, source)
    release = settled(helm.child("releaseName").spelling()) or argo.name
    inline = helm.child("valuesObject").otherwise(helm.child("values"))
    values = [argo.embedded(inline) if inline.text() else inline]
    values += map(set_value, helm.child("parameters").elements())
    # A parameter such as env[0].value is not applied.
    indexed = (item for item in helm.child("parameters").elements() if "[" in item.child("name").spelling())
    if folder and any(map(_names_a_size, indexed)):
        yield unread_values(argo)
    named = [values_file(argo, folder, file.spelling()) for file in helm.child("valueFiles").elements()]
    named = [file for pattern in named for file in matching_files(argo, pattern)]
    is_lenient = not folder or helm.child("ignoreMissingValueFiles").flag()
    inputs = tuple(file for file in named if argo.tree.is_file(file) or not is_lenient)
    remote = tuple(source.child(key).spelling() for key in ("repoURL", "chart", "targetRevision"))
    if folder or source.child("chart").present:
        url = remote[0] if "://" in remote[0] else f"oci://{remote[0]}"
        plan = argo.plan(Tool.HELM, folder or argo.source.file)
        plan = replace(
            plan, inputs=inputs, release=release, namespace=namespace, remote=() if folder else (url, *remote[1:])
        )
        yield replace(plan, values=tuple(value for value in values if isinstance(value, Map)))
    else:
        layers = [*(argo.tree.parsed(file, yaml.document) for file in inputs), *values]
        given = reduce(merged, (layer for layer in layers if isinstance(layer, Map)), ABSENT)
        yield unread_release(release, "", namespace, argo.source, given)


def local_chart(argo: Deployer, source: Value) -> str | None:
    name, repository = source.child("chart").spelling().rpartition("/")[2], source.child("repoURL").spelling()
    return argo.chart(source.child("path")) or source_of(argo.tree, name, repository)


def _names_a_size(parameter: Value) -> bool:
    key, value = parameter.child("name").spelling().rpartition("]")[2], parameter.child("value")
    if key == ".name":  # of a variable
        return value.spelling().isupper() and bool(mention().search(value.spelling()))
    return value.integer() is not None and bool(mention().search(key))


def values_file(argo: Deployer, chart: str | None, written: str) -> str:
    """`$name/...` starts at the top of another source, which is taken to be this repository."""
    if written.startswith(("$", "/")) or chart is None:
        path = argo.path(written.partition("/")[2] if written.startswith("$") else written)
    else:
        path = argo.tree.resolve(chart, written)
    return path or join(chart or ".", posixpath.basename(written))


def matching_files(argo: Deployer, pattern: str) -> list[str]:
    return ("*" in pattern and files_matching(argo.tree, pattern)) or [pattern]


def sources_of(application: Value) -> Sequence[Value]:
    return application.get("spec", "sources").otherwise(application.get("spec", "source")).elements()


def unread_values(argo: Deployer) -> Finding:
    kind = argo.body.child("kind").spelling()
    message = f"{kind} {argo.name} sizes a chart with values that are not known. Configure its releases."
    closed_by = Declaration("environments", "<name>", (("helm", '[{chart: "<chart>", values: ["<file>"]}]'),))
    return gap(Rule.UNREAD_VALUES, argo.name, message, argo.source, closed_by)
