"""Flux's Kustomization and HelmRelease."""

from base64 import b64decode
from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce

from connguard.formats import kustomization
from connguard.formats.published_charts import source_of
from connguard.model.findings import Declaration, gap
from connguard.model.rules import Rule
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value, merged
from connguard.render.helm import unread_release
from connguard.units.plan import Tool
from connguard.units.read.gitops.deployers import Deployer, Outcomes, patches_of, picked
from connguard.units.values_files import nested


def read_kustomization(flux: Deployer) -> Outcomes:
    spec = flux.spec
    target = spec.child("targetNamespace")
    folder = flux.path(spec.child("path").spelling())
    inputs = picked(spec, "postBuild", "patches")
    if folder is None or spec.get("sourceRef", "kind").text() not in ("GitRepository", "OCIRepository", None):
        yield flux.unread(inputs, target.spelling())
        return
    overlay = picked(spec, "components", "namePrefix", "nameSuffix")
    if patches := list(patches_of(spec)):
        overlay = merged(overlay, Map({"patches": List(patches)}))
    if target.text() and (overlay.present or kustomization.file_in(flux.tree, folder)):
        overlay = merged(overlay, Map({"namespace": target}))
    plan = replace(flux.plan(Tool.KUSTOMIZE, folder), namespace=target.text() or "", overlay=overlay)
    yield from flux.folder(replace(plan, substitutions=_substitutions(flux)), inputs)


def _substitutions(flux: Deployer) -> Value:
    post_build = flux.spec.child("postBuild")
    if not post_build.present:
        return ABSENT
    items: dict[str, Value] = {}
    unlisted = None
    for reference in post_build.child("substituteFrom").elements():
        data = _data(flux, reference)
        items |= data.entries()
        unlisted = unlisted or data.rest()
    return Map(items | dict(post_build.child("substitute").entries()), post_build.source, unlisted=unlisted)


def _data(flux: Deployer, reference: Value) -> Value:
    """The entries of a ConfigMap or Secret. Unknown if it is not in the repository, or is encrypted."""
    kind, name = reference.child("kind").spelling(), reference.child("name").spelling()
    found = flux.find(kind, reference)
    if not found.present or found.child("sops").present:
        return Unknown(f"{kind} {name}", "is not readable in the repository", reference.source)
    data = dict(found.child("data").entries())
    if kind == "Secret":
        try:
            data = {key: Scalar(b64decode(item.spelling()).decode(), item.source) for key, item in data.items()}
        except ValueError:
            return Unknown(f"{kind} {name}", "is not valid base64", reference.source)
    return Map(data | dict(found.child("stringData").entries()), found.source)


def read_release(flux: Deployer) -> Outcomes:
    spec, chart = flux.spec, flux.spec.get("chart", "spec")
    target = spec.child("targetNamespace").spelling()
    namespace = target or flux.body.get("metadata", "namespace").spelling() or flux.parent.namespace
    release = spec.child("releaseName").spelling() or "-".join(filter(None, (target, flux.name)))
    layers = [*_values_from(flux, False), spec.child("values"), *_values_from(flux, True)]
    values = tuple(layer for layer in layers if isinstance(layer, Map))
    if spec.get("chartRef", "kind").text() == "HelmChart":
        chart = flux.find("HelmChart", spec.child("chartRef")).child("spec")
    folder = _local_chart(flux, chart)
    remote = _remote(flux, chart) if flux.online and not folder else ()
    if not folder and not remote:
        secrets = picked(spec, "valuesFrom")
        unread = unread_release(
            release, chart.child("chart").spelling(), namespace, flux.source, reduce(merged, (*values, secrets), ABSENT)
        )
        yield replace(unread, name=flux.name)
        return
    yield replace(
        flux.plan(Tool.HELM, folder or flux.source.file),
        inputs=_values_files(flux, chart, folder) if folder else (),
        release=release,
        namespace=namespace,
        values=values,
        overlay=_post_rendering(spec),
        remote=remote,
    )
    for unknown in (layer for layer in layers if isinstance(layer, Unknown)):
        message = f"{flux.name} takes values from {unknown.name}, which {unknown.why}. Configure the release's values."
        entry = f'[{{chart: "{folder}", release: {release}, values: ["<file>"]}}]'
        closed_by = Declaration("environments", flux.parent.environment or "<name>", (("helm", entry),))
        yield gap(Rule.UNREAD_VALUES, f"{flux.name} {unknown.name}", message, unknown.source, closed_by)


def _local_chart(flux: Deployer, chart: Value) -> str | None:
    reference = chart.child("sourceRef").otherwise(flux.spec.child("chartRef"))
    if (kind := reference.child("kind").spelling()) not in ("HelmRepository", "OCIRepository"):
        return flux.chart(chart.child("chart"))
    url = flux.find(kind, reference).get("spec", "url").otherwise(reference.child("name")).spelling()
    return source_of(flux.tree, chart.child("chart").spelling() or url.rstrip("/").rpartition("/")[2], url)


def _values_files(flux: Deployer, chart: Value, folder: str) -> tuple[str, ...]:
    listed = (chart.child("valuesFile"), *chart.child("valuesFiles").elements())
    # In a published chart, they start at its own top.
    is_published = chart.get("sourceRef", "kind").text() == "HelmRepository"
    find = partial(flux.tree.resolve, folder) if is_published else flux.path
    files = (find(text) or text for file in listed if (text := file.spelling()))
    is_lenient = chart.child("ignoreMissingValuesFiles").flag()
    return tuple(file for file in files if flux.tree.is_file(file) or not is_lenient)


def _post_rendering(spec: Value) -> Value:
    steps = spec.child("postRenderers").elements()
    patches = [patch for step in steps for patch in patches_of(step.child("kustomize"))]
    return Map({"patches": List(patches)}) if patches else ABSENT


def _values_from(flux: Deployer, with_path: bool) -> Iterator[Value]:
    """Entries with a targetPath override inline values, and the others do not."""
    for reference in flux.spec.child("valuesFrom").elements():
        if bool(path := reference.child("targetPath").spelling()) != with_path:
            continue
        data = _data(flux, reference)
        value = data if data.rest() else data.child(reference.child("valuesKey").text() or "values.yaml")
        if path and value.present:
            # An unknown reaches the chart as a placeholder, and is an unknown again in its output.
            yield nested(path, Scalar(f"${{{path}}}", reference.source) if data.rest() else value)
        elif value.present:
            yield value if data.rest() else flux.embedded(value)


def _remote(flux: Deployer, chart: Value) -> tuple[str, ...]:
    url = flux.find("HelmRepository", chart.child("sourceRef")).get("spec", "url").text()
    return (url, chart.child("chart").spelling(), chart.child("version").spelling()) if url else ()
