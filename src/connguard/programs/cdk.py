"""AWS CDK and CDK for Terraform: constructs in a tree of scopes, and their context."""

from typing import ClassVar

from connguard.adapters.cloudformation.stack import snake_case
from connguard.code.values import Call, lift
from connguard.files.tree import join
from connguard.formats import yaml
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value
from connguard.programs.inputs import CONTEXT, is_environment, named
from connguard.programs.recording import Recording
from connguard.programs.standard import MEANINGS, changeable
from connguard.programs.things import Reference, Thing, frozen, label_in, plain, prop, reference_in, things_in


def _context(run: Recording, call: Call) -> Value:
    def read(key: Value) -> Value:
        if (name := key.text()) is not None:
            return run.inputs.read(named(CONTEXT, name), call.source)
        known = [address.name for address in run.inputs.defaults if is_environment(address.name)]
        run.inputs.meet(key.refs, known, is_table=True)
        return Unknown("a context key", "is not known", call.source)

    return lift(read, call.argument(0, "key"))


def _set_context(run: Recording, call: Call) -> Value:
    run.inputs.defaults[named(CONTEXT, call.argument(0, "key").spelling())] = call.argument(1, "value")
    return Value(call.source)


def _stack_of(run: Recording, call: Call) -> Value | None:
    for thing in things_in(call.argument(0))[:1]:
        if stack := next(filter(is_stack, reversed(thing.lineage)), None):
            return stack.own.otherwise(Reference(stack))
    return None


def _override(run: Recording, call: Call) -> Value:
    for thing in things_in(call.receiver):
        thing.overrides[call.argument(0).spelling().removeprefix("Properties.")] = frozen(call.argument(1))
    return Value(call.source)


def is_stack(thing: Thing) -> bool:
    return thing.kind.endswith("Stack") and "Nested" not in thing.kind


class Cdk(Recording):
    library = "cdk"
    meanings: ClassVar = {
        **MEANINGS,
        "context": _context,
        "set_context": _set_context,
        "stack_of": _stack_of,
        "override": _override,
    }

    def run(self) -> None:
        for file in (join(self.folder, "cdk.context.json"), self.file):
            if self.tree.is_file(file) and file.endswith(".json"):
                document = self.tree.parsed(file, yaml.document)
                self._set_defaults(changeable(document.child("context") if file == self.file else document), True)
        super().run()

    def _set_defaults(self, context: Value, replaces: bool) -> None:
        for name, value in context.entries().items():
            if replaces or named(CONTEXT, name) not in self.inputs.defaults:
                self.inputs.defaults[named(CONTEXT, name)] = value

    def construct(self, thing: Thing, call: Call) -> Thing:
        last = thing.kind.rpartition(".")[2]
        if last == "App" and not thing.is_foreign:
            self._set_defaults(prop(thing.props, "context"), False)
            self._set_defaults(prop(thing.props, "postCliContext"), True)
            thing.is_construct, thing.path = True, ("",)
            return thing
        scope = reference_in(call.argument(0, "scope"))
        parent = scope.thing if scope and scope.thing.is_construct and not scope.attributes else None
        label = call.argument(1, "id").otherwise(prop(call.keywords, "construct_id"))
        has_scope = parent or (call.arguments[1:] and not thing.is_foreign and isinstance(call.argument(0), Unknown))
        has_label = label.present and (thing.is_foreign or not isinstance(label, Map | List))
        if not (has_scope and has_label) and not (call.this.present and not thing.is_foreign):
            return thing
        if isinstance(label, Map):  # some wrappers take no id
            thing.props, label = frozen(label), prop(label, "app").otherwise(Scalar(last))
        else:
            thing.props = self.props_in([one for one in thing.arguments[2:] if not isinstance(one, Scalar)], call)
        # What `fromSecretName` and its kin return only passes on what it is given.
        thing.is_construct, thing.parent = last[:1].isupper(), parent
        above = parent.path if parent and parent.path[0] else ()
        thing.path = (*above, label_in(label) or last)
        if not thing.row and thing.is_construct and not thing.is_foreign:
            thing.row = _generated(thing.kind)
        return thing

    def attribute(self, owner: Reference, name: str, source: Source) -> Value:
        thing, steps = owner.thing, tuple(map(plain, (*owner.attributes, name)))
        if steps == ("node", "id") or (steps == ("stackname",) and not prop(thing.props, name).present):
            return Scalar(thing.path[-1], source)
        if steps == ("node", "scope") and thing.parent:
            return thing.parent.own.otherwise(Reference(thing.parent))
        if steps == ("region",) and (region := prop(prop(thing.props, "env"), "region")).text():
            return region
        return super().attribute(owner, name, source) if steps != ("node",) else Reference(thing, (name,), source)

    def recorded(self, thing: Thing) -> None:
        if thing.kind.endswith("NodejsFunction") and not any(prop(thing.props, k).present for k in ("entry", "code")):
            own = self.reader.unbound("__filename", None, thing.source).spelling().rpartition(".")
            entry = Scalar(f"{own[0]}.{thing.path[-1]}.{own[2]}", thing.source)
            thing.props = Map({**thing.props.entries(), "entry": entry}, thing.props.source or ABSENT.source)


def _generated(kind: str) -> dict[str, str]:
    """Classes that are generated from CloudFormation's and Terraform's own resource types."""
    steps = kind.split(".")
    if steps[0] == "terraform" and len(steps) > 2:
        name = snake_case(steps[-1])
        return {"type": name.replace("data_", "data.", 1) if name.startswith("data_") else f"{steps[1]}_{name}"}
    if steps[-1].startswith("Cfn") and len(steps) > 1:
        return {"cloudformation": plain(f"AWS::{steps[-2]}::{steps[-1][3:]}")}
    return {}
