"""A chart or a kustomization: rendered once for its figures, and once more to see where they were written."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from connguard.catalog.sizes import mention
from connguard.files.tree import Tree, join
from connguard.formats import kustomization, placeholders, yaml
from connguard.model.errors import UnreadableError
from connguard.model.facts import Fact
from connguard.model.findings import Declaration, Finding, excluding, gap, unreadable
from connguard.model.patterns import regex
from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.model.values import ABSENT, Scalar, Value, plain
from connguard.render import helm, kustomize
from connguard.render.complaints import cause_in
from connguard.render.job import Job, Part
from connguard.render.numbers import EVERY_LINE, Markers
from connguard.render.omissions import Omissions
from connguard.render.programs import MissingProgramError
from connguard.render.tracing import OUTPUT, Tracer
from connguard.units import kinds
from connguard.units.path_words import DEFAULT, stem
from connguard.units.plan import Plan, Tool
from connguard.units.read.gitops.folders import contents
from connguard.units.values_files import nested

_MOST_RETRIES = 6
_CONTENT_HASH = regex(r"-[a-z0-9]{10}$")
_RUNS_OR_SIZES = regex(
    r"(?i)containers|replica|HelmRelease|fluxcd|argoproj|postgres|mysql|maria|pgbouncer|database|\bdb_|instances|pool"
)


def read_rendered(tree: Tree, plan: Plan, env: Value, online: bool) -> Iterator[Fact | Value]:
    job, omissions, parts = Job(tree, Markers(tree), online), Omissions(), []
    try:
        parts = _render(job, plan, omissions)
    except UnreadableError as error:
        omissions, parts = _with_stand_ins(job, plan, error)
        if omissions.is_doubtful or not parts:
            yield from _failure(job, plan, error, omissions.keys)
    yield from job.left_out
    documents = []
    for part, document in _documents(parts, env, plan.substitutions):
        if isinstance(document, Value):
            documents.append((part, document))
        elif kinds.is_of_kind(part.text):
            yield unreadable(part.file, f"once rendered, {document.error.cause}")
    markers, marked = _marked(job, plan, omissions) if documents else (job.markers, {})
    for (part, document), key in zip(documents, _keys([document for _, document in documents]), strict=True):
        traced = Tracer(tree, part.file, markers, document).trace(document, marked.get(key, ABSENT))
        yield omissions.completed(traced)


def _with_stand_ins(failed: Job, plan: Plan, error: UnreadableError) -> tuple[Omissions, list[Part]]:
    """A pipeline passes some values on the command line. The chart's figures seldom depend on those."""
    templates = [data.decode("utf-8", "replace") for path, data in failed.inputs.items() if "templates/" in path]
    omissions = Omissions()
    for _ in range(_MOST_RETRIES if plan.tool is Tool.HELM else 0):
        if (mended := omissions.mended(error.cause, templates)) is None:
            break
        omissions = mended
        try:
            return omissions, _render(Job(failed.tree, failed.markers, failed.online), plan, omissions)
        except UnreadableError as next_error:
            error = next_error
    return Omissions(), []


def _render(job: Job, plan: Plan, omissions: Omissions) -> list[Part]:
    if plan.tool is Tool.KUSTOMIZE:
        return kustomize.render(job, plan.path, contents(job.tree, plan.path), (), plan.overlay)
    stand_ins = [nested(key, Scalar(f"${{{key}}}")) for key in omissions.keys]
    values: list[str | Value] = [*plan.inputs, *plan.values, *stand_ins]
    release = helm.Release(plan.release, plan.namespace, values, omissions.stubs, omissions.rewritten)
    if plan.remote:
        parts = helm.render_remote(job, helm.RemoteChart(*plan.remote), release, Source(plan.path))
    else:
        parts = helm.render(job, plan.path, release, is_whole_job=True)
    return kustomize.render(job, plan.path, (), parts, plan.overlay) if plan.overlay.present else parts


def _documents(parts: Sequence[Part], env: Value, substitutions: Value) -> Iterator[tuple[Part, Value | yaml.Broken]]:
    for part in parts:
        if kinds.is_of_kind(part.text):
            yield from ((part, found) for found in placeholders.documents(part.text, OUTPUT, env, substitutions))


def _marked(job: Job, plan: Plan, omissions: Omissions) -> tuple[Markers, dict[tuple[str, int], Value]]:
    """A chart may refuse a marker, so the second try marks only what looks like a size and is no singleton."""
    for markers in (Markers(job.tree, EVERY_LINE), Markers(job.tree, mention(), least=2)):
        try:
            parts = _render(Job(job.tree, markers, job.online), plan, omissions)
        except UnreadableError:
            continue
        documents = [found for _, found in _documents(parts, ABSENT, ABSENT) if isinstance(found, Value)]
        return markers, dict(zip(_keys(documents), documents, strict=True))
    return job.markers, {}


def _keys(documents: Sequence[Value]) -> Iterator[tuple[str, int]]:
    seen: Counter[str] = Counter()
    for document in documents:
        name = _CONTENT_HASH.sub("", document.get("metadata", "name").spelling())
        key = f"{document.child('kind').spelling()}/{name}"
        seen[key] += 1
        yield key, seen[key]


def _failure(job: Job, plan: Plan, error: UnreadableError, unset: Sequence[str]) -> Iterator[Finding]:
    texts = {path: data.decode("utf-8", "replace") for path, data in job.inputs.items()}
    given = [*plan.values, plan.overlay, plan.substitutions]
    is_fully_known = job.is_gathered and not any(path.endswith((".tgz", ".gz")) for path in texts)
    if is_fully_known and not any(map(_RUNS_OR_SIZES.search, texts.values())):
        return
    cause = cause_in(error.cause, [*texts.values(), *(repr(plain(value)) for value in given)])
    for index, file in enumerate(plan.inputs):
        cause = cause.replace(f"values-{index}.yaml", file)
    remedy = "Install it" if isinstance(error, MissingProgramError) else "Repair that"
    if "no template" in error.cause and job.left_out:
        remedy = "Run `helm dependency build` first, pass --allow-remote"
    remedy = "Give it the values that the pipeline passes" if unset else remedy
    message = f"{plan.label}: it could not be rendered: {cause}. {remedy}, or exclude it if it has no database client."
    main = join(plan.path, "Chart.yaml") if plan.tool is Tool.HELM else kustomization.file_in(job.tree, plan.path)
    source = error.source if error.source and job.tree.is_file(error.source.file) else Source(main or plan.path)
    culprit = source.file if source.file in plan.inputs else (plan.path, *plan.inputs)[-1]
    yield gap(Rule.RENDER_FAILED, plan.label, message, source, _setting(plan, unset) if unset else excluding(culprit))


def _setting(plan: Plan, keys: Sequence[str]) -> Declaration:
    given = ", ".join(f"{key}: <value>" for key in keys)
    entry = f"[{{chart: {json.dumps(plan.path)}, values: {json.dumps(plan.inputs)}, set: {{{given}}}}}]"
    # An environment for each chart would keep their connections from adding up.
    name = plan.environment or (stem(plan.inputs[-1]) if plan.inputs else DEFAULT)
    return Declaration("environments", name, (("helm", entry),))
