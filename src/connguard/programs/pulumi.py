"""Pulumi and SST: resources by name, a stack's configuration, and SST's globals."""

import re
from functools import partial
from typing import ClassVar

from connguard.adapters.cloudformation.stack import snake_case
from connguard.catalog import Row, table
from connguard.code.builtins import as_number, or_else
from connguard.code.languages.traits import traits_of
from connguard.code.objects import Closure
from connguard.code.values import Call, External, Slots, either, field, force, lift
from connguard.files.tree import folder_of, join
from connguard.formats import yaml
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Partial, Scalar, Unknown, Value, alternatives
from connguard.programs.inputs import CONTEXT, STAGE, is_environment, named, names_a_stage
from connguard.programs.open_names import OpenNames
from connguard.programs.recording import Recording
from connguard.programs.standard import MEANINGS, changeable
from connguard.programs.things import Reference, Thing, frozen, label_in, plain, prop, refs_in
from connguard.terraform.decoding import decode_yaml

_GETTER = regex(r"\.(get|require)(secret)?(number|int|float|boolean|bool|object|)")


def _stack(run: Recording, call: Call) -> Value:
    return run.inputs.read(STAGE, call.source)


def _project(run: Recording, call: Call) -> Value:
    assert isinstance(run, Pulumi)
    return run.project


def _global_transform(run: Recording, call: Call) -> Value:
    assert isinstance(run, Pulumi)
    if isinstance(kind := call.argument(0), External):
        run.transforms.append((run.library_name(kind.name), call.argument(1)))
    return Value(call.source)


class Pulumi(Recording):
    library = "pulumi"
    meanings: ClassVar = {**MEANINGS, "stack": _stack, "project": _project, "transform": _global_transform}
    project: Value = ABSENT
    has_imported_settings = False
    transforms: list[tuple[str, Value]]

    def run(self) -> None:
        self.transforms, self._names = [], OpenNames()
        self.configure()
        exported = self.reader.imported((self.entry,))
        main = force(exported.entries().get("default", exported))
        if isinstance(main, Closure):  # `export = async () => {...}`
            self.enter(main)
        elif self.entry == self.file:  # SST's `$config({app, run})`
            stage = Map({"stage": self.inputs.read(STAGE, Source(self.file))})
            self.project = field(self.reader.invoke(field(main, "app"), [stage], Source(self.file)), "name")
            self.enter(field(main, "run"))

    def enter(self, main: Value) -> None:
        with self.reader.memory.loading(self.entry):
            self.reader.contained(lambda: self.reader.invoke(main, [], Source(self.entry)), self.entry, self.most_steps)

    def configure(self) -> None:
        if self.entry == self.file:
            return
        project = self.tree.parsed(self.file, yaml.document)
        self.project = project.child("name")
        for name, value in project.child("config").entries().items():
            is_declared = bool(value.entries().keys() & {"type", "default", "value"})
            self._set(name, value.child("value").otherwise(value.child("default")) if is_declared else value)
        home = self.tree.resolve(folder_of(self.file), project.child("stackConfigDir").text() or ".") or "."
        for file in (join(home, f"Pulumi.{self.inputs.launch.stage}.{suffix}") for suffix in ("yaml", "yml")):
            if self.tree.is_file(file):
                stack = self.tree.parsed(file, yaml.document)
                self.has_imported_settings = stack.child("environment").present
                for name, value in stack.child("config").entries().items():
                    self._set(name, value)

    def _set(self, name: str, value: Value) -> None:
        if value.present:
            key = name if ":" in name else f"{self.project.spelling()}:{name}"
            self.inputs.defaults[named(CONTEXT, key)] = changeable(_without_ciphertext(value, name))

    def address_of(self, thing: Thing) -> str:
        """Resources of different types may share a name, and so may those of the stacks prod-eu and prod-us."""
        stage = self.inputs.launch.stage
        stack = f"{stage}/" if stage and not is_environment(stage) else ""
        return stack + f"{thing.kind}." * thing.is_construct + super().address_of(thing)

    def constant(self, name: str, source: Source) -> Value | None:
        if name == "$app.stage":
            return self.inputs.read(STAGE, source)
        return {"$app.name": self.project, "$dev": Scalar(False, source)}.get(name)

    def method(self, call: Call) -> Value:
        owner = call.receiver
        assert isinstance(owner, Reference)
        getter = _GETTER.fullmatch(plain(call.name))
        if not (getter and owner.thing.kind == "pulumi.Config"):
            return super().method(call)
        given = (*owner.thing.arguments, prop(owner.thing.props, "name"))
        space = next((one for one in given if one.present), self.project).spelling()
        value = lift(lambda key: self._setting(space, key, getter[1] == "require", call), call.argument(0, "key"))
        if call.source.file.endswith(".py"):
            value = or_else(value, call.argument(1, "default"))
        return lift(partial(_converted, getter[3], call.source), value)

    def _setting(self, space: str, key: Value, is_required: bool, call: Call) -> Value:
        """A command may leave out the project's name before a key."""
        short, full = named(CONTEXT, key.spelling()), named(CONTEXT, f"{space}:{key.spelling()}")
        value = self.inputs.read(full, call.source)
        if space == self.project.spelling():
            self.inputs.asked.add(short)
            given = self.inputs.launch.given.get(short, ABSENT)
            value = either([one.otherwise(value) for one in alternatives(given)], call.source)
        return lift(lambda one: one if one.present else self._unset(key, is_required, call), value)

    def _unset(self, key: Value, is_required: bool, call: Call) -> Value:
        if names_a_stage(key.spelling()) and (is_required or not self.inputs.defaults):
            return self.inputs.read(STAGE, call.source)
        if is_required or self.has_imported_settings or key.text() is None:
            return Unknown(key.spelling(), "is not in the stack's file", call.source)
        return Value(call.source)

    def construct(self, thing: Thing, call: Call) -> Thing:
        *modules, last = thing.kind.split(".")
        if last.endswith("ComponentResource"):
            thing.is_construct, thing.path = True, (label_in(call.argument(1, "name")) or last,)
            thing.props = Map({}, call.source)
            return thing
        name = call.argument(0, "name" if thing.is_foreign and "name" in call.keywords.entries() else "resource_name")
        if not last[:1].isupper() or thing.kind == "pulumi.Config" or not isinstance(name, Scalar | Partial | Unknown):
            thing.row = thing.row or ({} if thing.is_foreign else _lookup(modules, last))
            return thing
        thing.props = self.props_in(thing.arguments[1:2], call)
        if thing.is_foreign and not thing.props.entries():
            return thing
        thing.is_construct, thing.path = True, (label_in(name) or last,)
        if not thing.row and not thing.is_foreign:
            thing.row = _generated(modules, last)
        if "kubernetes" in thing.row:
            thing.props = self._names.told_apart(thing.props)
            metadata = prop(thing.props, "metadata")
            if not prop(metadata, "name").present:  # Pulumi adds a suffix, which says nothing
                metadata = Map({**metadata.entries(), "name": name}, metadata.source or name.source)
                thing.props = Map({**thing.props.entries(), "metadata": metadata}, call.source, (), thing.props.rest())
        options = prop(call.keywords, "opts").otherwise(call.argument(2))
        if (ignored := prop(frozen(options, 3), "ignoreChanges")).elements() and not ignored.rest():
            thing.added["ignored"] = [Scalar(snake_case(one.spelling())) for one in ignored.elements()]
        return thing

    def attribute(self, owner: Reference, name: str, source: Source) -> Value:
        found = super().attribute(owner, name, source)
        last = owner.thing.kind.rpartition(".")[2]
        if isinstance(found, Reference) and last.startswith("get"):  # a lookup's result may be anything
            return Unknown(found.name, found.why, source, found.refs or refs_in(owner))
        return found

    def recorded(self, thing: Thing) -> None:
        like = plain(thing.row.get("like", thing.kind))
        for function in (function for kind, function in self.transforms if plain(kind) == like):
            thing.props = self._transformed(function, changeable(thing.props), thing)
        for name in thing.row.get("makes", ()):
            if "transform" in (part := table("programs")["parts"][name]):
                given = prop(_transforms_of(thing), part["transform"])
                if isinstance(given, Closure):
                    given = self._transformed(given, Map(Slots(), given.source, (), _AS_IT_WAS), thing)
                if given.entries():
                    thing.overrides[f"@{name}"] = given

    def _transformed(self, function: Value, arguments: Value, thing: Thing) -> Value:
        self.reader.invoke(function, [arguments, Map(Slots())], thing.source)
        return frozen(arguments)


_AS_IT_WAS = Unknown("the resource's own setting", "is not read")


def _converted(kind: str, source: Source, value: Value) -> Value:
    """As a getter of that kind gives a setting."""
    if not isinstance(value, Scalar):
        return value
    if not kind:
        return Scalar(value.text(), value.source)
    if kind.startswith("bool"):
        return Scalar(value.flag(), value.source)
    if kind == "object":
        return changeable(decode_yaml(value))
    return as_number(value, source, traits_of(source.file), whole=False)


def _transforms_of(thing: Thing) -> Value:
    """SST's `transform`, among the props or in a later argument."""
    holders = (thing.props, *thing.arguments[1:])
    return next((found for holder in holders if isinstance(found := prop(holder, "transform"), Map)), ABSENT)


def _without_ciphertext(value: Value, name: str) -> Value:
    if "secure" in value.entries():
        return Unknown(name.rpartition(":")[2], "is encrypted", value.source)
    if isinstance(value, Map):
        return Map({key: _without_ciphertext(item, key) for key, item in value.items.items()}, value.source)
    return value


def _generated(modules: list[str], name: str) -> Row:
    """Most providers are generated from Terraform's, and Kubernetes' from its API."""
    names = table("programs")["pulumi"]
    if len(modules) < 2 or modules[0] in ("sst", "awsx") or name.endswith(("Patch", "Provider")):
        return {}
    if modules[0] == "kubernetes":
        group = names["groups"].get(modules[1], modules[1])
        return {"type": "kubernetes_manifest", "kubernetes": f"{group}/{modules[-1]}".lstrip("/")}
    if modules[0] == "native":
        return {"cloudformation": plain(f"AWS::{modules[1]}::{name}")}
    module = f"{modules[0]}.{modules[1].rstrip('_')}"
    prefix = names["modules"].get(module) or f"{names['modules'].get(modules[0], modules[0])}_{modules[1].rstrip('_')}"
    return {"type": names["types"].get(f"{module}.{name}") or f"{prefix}_{snake_case(name)}"}


def _lookup(modules: list[str], name: str) -> Row:
    """`getSecret` and `get_secret_output` are Terraform's data sources."""
    found = re.fullmatch(r"get_(\w+?)(?:_output)?", snake_case(name))
    type = _generated(modules, found[1].title().replace("_", "")).get("type") if found else None
    return {"type": f"data.{type}"} if type and modules[0] != "kubernetes" else {}
