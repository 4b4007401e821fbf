"""Argo CD's ApplicationSet: an Application for each row of its generators."""

import fnmatch
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import islice, product
from pathlib import PurePosixPath

from connguard.catalog.sizes import mention
from connguard.files.tree import is_within
from connguard.formats import yaml
from connguard.model import limits, ranges
from connguard.model.facts import Unread
from connguard.model.patterns import regex
from connguard.model.ranges import Range
from connguard.model.values import ABSENT, List, Map, Scalar, Value, keyed_leaves, merged, plain, with_leaves
from connguard.units.plan import Plan
from connguard.units.read.gitops.argo import (
    local_chart,
    matching_files,
    read_application,
    sources_of,
    unread_values,
    values_file,
)
from connguard.units.read.gitops.deployers import Deployer, Outcomes, picked, settled
from connguard.units.values_files import is_values_for, read_values, sizes_in

Parameters = Mapping[str, Value]

_SIZE = regex(rf"(?i)(?:{mention().pattern})\w{{0,50}}\W{{1,9}}(value\W{{1,9}})?(\{{\{{|\d)")
_PATCHED_SIZE = regex(rf"(?is)\b(?:helm|kustomize)\b.{{0,5000}}?(?:{mention().pattern})")
_REPEATING = {
    "clusters": ("clusters", 1),
    "clusterDecisionResource": ("clusters", 1),
    "pullRequest": ("pull requests", 0),
}
_EXPRESSION = regex(r"\{\{.*?\}\}")
_PARAMETER = regex(r"\{\{-?\s*\.?([\w.\[\]-]+)\s*-?\}\}")


def read_application_set(argo: Deployer) -> Outcomes:
    if _PATCHED_SIZE.search(argo.spec.child("templatePatch").spelling()):
        yield unread_values(argo)
    generators = argo.spec.child("generators").elements()
    rows = [(_template(argo, generator), row) for generator in generators for row in _generate(argo, generator)]
    unfilled: Sequence[Value] = ()
    for template, row in rows[: limits.EXPANSION]:
        body = merged(with_leaves(template, partial(_filled, row)), Map({"kind": Scalar("Application")}))
        copies = _copies(argo, row)
        if copies is not ranges.ONE and not any("{{" in repr(plain(_places(source))) for source in sources_of(body)):
            body = with_leaves(body, _with_placeholders)
        sources = sources_of(body)
        if any("{{" in repr(plain(picked(source, "path", "helm"))) for source in sources):
            unfilled = unfilled or sources
            continue
        name = settled(body.get("metadata", "name").spelling()) or argo.name
        body = merged(body, Map({"metadata": Map({"name": Scalar(name, argo.source)})}))
        for outcome in read_application(replace(argo, body=body)):
            yield replace(outcome, copies=copies) if isinstance(outcome, Plan | Unread) else outcome
    yield from _unfilled(argo, unfilled) if unfilled else ()


def _places(source: Value) -> Value:
    return List([source.child("path"), source.get("helm", "valueFiles")])


def _copies(argo: Deployer, row: Parameters) -> Range:
    """A row of such a generator stands for all that it will find."""
    for generator, (things, least) in _REPEATING.items():
        if f"/{generator}" in row:
            return ranges.unknown(things, f"{argo.name} deploys a copy for each of its {things}", argo.source, least)
    return ranges.ONE


def _with_placeholders(value: Value) -> Value:
    text = value.text() or ""
    return Scalar(_EXPRESSION.sub("${parameter}", text), value.source) if "{{" in text else value


def _unfilled(argo: Deployer, sources: Sequence[Value]) -> Outcomes:
    """Its folders and charts are units by themselves, so only a size that it would have set is lost."""
    yield argo.unread(List(sources), "")
    if any(_sizes_chart(argo, source) for source in sources):
        yield unread_values(argo)


def _sizes_chart(argo: Deployer, source: Value) -> bool:
    """Inline, or in a file that fits one of its `valueFiles` and makes no unit of the chart by itself."""
    if (folder := local_chart(argo, source)) is None:
        return False
    helm = source.child("helm")
    patterns = (_EXPRESSION.sub("*", file.spelling()) for file in helm.child("valueFiles").elements())
    files = (file for pattern in patterns for file in matching_files(argo, values_file(argo, folder, pattern)))
    apart = (file for file in files if not (is_within(file, folder) and is_values_for(argo.tree, file, folder)))
    return bool(_SIZE.search(repr(plain(helm)))) or any(sizes_in(read_values(argo.tree, file)) for file in apart)


def _template(argo: Deployer, generator: Value) -> Value:
    """A generator's own template outranks the set's."""
    own = (settings.child("template") for settings in generator.entries().values())
    return reduce(merged, (template for template in own if template.present), argo.spec.child("template"))


def _generate(argo: Deployer, generator: Value) -> Iterator[Parameters]:
    """A generator that is not read, such as the list of clusters, has one row that only names it."""
    if generator.child("list").present:
        for element in generator.get("list", "elements").elements():
            yield _parameters(element)
    elif generator.child("matrix").present:
        factors = [list(_generate(argo, inner)) for inner in generator.get("matrix", "generators").elements()]
        for rows in islice(product(*factors), limits.EXPANSION):
            yield {key: value for row in rows for key, value in row.items()}
    elif generator.child("merge").present:
        first, *others = (
            list(_generate(argo, each)) for each in generator.get("merge", "generators").elements() or [ABSENT]
        )
        keys = [key.spelling() for key in generator.get("merge", "mergeKeys").elements()]
        for row in first:
            twins = (twin for rows in others for twin in rows if all(_agree(row, twin, key) for key in keys))
            yield {key: value for each in (row, *twins) for key, value in each.items()}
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
        yield {f"/{kind}": ABSENT for kind in generator.entries()}


def _agree(row: Parameters, other: Parameters, key: str) -> bool:
    return key in row and key in other and row[key].spelling() == other[key].spelling()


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
