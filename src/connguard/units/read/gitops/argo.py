"""Argo CD's Application, and ApplicationSet with the list, git and matrix generators."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import islice, product
from pathlib import PurePosixPath

from connguard.catalog.sizes import mention
from connguard.files.tree import is_within, join
from connguard.formats import yaml
from connguard.formats.published_charts import source_of
from connguard.model import limits
from connguard.model.findings import Declaration, Finding, gap
from connguard.model.rules import Rule
from connguard.model.values import ABSENT, List, Map, Scalar, Value, keyed_leaves, merged, plain, with_leaves
from connguard.render.helm import unread_release
from connguard.units.find.helm import is_values_for, read
from connguard.units.find.orphan_values import sizes_in
from connguard.units.plan import Tool
from connguard.units.read.configured import nested
from connguard.units.read.gitops.deployers import Deployer, Outcomes, picked

Parameters = Mapping[str, Value]

_SIZE = re.compile(rf"(?i)(?:{mention().pattern})\w{{0,50}}\W{{1,9}}(value\W{{1,9}})?(\{{\{{|\d)")
_PATCHED_SIZE = re.compile(rf"(?is)\b(?:helm|kustomize)\b.{{0,5000}}?(?:{mention().pattern})")
_PARAMETER = re.compile(r"\{\{-?\s*\.?([\w.\[\]-]+)\s*-?\}\}")


def read_application(argo: Deployer) -> Outcomes:
    namespace = argo.spec.get("destination", "namespace").text() or ""
    for source in argo.spec.child("sources").otherwise(argo.spec.child("source")).elements():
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
    helm, folder = source.child("helm"), _local_chart(argo, source)
    release = helm.child("releaseName").spelling() or argo.name
    inline = helm.child("valuesObject").otherwise(helm.child("values"))
    values = [argo.embedded(inline) if inline.text() else inline]
    values += [nested(item.child("name").spelling(), _typed(item)) for item in helm.child("parameters").elements()]
    # A parameter such as env[0].value is not applied.
    indexed = (item for item in helm.child("parameters").elements() if "[" in item.child("name").spelling())
    if folder and any(map(_names_a_size, indexed)):
        yield _unread_values(argo)
    named = [_values_file(argo, folder, file.spelling()) for file in helm.child("valueFiles").elements()]
    named = [file for pattern in named for file in _matching(argo, pattern)]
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
        yield unread_release(
            release,
            "",
            namespace,
            argo.source,
            reduce(merged, (layer for layer in layers if isinstance(layer, Map)), ABSENT),
        )


def _local_chart(argo: Deployer, source: Value) -> str | None:
    name, repository = source.child("chart").spelling().rpartition("/")[2], source.child("repoURL").spelling()
    return argo.chart(source.child("path")) or source_of(argo.tree, name, repository)


def _names_a_size(parameter: Value) -> bool:
    key, value = parameter.child("name").spelling().rpartition("]")[2], parameter.child("value")
    if key == ".name":  # of a variable
        return value.spelling().isupper() and bool(mention().search(value.spelling()))
    return value.integer() is not None and bool(mention().search(key))


def _typed(parameter: Value) -> Value:
    """As --set reads it."""
    value = parameter.child("value")
    if parameter.child("forceString").flag():
        return value
    if value.text() in ("true", "false"):
        return Scalar(value.flag(), value.source)
    return (
        Scalar(value.integer(), value.source)
        if (value.text() or "").isdecimal() and value.integer() is not None
        else value
    )


def _values_file(argo: Deployer, chart: str | None, written: str) -> str:
    """`$name/...` starts at the top of another source, which is taken to be this repository."""
    if written.startswith(("$", "/")) or chart is None:
        path = argo.path(written.partition("/")[2] if written.startswith("$") else written)
    else:
        path = argo.tree.resolve(chart, written)
    return path or join(chart or ".", posixpath.basename(written))


def _matching(argo: Deployer, pattern: str) -> list[str]:
    files = argo.tree.files if "*" in pattern else ()
    found = sorted(file for file in files if PurePosixPath("/", file).match(f"/{pattern}"))
    return found or [pattern]


def read_application_set(argo: Deployer) -> Outcomes:
    if _PATCHED_SIZE.search(argo.spec.child("templatePatch").spelling()):
        yield _unread_values(argo)
    generators = argo.spec.child("generators").elements()
    rows = [(_template(argo, generator), row) for generator in generators for row in _generate(argo, generator)]
    for template, row in rows[: limits.EXPANSION]:
        body = merged(with_leaves(template, partial(_filled, row)), Map({"kind": Scalar("Application")}))
        sources = body.get("spec", "sources").otherwise(body.get("spec", "source")).elements()
        if any("{{" in repr(plain(picked(source, "path", "helm"))) for source in sources):
            yield from _unfilled(argo, sources)
            return
        name = _PARAMETER.sub("", body.get("metadata", "name").spelling()).strip("-") or argo.name
        body = merged(body, Map({"metadata": Map({"name": Scalar(name, argo.source)})}))
        yield from read_application(replace(argo, body=body))


def _unfilled(argo: Deployer, sources: Sequence[Value]) -> Outcomes:
    """Its folders and charts are units by themselves, so only a size that it would have set is lost."""
    yield argo.unread(List(sources), "")
    if any(_sizes_chart(argo, source) for source in sources):
        yield _unread_values(argo)


def _sizes_chart(argo: Deployer, source: Value) -> bool:
    """Inline, or in a file that fits one of its `valueFiles` and makes no unit of the chart by itself."""
    if (folder := _local_chart(argo, source)) is None:
        return False
    helm = source.child("helm")
    patterns = (re.sub(r"\{\{.*?\}\}", "*", file.spelling()) for file in helm.child("valueFiles").elements())
    files = (file for pattern in patterns for file in _matching(argo, _values_file(argo, folder, pattern)))
    apart = (file for file in files if not (is_within(file, folder) and is_values_for(argo.tree, file, folder)))
    return bool(_SIZE.search(repr(plain(helm)))) or any(sizes_in(read(argo.tree, file)) for file in apart)


def _unread_values(argo: Deployer) -> Finding:
    kind = argo.body.child("kind").spelling()
    message = f"{kind} {argo.name} sizes a chart with values that are not known. Configure its releases."
    closed_by = Declaration("environments", "<name>", (("helm", '[{chart: "<chart>", values: ["<file>"]}]'),))
    return gap(Rule.UNREAD_VALUES, argo.name, message, argo.source, closed_by)


def _template(argo: Deployer, generator: Value) -> Value:
    """A generator's own template outranks the set's."""
    own = (settings.child("template") for settings in generator.entries().values())
    return reduce(merged, (template for template in own if template.present), argo.spec.child("template"))


def _generate(argo: Deployer, generator: Value) -> Iterator[Parameters]:
    """One row with no parameters for a generator that is not read, such as the list of clusters."""
    if generator.child("list").present:
        for element in generator.get("list", "elements").elements():
            yield _parameters(element)
    elif generator.child("matrix").present:
        factors = [list(_generate(argo, inner)) for inner in generator.get("matrix", "generators").elements()]
        for rows in islice(product(*factors), limits.EXPANSION):
            yield {key: value for row in rows for key, value in row.items()}
    elif directories := generator.get("git", "directories").elements():
        folders = {parent for folder in argo.tree.folders for parent in PurePosixPath(folder, "_").parents[:-1]}
        for folder in sorted(folders):
            verdicts = [not entry.child("exclude").flag() for entry in directories if _matches(folder, entry)]
            if verdicts and all(verdicts):
                yield {key: Scalar(text, argo.source) for key, text in _path_parameters(folder).items()}
    elif files := _generating_files(argo, generator):
        for file in files:
            place = {
                key: Scalar(text, argo.source) for key, text in _path_parameters(PurePosixPath(file).parent).items()
            }
            content = argo.tree.parsed(file, yaml.document)
            for element in content.items if isinstance(content, List) else [content]:
                yield _parameters(element) | place
    else:
        yield {}


def _parameters(element: Value) -> dict[str, Value]:
    return {".".join(path): value for path, value in keyed_leaves(element)}


def _generating_files(argo: Deployer, generator: Value) -> list[str]:
    """Here a `*` also matches a slash."""
    chosen: dict[bool, set[str]] = {False: set(), True: set()}
    for entry in generator.get("git", "files").elements():
        pattern = entry.child("path").spelling().removeprefix("./").replace("**/", "*")
        chosen[bool(entry.child("exclude").flag())].update(fnmatch.filter(argo.tree.files, pattern))
    return sorted(chosen[False] - chosen[True])


def _matches(folder: PurePosixPath, entry: Value) -> bool:
    return PurePosixPath("/", folder).match(f"/{entry.child('path').spelling().strip('/')}")


def _path_parameters(folder: PurePosixPath) -> dict[str, str]:
    named = {"path": str(folder), "path.path": str(folder), "path.basename": folder.name}
    named["path.basenameNormalized"] = re.sub(r"[^a-z0-9.-]", "-", folder.name.lower())
    return named | {f"path[{index}]": part for index, part in enumerate(folder.parts)}


def _filled(row: Parameters, value: Value) -> Value:
    if "{{" not in (text := value.text() or ""):
        return value
    text = re.sub(r"index \.path\.segments (\d+)", r"path[\1]", text)
    if (whole := _PARAMETER.fullmatch(text)) and whole[1] in row:
        return row[whole[1]]
    return Scalar(
        _PARAMETER.sub(lambda hole: row[hole[1]].spelling() if hole[1] in row else hole[0], text), value.source
    )
