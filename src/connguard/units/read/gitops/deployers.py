"""What Flux and Argo CD have in common: an object that points at a folder or a chart."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from connguard.files.tree import Tree, is_within, join
from connguard.formats import yaml
from connguard.formats.lines import AssembledText
from connguard.model.facts import Fact, Unread
from connguard.model.records import record
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Scalar, Value, located, merged, plain
from connguard.render.job import as_json
from connguard.render.numbers import as_in_file
from connguard.units.plan import Plan, Tool
from connguard.units.read.gitops.folders import contents
from connguard.units.values_files import nested, typed

Outcomes = Iterator[Plan | Fact]


@record
class Deployer:
    tree: Tree
    parent: Plan
    body: Value
    lookup: Callable[[str, str, str], Value]  # another object, by kind, name and namespace
    online: bool

    @property
    def name(self) -> str:
        return self.body.get("metadata", "name").spelling()

    @property
    def spec(self) -> Value:
        return self.body.child("spec")

    @property
    def source(self) -> Source:
        return self.body.get("metadata", "name").source or Source(self.parent.path)

    def find(self, kind: str, reference: Value) -> Value:
        namespace = reference.child("namespace").otherwise(self.body.get("metadata", "namespace"))
        return self.lookup(kind, reference.child("name").spelling(), namespace.spelling())

    def path(self, written: str) -> str | None:
        """A path from the top of the repository."""
        return self.tree.resolve(self.tree.repository_of(self.parent.path), written.lstrip("/"))

    def chart(self, written: Value) -> str | None:
        path = self.path(written.spelling()) if written.present else None
        return path if path and self.tree.is_file(join(path, "Chart.yaml")) else None

    def plan(self, tool: Tool, path: str) -> Plan:
        return Plan(tool, path, parent=self.parent, deployer=self.name)

    def unread(self, inputs: Value, namespace: str) -> Unread:
        kind = self.body.child("kind").spelling()
        why = "what it deploys is not in the repository"
        return Unread(
            f"{namespace}/{kind}/{self.name}".lstrip("/"), self.name, kind, self.source, inputs, why, namespace
        )

    def folder(self, settings: Plan, inputs: Value, recurse: bool = True) -> Outcomes:
        """The units in `settings.path`."""
        folder = settings.path
        paths = contents(self.tree, folder, recurse) if self.tree.is_folder(folder) else []
        if not paths or any(is_within(plan.path, folder) for plan in self.parent.lineage):
            # A folder that holds this very object is being read already, unless it is another repository's.
            yield self.unread(inputs, settings.namespace)
        elif settings.overlay.present:
            yield replace(settings, tool=Tool.KUSTOMIZE)
        else:
            for path in paths:
                yield replace(settings, tool=Tool.FILE if self.tree.is_file(path) else Tool.KUSTOMIZE, path=path)

    def embedded(self, text: Value) -> Value:
        """YAML inside a string, located in the file where that can be shown."""
        source = text.source or self.source
        in_place = as_in_file(self.tree, text.spelling(), source)
        found = yaml.document(in_place or text.spelling(), source.file)
        return found if in_place else _placed(found, text, source._replace(column=1))


def _placed(value: Value, text: Value, source: Source) -> Value:
    """At `source`, but for the numbers that a chart is known to have copied into the text from its own values."""
    if isinstance(value, Map):
        return Map({key: _placed(item, text, source) for key, item in value.items.items()}, source)
    if isinstance(value, List):
        return List([_placed(item, text, source) for item in value.items], source)
    places = text.places if isinstance(text, AssembledText) else {}
    return located(plain(value), places.get(value.source.line - 1, source) if value.source else source)


def picked(settings: Value, *keys: str) -> Value:
    found = {key: value for key, value in settings.entries().items() if key in keys and value.present}
    return Map(found, settings.source) if found else ABSENT


def patches_of(settings: Value) -> Iterator[Value]:
    """The two older kinds are objects, where Kustomize takes text."""

    def as_text(patch: Value) -> Value:
        return Map({"patch": Scalar(as_json(plain(patch)).decode(), patch.source)})

    yield from settings.child("patches").elements()
    yield from map(as_text, settings.child("patchesStrategicMerge").elements())
    yield from (merged(entry, as_text(entry.child("patch"))) for entry in settings.child("patchesJson6902").elements())


def set_value(parameter: Value) -> Value:
    """A name and a value, as --set reads them."""
    value = parameter.child("value")
    return nested(parameter.child("name").spelling(), value if parameter.child("forceString").flag() else typed(value))


def settled(name: str) -> str:
    """A release's or namespace's name as Helm accepts it, without the parts that are filled in later."""
    return re.sub(r"\$\{[^}]*\}|\{\{.*?\}\}", "", name).strip("-.")
