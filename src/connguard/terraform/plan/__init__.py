"""A plan or a state, as `terraform show -json` writes it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from connguard.files.tree import folder_of
from connguard.model import findings
from connguard.model.findings import Finding
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value
from connguard.terraform.context import OnDemand
from connguard.terraform.interface import Resource, Root
from connguard.terraform.plan.links import Configuration, Identifiers
from connguard.terraform.unknowns import AFTER_APPLY, led_by


def open_plan(document: Value, file: str) -> Root | None:
    """None for any other JSON."""
    top = document.entries()
    is_shown = "format_version" in top and (
        "planned_values" in top or "root_module" in document.get("values").entries()
    )
    return _Plan(document, file) if is_shown else None


def _entries(module: Value) -> Iterator[Value]:
    yield from module.child("resources").elements()
    for child in module.child("child_modules").elements():
        yield from _entries(child)


class _Part(NamedTuple):
    """One place in a resource, in each of the trees that describe it."""

    hole: Value  # what stands for it if it is missing
    value: Value
    unknown: Value  # true where `value` lacks something until apply
    written: Value  # its expression or block in the configuration

    @property
    def is_missing(self) -> bool:
        return isinstance(self.unknown, Scalar) and self.unknown.value is True

    def names(self) -> dict[str, None]:
        return dict.fromkeys((*self.value.entries(), *self.unknown.entries()))

    def at(self, step: str | int) -> "_Part":
        value, unknown, written = self.value.child(step), self.unknown.child(step), self.written.child(step)
        if "references" in self.written.entries():  # those of a whole collection explain only what is unknown in it
            written = self.written if unknown.flag() or unknown.elements() else ABSENT
        return _Part(self.hole.child(step), value, unknown, written)


class _Plan:
    def __init__(self, document: Value, file: str) -> None:
        self.tree = None
        self.folder, self._document, self._file = folder_of(file), document, file
        self._values = document.child("planned_values").otherwise(document.child("values"))
        earlier = _entries(document.get("prior_state", "values", "root_module"))
        read = (entry for entry in earlier if entry.child("mode").text() == "data")
        listed = (*read, *_entries(self._values.child("root_module")))
        self._entries = {one.child("address").spelling(): one for one in listed if "deposed_key" not in one.entries()}
        self._configuration = Configuration(document.get("configuration", "root_module"), self._entries, file)
        self._identifiers = Identifiers(self._entries, file)

    @cached_property
    def _by_type(self) -> Mapping[str, list[Resource]]:
        changes = self._document.child("resource_changes").elements()
        current = (change for change in changes if "deposed" not in change.entries())
        unknown = {change.child("address").spelling(): change.get("change", "after_unknown") for change in current}
        found: dict[str, list[Resource]] = {}
        for address, entry in self._entries.items():
            type = "data." * (entry.child("mode").text() == "data") + entry.child("type").spelling()
            source = entry.source or Source(self._file)
            body = self._body(address, entry.child("values"), unknown.get(address, ABSENT), source)
            resource = Resource(f"{self._file}:{address}", address, type, entry.child("name").spelling(), body, source)
            found.setdefault(type, []).append(resource)
        return found

    def _body(self, address: str, values: Value, unknown: Value, source: Source) -> Value:
        hole = Unknown(address, AFTER_APPLY, source)
        whole = _Part(hole, values, unknown, self._configuration.expressions(address))
        return Map(OnDemand(f"{address}.", whole.names(), lambda name: self._read(address, whole.at(name))), source)

    def _read(self, address: str, part: "_Part") -> Value:
        value = part.value
        if part.is_missing:  # even if it is not written: the configuration leaves dynamic blocks out
            return led_by(self._configuration.refs(address, part.written), part.hole)
        if isinstance(value, Map):
            return Map({key: self._read(address, part.at(key)) for key in part.names()}, value.source)
        if isinstance(value, List):  # a block that is not there is written as an empty list
            items = [self._read(address, part.at(at)) for at in range(len(value.items))]
            return List(items, value.source) if items else Value(value.source)
        refs = self._configuration.refs(address, part.written) if value.present else ()
        return self._identifiers.linked(led_by(refs, value), address)

    def resources(self, type: str, mentioning: str = "") -> Sequence[Resource]:
        return self._by_type.get(type, ())

    def remote_modules(self) -> Sequence[Resource]:
        return ()

    def outputs(self) -> Value:
        found: dict[str, Value] = {}
        for name, output in self._values.child("outputs").entries().items():
            value = output.entries().get("value") or Unknown(f"output.{name}", AFTER_APPLY, output.source)
            refs = () if isinstance(value, List | Map) else self._configuration.output_refs(name)
            found[name] = self._identifiers.linked(led_by(refs, value), "")
        return Map(found, Source(self._file))

    def backend(self) -> Value:
        return ABSENT

    def findings(self) -> Sequence[Finding]:
        if self._document.child("errored").flag() or self._document.child("complete").flag() is False:
            return [findings.unreadable(self._file, "the plan failed or is partial, and may lack resources")]
        return ()
