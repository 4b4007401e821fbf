"""`helm template`, with Helm 3 or 4."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from connguard import catalog
from connguard.formats import yaml
from connguard.model.errors import UnreadableError
from connguard.model.facts import Unread
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Value, merged
from connguard.render import charts, programs
from connguard.render.actions import steadied
from connguard.render.job import DOCUMENT_START, Job, Part

_TEMPLATE = regex(r"^# Source: [^/\n]*/(.*)", re.MULTILINE)
_ASKED_API = regex(rb'APIVersions\.Has\s+"([\w./-]+)"')
_NAME = regex(r"[a-z0-9]([-a-z0-9.]{0,51}[a-z0-9])?")


class Release(NamedTuple):
    name: str  # empty: the chart's
    namespace: str
    values: Sequence[str | Value]  # files and inline values, weakest first
    stubs: Callable[[str], bytes] = lambda name: b""  # more named templates, given the release's name
    rewrite: Callable[[bytes], bytes] = bytes  # of each template


class RemoteChart(NamedTuple):
    repository: str
    name: str
    version: str


def render(job: Job, folder: str, release: Release, is_whole_job: bool = False) -> list[Part]:
    chart = charts.load(job, folder)
    staged = ((f"chart/{name}", data) for name, data in chart.staged(job.online).items())
    files = {path: release.rewrite(steadied(data)) if "/templates/" in path else data for path, data in staged}
    name = release.name or re.sub(r"[^a-z0-9]+", "-", chart.name.lower())[:53].strip("-")
    if not job.online:
        job.left_out += _missing_dependencies(chart, values_of(job, release), name, release.namespace)
    templates = [data for path, data in files.items() if "/templates/" in path]
    if not templates and not job.online:
        return []
    # A missing library chart may hold the workloads that these templates include.
    job.is_gathered = is_whole_job and not (chart.missing and any(b"include " in data for data in templates))
    files |= {"chart/templates/_stubs.connguard.tpl": stubs} if (stubs := release.stubs(name)) else {}
    options = ["--dependency-update"] if job.online and chart.missing else []
    options += [f"--api-versions={api}" for api in _assumed_apis(files)]
    output = _template(job, "./chart", release._replace(name=name), options, files)
    parts, template = [], "Chart.yaml"
    for text in DOCUMENT_START.split(output):
        template = found[1] if (found := _TEMPLATE.search(text)) else template
        parts.append(Part(text, chart.template(template)))
    return parts


def render_remote(job: Job, chart: RemoteChart, release: Release, source: Source) -> list[Part]:
    """Offline, the chart is left out."""
    name = release.name or chart.name
    if not job.online or not chart.repository.startswith(("https://", "http://", "oci://")):
        unread = unread_release(name, chart.name, release.namespace, source, values_of(job, release))
        job.left_out.append(replace(unread, why=f"{source.file} takes its chart from outside the repository"))
        return []
    options = [f"--version={chart.version}"] if chart.version else []
    if chart.repository.startswith("oci://"):
        reference = f"{chart.repository.rstrip('/')}/{chart.name}".rstrip("/")
    else:
        reference, options = _checked(chart.name), [*options, f"--repo={chart.repository}"]
    output = _template(job, reference, release._replace(name=name), options, {".keep": b""})
    return [Part(text, source.file) for text in DOCUMENT_START.split(output)]


def unread_release(name: str, chart: str, namespace: str, source: Source | None, values: Value) -> Unread:
    inputs = ABSENT if chart in catalog.table("charts")["not_clients"] else values
    why = "its chart is not in the repository"
    return Unread(f"{namespace}/release/{name}".lstrip("/"), name, "Helm release", source, inputs, why, namespace)


def values_of(job: Job, release: Release) -> Value:
    layers = (_parsed(job, item) if isinstance(item, str) else item for item in release.values)
    return reduce(merged, (layer for layer in layers if isinstance(layer, Map)), ABSENT)


def _parsed(job: Job, file: str) -> Value:
    job.read(file, marked=False)
    try:
        return job.tree.parsed(file, yaml.document)
    except UnreadableError as error:
        raise UnreadableError(f"{file} could not be read: {error.cause}", error.source) from None


def _template(job: Job, chart: str, release: Release, options: list[str], files: dict[str, bytes]) -> str:
    for index, item in enumerate(release.values):
        files[f"values-{index}.yaml"] = job.read(item) if isinstance(item, str) else job.dump(item)
        options.append(f"--values=values-{index}.yaml")
    options += [f"--namespace={_checked(release.namespace)}"] if release.namespace else []
    command = [*programs.find("helm"), "template", "--skip-tests", *options, "--", _checked(release.name), chart]
    return programs.run(command, files, job.online)


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise UnreadableError("its release, namespace or chart has a name that Helm does not accept")
    return name


def _assumed_apis(files: Mapping[str, bytes]) -> list[str]:
    """Offline, Helm says that a cluster lacks every add-on, and a chart would leave out its KEDA scaler or Rollout."""
    asked = {api.decode() for data in files.values() for api in _ASKED_API.findall(data)}
    return sorted(api for api in asked if "beta" not in api and "openshift" not in api)


def _missing_dependencies(chart: charts.Chart, given: Value, release: str, namespace: str) -> Iterator[Unread]:
    values = merged(chart.defaults, given)
    for dependency in chart.missing:
        if _is_enabled(dependency, values):
            alias = charts.alias_of(dependency)
            shared = Map({"global": values.child("global")})
            inputs = merged(shared, values.child(alias)) if values.child("global").present else values.child(alias)
            yield unread_release(
                f"{release}-{alias}", dependency.child("name").spelling(), namespace, dependency.source, inputs
            )
    for dependency in chart.dependencies:
        alias = charts.alias_of(dependency)
        if _is_enabled(dependency, values) and (subchart := chart.subchart(alias)):
            yield from _missing_dependencies(subchart, values.child(alias), f"{release}-{alias}", namespace)


def _is_enabled(dependency: Value, values: Value) -> bool:
    for condition in dependency.child("condition").spelling().split(","):
        if (flag := values.get(*condition.strip().split(".")).flag()) is not None:
            return flag
    tags = {values.get("tags", tag.spelling()).flag() for tag in dependency.child("tags").elements()}
    return True in tags or False not in tags
