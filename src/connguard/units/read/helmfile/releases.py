"""The releases of a Helmfile, each as the unit that it deploys."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce

from connguard.files.tree import join
from connguard.formats.published_charts import source_of
from connguard.model import limits
from connguard.model.errors import UnreadableError
from connguard.model.facts import Fact
from connguard.model.findings import Declaration, gap, unreadable_by
from connguard.model.rules import Rule
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Scalar, Value, keyed_leaves, merged, with_leaves
from connguard.units.file_names import is_named_like
from connguard.units.path_words import DEFAULT, environment_in
from connguard.units.plan import Plan, Tool
from connguard.units.read.gitops.deployers import Deployer, patches_of, set_value, settled
from connguard.units.read.helmfile.state import State, files_at, values_in
from connguard.units.read.helmfile.templates import Page, Templates

_PASSES = 3  # a release's name may be a template, which its other templates use


def deploy(parent: Plan, templates: Templates, charts: set[str]) -> Iterator[Plan | Fact]:
    """`charts` gets the folder of each local chart that is named."""
    states = [State(templates, parent.path)]
    for state in states:
        try:
            if len(states) > limits.EXPANSION:
                raise UnreadableError(f"it includes Helmfiles past the limit of {limits.EXPANSION:,}")
            state.load()
            if state.is_for_the_environment:
                yield from _releases(parent, state, charts)
                states += state.children()
        except UnreadableError as error:
            yield unreadable_by(error, state.path)
    for file, variable in templates.guesses.items():
        message = f"{file} chooses a size by {variable}, which is not known. Give it a value."
        closed_by = Declaration("environments", parent.environment or DEFAULT, (("env", f"{{{variable}: <value>}}"),))
        yield gap(Rule.UNREAD_VALUES, f"{file} {variable}", message, Source(file), closed_by)


def _releases(parent: Plan, state: State, charts: set[str]) -> Iterator[Plan | Fact]:
    releases = _filled(state, [_inheriting(each, state.body) for each in state.body.child("releases").elements()])
    charts.update(filter(None, (_local_chart(state, release) for release in releases)))
    releases = [release for release in releases if _is_installed(release, state.context.values)]
    inputs = [list(_inputs(state, release)) for release in releases]
    pages = [item for items in inputs for item in items if isinstance(item, Page)]
    rendered = iter(state.templates.documents(pages))
    for release, items in zip(releases, inputs, strict=True):
        layers = [next(rendered) if isinstance(item, Page) else item for item in items]
        yield from (unreadable_by(layer, state.path) for layer in layers if isinstance(layer, UnreadableError))
        yield from _units(parent, state, release, tuple(layer for layer in layers if isinstance(layer, Map)))


def _inheriting(release: Value, body: Value, depth: int = 0) -> Value:
    for entry in release.child("inherit").elements() if depth < _PASSES else ():
        template = _inheriting(body.get("templates", entry.child("template").spelling()), body, depth + 1)
        left_out = {key.spelling() for key in entry.child("except").elements()}
        taken = {key: item for key, item in template.entries().items() if key not in left_out}
        lists = (key for key, item in taken.items() if isinstance(item, List) and key != "inherit")
        joined = {key: List([*taken[key].elements(), *release.child(key).elements()]) for key in lists}
        release = merged(merged(Map(taken), release), Map(joined, release.source))
    return release


def _filled(state: State, releases: list[Value]) -> list[Value]:
    """With the templates that are left in their names, paths and inline values rendered."""
    for _ in range(_PASSES):
        holes = [(leaf, at) for at, release in enumerate(releases) for leaf in _holes(release)]
        pages = [Page(leaf.spelling(), state.path, state.context._replace(release=releases[at])) for leaf, at in holes]
        texts = dict(zip(((id(leaf), at) for leaf, at in holes), state.templates.texts(pages), strict=True))
        releases = [with_leaves(release, partial(_text_for, texts, at)) for at, release in enumerate(releases)]
    return releases


def _text_for(texts: Mapping[tuple[int, int], str], at: int, leaf: Value) -> Value:
    return Scalar(texts[id(leaf), at], leaf.source) if (id(leaf), at) in texts else leaf


def _holes(release: Value) -> Iterator[Value]:
    """A template in inline `values` is for the chart."""
    for key, setting in release.entries().items():
        for item in setting.elements() if key not in ("hooks", "set", "setString") else ():
            leaves = [item] if key == "values" else (leaf for _, leaf in keyed_leaves(item))
            yield from (leaf for leaf in leaves if "{{" in (leaf.text() or ""))


def _is_installed(release: Value, values: Value) -> bool:
    """It is, unless something says that it is not."""
    condition = release.child("condition").spelling()
    switches = [release.child("installedTemplate").otherwise(release.child("installed"))]
    switches += [values.get(*condition.split("."))] if condition else []
    return all(switch.flag() is not False for switch in switches)


def _inputs(state: State, release: Value) -> Iterator[Value | Page | UnreadableError]:
    """Its layers of values, weakest first."""
    tree, context = state.templates.tree, state.context._replace(release=release)
    handler = release.child("missingFileHandler").otherwise(state.body.child("missingFileHandler"))
    keys = ("valuesTemplate", "values", "secrets")
    for key, item in [(kind, each) for kind in keys for each in release.child(kind).elements()]:
        paths = [] if isinstance(item, Map) else files_at(tree, context.folder, item.spelling())
        is_optional = (
            handler.spelling() not in ("", "Error") or key == "secrets" or is_named_like("secrets", item.spelling())
        )
        if isinstance(item, Map):
            yield item
        elif not paths and (not is_optional or "${" in item.spelling()):
            yield UnreadableError(f"a values file of {release.child('name').spelling()} is missing", item.source)
        for path in paths:
            try:
                text = state.templates.read(path)
                yield Page(text, path, context) if path.endswith(".gotmpl") and "{{" in text else values_in(text, path)
            except UnreadableError as error:
                yield from () if key == "secrets" or is_named_like("secrets", path) else [error]
    for entry in (entry for key in ("set", "setTemplate", "setString") for entry in release.child(key).elements()):
        yield from [set_value(entry)] if entry.child("value").present else ()


def _local_chart(state: State, release: Value) -> str | None:
    tree, written = state.templates.tree, release.child("chart").spelling()
    folder = tree.resolve(state.context.folder, written) if written and "://" not in written else None
    if folder and tree.is_folder(folder):
        return folder
    return source_of(tree, written.rpartition("/")[2], _repository(state, written) or written)


def _repository(state: State, chart: str) -> str:
    alias = chart.rpartition("/")[0]
    for entry in state.body.child("repositories").elements():
        if entry.child("name").spelling() == alias:
            url = entry.child("url").spelling()
            return f"oci://{url}" if entry.child("oci").flag() else url
    return alias if alias.startswith("oci://") else ""


def _units(parent: Plan, state: State, release: Value, layers: Sequence[Value]) -> Iterator[Plan | Fact]:
    tree, name, chart = state.templates.tree, release.child("name"), release.child("chart").spelling()
    namespace = release.child("namespace").otherwise(state.body.child("namespace")).spelling()
    folder = _local_chart(state, release)
    files = (item.spelling() for item in release.child("values").elements())
    plan = Plan(
        Tool.HELM,
        folder or state.path,
        alone=parent.alone or ("" if parent.environment else environment_in(*files)),
        release=settled(name.spelling()),
        namespace=settled(namespace),
        values=tuple(layers),
        overlay=_patches(release),
        remote=()
        if folder
        else (_repository(state, chart), chart.rpartition("/")[2], release.child("version").spelling()),
        parent=parent,
        deployer=name.spelling(),
    )
    if folder and not tree.is_file(join(folder, "Chart.yaml")):
        body = Map({"kind": Scalar("release"), "metadata": Map({"name": name})})
        deployer = Deployer(tree, parent, body, lambda *_: ABSENT, False)
        yield from deployer.folder(replace(plan, values=(), release=""), reduce(merged, layers, ABSENT))
    else:
        yield plan


def _patches(release: Value) -> Value:
    inline = {"patchesStrategicMerge": "strategicMergePatches", "patchesJson6902": "jsonPatches"}
    given = {
        ours: List([each for each in release.child(key).elements() if each.entries()]) for ours, key in inline.items()
    }
    patches = list(patches_of(Map(given)))
    return Map({"patches": List(patches)}) if patches else ABSENT
