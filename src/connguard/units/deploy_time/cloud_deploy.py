"""Google Cloud Deploy: each stage of a pipeline gives its parameters to the lines that are marked `# from-param`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from connguard.files.seen import question
from connguard.files.tree import Tree, folder_of
from connguard.formats import placeholders, yaml
from connguard.model.facts import Fact, Unread
from connguard.model.findings import excluding, gap, unreadable
from connguard.model.patterns import regex
from connguard.model.rules import Rule
from connguard.model.values import ABSENT, Map, Value, interpolate, located, merged, with_leaves
from connguard.units.deploy_time.deployers import files_of
from connguard.units.deploy_time.revising import by_path, replacing, revised
from connguard.units.deploy_time.runs import is_size
from connguard.units.file_names import is_yaml
from connguard.units.find.scope import Scope
from connguard.units.path_words import environment_in, is_thrown_away, parts, shared_depth
from connguard.units.plan import Plan, Tool, scripted

_GROUP = "deploy.cloud.google.com/"
_MARK = regex(r"#[ \t]*+from-param:[ \t]*+(\S.*)")
_PARAMETER = regex(r"\$\{([\w./-]+)\}")


class _Stage(NamedTuple):
    file: str
    pipeline: str
    target: Value
    environment: str
    parameters: Value


def with_stages(scope: Scope, plans: Sequence[Plan]) -> list[Plan]:
    tree = scope.tree
    if not (stages := [stage for stage in _stages(scope) if not is_thrown_away(stage.environment)]):
        return list(plans)
    files = by_path(plans, Tool.FILE)
    marked = {path: marks for path in sorted(filter(is_yaml, files)) if (marks := tree.parsed_or(path, _marks, {}))}
    filled: dict[str, list[Plan]] = defaultdict(list)
    apart: list[Plan] = []
    for stage in stages:
        paths = _manifests_of(stage, marked)
        for path in paths:
            filled[path].append(_filled(tree, path, marked[path], stage))
        taken = {name for path in paths for mark in marked[path].values() for name in _PARAMETER.findall(mark)}
        apart += _unplaced(scope, stage, taken)
    return [*revised(plans, Tool.FILE, {path: replacing(files[path], made) for path, made in filled.items()}), *apart]


def _stages(scope: Scope) -> Iterator[_Stage]:
    paths = files_of(scope, "cloud deploy")
    documents = [(path, each) for path in paths for each in scope.tree.parsed_or(path, _documents, [])]
    targets = {each.get("metadata", "name").spelling(): each.child("deployParameters") for _, each in documents}
    for path, pipeline in documents:
        name = pipeline.get("metadata", "name").spelling().removesuffix("-pipeline")
        for stage in pipeline.get("serialPipeline", "stages").elements():
            target, profiles = stage.child("targetId"), stage.child("profiles").elements()
            given = (each.child("values") for each in stage.child("deployParameters").elements())
            parameters = reduce(merged, given, targets.get(target.spelling(), ABSENT))
            environment = environment_in(*(each.spelling() for each in (*profiles, target))) or target.spelling()
            if parameters.entries():
                yield _Stage(path, name, target, environment, parameters)


def _documents(text: str, path: str) -> list[Value]:
    found = yaml.sound_documents(text, path)
    return [each for each in found if each.child("apiVersion").spelling().startswith(_GROUP)]


def _marks(text: str, path: str) -> dict[int, str]:
    lines = enumerate(text.splitlines() if "from-param" in text else (), 1)
    return {number: mark[1].strip() for number, line in lines if (mark := _MARK.search(line))}


def _manifests_of(stage: _Stage, marked: Mapping[str, Mapping[int, str]]) -> list[str]:
    """Of those that ask for one of its parameters and are no other environment's, the nearest."""
    depths = {
        path: shared_depth(parts(folder_of(path)), parts(folder_of(stage.file)))
        for path, marks in marked.items()
        if environment_in(path) in ("", stage.environment)
        and not stage.parameters.entries().keys().isdisjoint(_PARAMETER.findall(" ".join(marks.values())))
    }
    nearest = max(depths.values(), default=0)
    return [path for path, depth in depths.items() if depth == nearest]


def _filled(tree: Tree, path: str, marks: Mapping[int, str], stage: _Stage) -> Plan:
    given = stage.parameters.entries()

    def fill(leaf: Value) -> Value:
        mark = marks.get(leaf.source.line, "") if leaf.source else ""
        if not (names := _PARAMETER.findall(mark)) or not given.keys() >= set(names):
            return leaf
        return interpolate(located(mark, leaf.source), _PARAMETER, lambda found: given[found[1]])

    documents = placeholders.documents(tree.read(path), path)
    content = tuple(with_leaves(each, fill) for each in documents if isinstance(each, Value))
    lost = (each.error for each in documents if isinstance(each, yaml.Broken))
    gaps = tuple(unreadable(path, error.cause, error.source) for error in lost)
    return scripted(Tool.FILE, path, (), stage.environment, stage.target.spelling(), content=(*content, *gaps))


@question
def _is_skaffolds(path: str) -> bool:
    return path.rpartition("/")[2].startswith("skaffold")


def _unplaced(scope: Scope, stage: _Stage, taken: set[str]) -> Iterator[Plan]:
    """With no manifest in sight the parameters are read by convention. With a Skaffold file, one may be rendered."""
    left = {key: value for key, value in stage.parameters.entries().items() if key not in taken}
    sizes = [key for key, value in left.items() if is_size(*key.split(".")) and value.integer() is not None]
    target, content = stage.target.spelling(), list[Fact]()
    if not scope.tree.where(None, _is_skaffolds) and not taken:
        why, inputs = "its manifest is not in the repository", Map(left, stage.target.source)
        content.append(Unread(f"{stage.pipeline}/{target}", stage.pipeline, "service", inputs.source, inputs, why))
    elif sizes:
        message = (
            f"{stage.file} gives {target} {sizes[0]}, which no manifest that was read takes. "
            "Declare the workload's sizes, and exclude the file."
        )
        subject = f"{stage.file} {stage.pipeline} {target}"
        content.append(gap(Rule.UNREAD_VALUES, subject, message, left[sizes[0]].source, excluding(stage.file)))
    if content:
        yield scripted(
            Tool.FILE, stage.file, (), stage.environment, f"{stage.pipeline} to {target}", content=(*content,)
        )
