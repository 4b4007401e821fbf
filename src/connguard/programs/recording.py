"""The policy for programs: follow everything, and write down each call of the library."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import ClassVar

from connguard.catalog import Row, table
from connguard.code.imports import Imports
from connguard.code.languages.syntax import Function
from connguard.code.languages.traits import traits_of
from connguard.code.objects import Class, Closure
from connguard.code.policy import Hook, Policy
from connguard.code.standard import meanings_of
from connguard.code.state import Frame, Scope
from connguard.code.texts import text_of
from connguard.code.values import Call, External, Handle, Slots, either, unfollowed
from connguard.files.tree import folder_of, join
from connguard.formats import yaml
from connguard.model.errors import UnreadableError
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Partial, Scalar, Unknown, Value
from connguard.programs.imports import FromScript
from connguard.programs.inputs import Inputs
from connguard.programs.reader import Reader
from connguard.programs.standard import MEANINGS, Meaning, changeable
from connguard.programs.templates import Filling
from connguard.programs.things import Reference, Thing, frozen, plain, prop, reference_in, refs_in, things_in
from connguard.programs.wrappers import holds_a_maximum

_MOST_THINGS = 20_000


class Recording(Policy):
    """One run of one program. A subclass knows how its library names things."""

    is_exhaustive = True
    deepest_call = 24
    most_steps = 1_000_000
    most_steps_in_all = 1_500_000
    most_rounds = 256
    library: ClassVar[str]  # its part of the catalog
    meanings: ClassVar[Mapping[str, Meaning]] = MEANINGS

    def __init__(self, imports: Imports, file: str, folder: str, entry: str, inputs: Inputs) -> None:
        super().__init__()
        self.tree, self.file, self.folder, self.entry, self.inputs = imports.tree, file, folder, entry, inputs
        self.imports = FromScript(imports, folder_of(entry))
        self.reader = Reader(self.imports, self)
        self.things: list[Thing] = []
        self.lost: list[Unknown] = []  # what was not followed, and may make a workload
        self._by_name: dict[str, Hook | None] = {}
        self._uses: Counter[str] = Counter()
        for calls in (table("programs")["calls"], table("programs")[self.library]["calls"]):
            for meaning, names in calls.items():
                self.hooks |= {plain(name): partial(self.meanings[meaning], self) for name in names}

    def run(self) -> None:
        self.reader.imported((self.entry,))

    def library_name(self, name: str) -> str:
        """`module.Class` for an import's dotted name; empty if it is not the library's."""
        return _library_name(self.library, name)

    def constant(self, name: str, source: Source) -> Value | None:
        """A global of the library."""
        return None

    def construct(self, thing: Thing, call: Call) -> Thing:
        """The thing as a construct, with its path and props, if the call makes one."""
        raise NotImplementedError

    def address_of(self, thing: Thing) -> str:
        return "/".join(thing.path)

    def meaning(self, call: Call) -> Hook | None:
        if call.name not in self._by_name:
            self._by_name[call.name] = self._named_meaning(call)
        return self._by_name[call.name] or (None if meanings_of(call) else self._foreign)

    def _named_meaning(self, call: Call) -> Hook | None:
        """A function of the library is not taken for a method that has the same last name."""
        name = self.library_name(call.name)
        hook = next(filter(None, map(self.hooks.get, (*_endings(name), plain(call.name), plain(call.suffix)))), None)
        if hook and (not name or hook is not self.hooks.get(plain(call.suffix))):
            return hook
        return partial(self._of_library, name) if name else None

    def method(self, call: Call) -> Value:
        """A call on one of the library's objects."""
        owner = call.receiver
        assert isinstance(owner, Reference)
        keys = [plain(name + call.name) for name in (owner.thing.kind.rpartition(".")[2], "")]
        for hook in filter(None, map(self.hooks.get, keys)):
            if result := hook(call):
                return result
        rows = _rows(self.library)
        thing = self._thing(call.name, call, next((rows[key] for key in keys if key in rows), {}))
        thing.owner, thing.parent = owner, owner.thing
        label = call.argument(0, "id").text() if thing.row.get("is_named") else None
        thing.path = (*(() if "stands_alone" in thing.row else owner.thing.path), label or call.name[1:])
        result = self._record(thing, call)
        is_a_question = re.match(table("programs")["questions"], call.name[1:])
        return Unknown(f"{call.name[1:]}()", "is not known", call.source, result.refs) if is_a_question else result

    def attribute(self, owner: Reference, name: str, source: Source) -> Value:
        """What a thing was given, or else what is known only once it is deployed."""
        thing, key = owner.thing, plain(name)
        if not owner.attributes:
            template = next((one for each, one in thing.row.get("attributes", {}).items() if plain(each) == key), None)
            if template and (own := Filling(thing, thing.props).fill(template)).present:
                return own.child(0) if key == "defaultcontainer" and own.elements() else own
            given = next((value for entry, value in thing.props.entries().items() if plain(entry) == key), ABSENT)
            if given.present and not thing.kind.startswith("."):
                refs = Reference(thing, (name,)).refs
                return given if isinstance(given, Reference) or not refs else given.with_refs(refs)
        if key in table("programs")["same_thing"]:
            return Reference(thing)
        return Reference(thing, (*owner.attributes, name), source)

    def settings_behind(self, name: str) -> Value | None:
        """The settings that a published library offers under this attribute, if their file is beside the program."""
        stages = table("programs")["stages"]
        for pattern in stages["settings_files"] if name in stages["settings_attributes"] else ():
            if self.tree.is_file(path := join(self.folder, pattern.format(self.inputs.launch.stage))):
                return changeable(self.tree.parsed(path, yaml.document))
        return None

    def is_from_library(self, value: Map) -> bool:
        """It is a part of a resource's state, which has more in it than the program wrote."""
        return any(ref.name.startswith(self.file) for ref in value.refs)

    def open_path(self, path: Value, folder: str) -> None:
        """A path with an input in it: the files that fit it say which values that input has."""
        if isinstance(path, Partial) and len(holes := [one for one in path.parts if isinstance(one, Unknown)]) == 1:
            start, _, end = path.spelling().replace(holes[0].spelling(), "\0").partition("\0")
            if prefix := self.tree.resolve(folder, f"{start}*"):
                fits = re.compile(rf"{re.escape(prefix[:-1])}([\w-]+){re.escape(end)}(?:\.\w+|/index\.\w+)?")
                home = prefix.rpartition("/")[0] or "."
                names = (*self.tree.below(home), *(f"{home}/{name}" for name in self.tree.on_disk(home)))
                self.inputs.meet(holes[0].refs, [found[1] for found in map(fits.fullmatch, names) if found], True)

    def on_write(self, owner: Value, key: Value, value: Value) -> None:
        if isinstance(owner, Reference) and key.text():
            owner.thing.overrides[key.spelling()] = frozen(value)

    def on_handed(self, closure: Closure, call: Call) -> None:
        """Whoever has it may call it any number of times."""
        if _may_make(closure.function.text):
            run = partial(self.reader.invoke, closure, [unfollowed(call.source)] * 3, call.source)
            self.reader.memory.maybe(run, Scope(traits_of(call.source.file), Frame()), call.source, repeats=True)

    def on_unfollowed(self, closure: Closure) -> None:
        if _may_make(closure.function.text):
            self.lost.append(Unknown(f"{closure.name}()", "calls itself or nests too deeply", closure.source))

    def on_unread(self, failure: Unknown, function: Function | None) -> None:
        text = function.text if function else text_of(self.tree, failure.name)
        if failure.name == self.entry or "limit" in failure.why or _may_make(text):
            self.lost.append(failure)

    def _of_library(self, name: str, call: Call) -> Value:
        rows = _rows(self.library)
        row: Row = next((rows[key] for key in _endings(name) if key in rows), {})
        if not row and not call.arguments and _is_a_struct(name, call):
            self._note_makers(list(call.keywords.entries().values()), call)
            return Map(Slots(call.keywords.entries().items()), call.source, unlisted=call.keywords.rest())
        return self._record(self.construct(self._thing(name, call, row), call), call)

    def _foreign(self, call: Call) -> Value | None:
        """A published wrapper, or a function that is handed something of the library's."""
        if isinstance(base := call.argument(0), External) and len(call.arguments) == 1 and _is_a_class(base):
            return base if self.library_name(base.name) else None  # a mixin
        thing = self._thing(call.name, call, {})
        is_missing = call.name.startswith((".", "@/", "~/"))
        if call.suffix[1:2].isupper() and (made := self.construct(replace(thing, is_foreign=True), call)).is_construct:
            if is_missing:
                self.lost.append(Unknown(call.suffix[1:], "is in a module that was not found", call.source))
            made.row = _by_convention(self.library, made)
            return self._record(made, call)
        if re.match(table("programs")["makers"], call.suffix[1:]) and holds_a_maximum(thing.props):
            thing.is_foreign = thing.is_construct = True
            thing.path = (prop(thing.props, "name").text() or call.argument(0).text() or call.suffix[1:],)
            return self._record(thing, call)
        if is_missing and any(one.own.present for value in call.arguments[:1] for one in things_in(value)):
            is_an_import = "/" in call.name or isinstance(call.receiver, Unknown) or not call.receiver.present
            if is_an_import and re.match(table("programs")["makers"], call.suffix[1:]):
                self.lost.append(Unknown(f"{call.suffix[1:]}()", "could not be followed", call.source))
        if call.suffix[1:] in table("programs")["prints"]:
            return Value(call.source)
        if not any(map(reference_in, (*thing.arguments, *thing.props.entries().values()))) and not (
            refs_in(*thing.arguments, frozen(call.receiver, 2))
        ):
            return None
        thing.owner = frozen(call.receiver, 2)
        return Unknown(f"{call.suffix[1:]}()", "is not known", call.source, self._record(thing, call).refs)

    def _thing(self, kind: str, call: Call, row: Row) -> Thing:
        arguments = [frozen(argument) for argument in call.arguments]
        if not call.this.present:
            self._note_makers([*call.arguments, *call.keywords.entries().values()], call)
        props = self.props_in([one for one in arguments if not isinstance(one, Reference | Scalar | Partial)], call)
        return Thing(kind, call.source, call.way, arguments, props, row, path=(kind.rpartition(".")[2],))

    def _note_makers(self, given: Sequence[Value], call: Call) -> None:
        """A library that is handed a construct's class, or a function among its props, may make workloads with it."""
        plain_maps = (one for one in given if type(one) is Map and not one.unlisted)
        inner = [item for one in plain_maps for item in one.entries().values()]
        for one in (*given, *inner):
            if isinstance(one, Class) and one.unlisted and self.library_name(one.unlisted.name):
                self.lost.append(Unknown(f"{call.suffix[1:]}()", "is given a construct's class", call.source))
        for one in inner:
            if isinstance(one, Closure) and re.search(table("programs")["makes_a_workload"], one.function.text):
                self.on_handed(one, call)

    def props_in(self, arguments: Sequence[Value], call: Call) -> Value:
        """Python's keywords, or else the first of these arguments."""
        if call.keywords.entries() and not (arguments and isinstance(arguments[0], Map)):
            return frozen(call.keywords)
        return arguments[0] if arguments and arguments[0].present else Map({}, call.source)

    def _record(self, thing: Thing, call: Call) -> Value:
        if len(self.things) >= _MOST_THINGS:
            raise UnreadableError(f"it is past the limit of {_MOST_THINGS:,} calls of its library", call.source)
        self._uses[address := self.address_of(thing)] += 1
        thing.id = f"{self.file}:{address}" + f"#{self._uses[address]}" * (self._uses[address] > 1)
        self.things.append(thing)
        if "props" in thing.row:
            thing.props = Filling(thing, thing.props).fill(thing.row["props"])
        self.recorded(thing)
        filling = Filling(thing, thing.props)
        for name, template in thing.row.get("adds", {}).items():
            for owner in things_in(filling.fill(thing.row.get("to", "$owner"))):
                owner.added.setdefault(name, []).append(_as_certain_as(thing, owner, filling.fill(template)))
        if "gives" in thing.row:
            return filling.fill(thing.row["gives"])
        if call.this.present:
            thing.own = call.this
            return Handle(Slots(), call.source, unlisted=Reference(thing))
        return Reference(thing)

    def recorded(self, thing: Thing) -> None:
        """A last chance to change its props."""


def _as_certain_as(call: Thing, owner: Thing, value: Value) -> Value:
    """A setting that is made under a condition that is not known may be left as it was."""
    if isinstance(value, Map) and "value" in value.items and set(call.way[1:]) - set(owner.way):
        return Map({**value.items, "value": either([prop(value, "value"), ABSENT], call.source)}, value.source)
    return value


def _is_a_class(value: External) -> bool:
    return not isinstance(value, Reference) and re.search(r"\.[A-Z][a-z]\w*\Z", value.name) is not None


def _may_make(text: str) -> bool:
    return re.search(table("programs")["may_make"], text) is not None


def _is_a_struct(name: str, call: Call) -> bool:
    """Python spells an object literal as a class that takes keywords."""
    is_class = name.rpartition(".")[2][:1].isupper() and call.source.file.endswith(".py") and not call.this.present
    is_named = {"scope", "resource_name"} & call.keywords.entries().keys()
    return is_class and not is_named and name.rpartition(".")[2] != "App" and name != "pulumi.Config"


def _by_convention(library: str, thing: Thing) -> Row:
    """A wrapper that is named like a construct and takes its props is read as that construct."""
    given = set(map(plain, thing.props.entries()))
    for rule in table("programs")[library].get("wrappers", ()):
        if re.search(rule["named"], thing.kind) and given & set(map(plain, rule["takes"])):
            return _rows(library)[plain(rule["like"])]
    return {}


@cache
def _rows(library: str) -> Mapping[str, Row]:
    return {plain(name): row for row in table("programs")[library]["rows"] for name in row["names"]}


@cache
def _endings(name: str) -> tuple[str, ...]:
    """`a.b.c`, `b.c` and `c`."""
    steps = plain(name).split(".")
    return tuple(".".join(steps[at:]) for at in range(len(steps))) if name else ()


@cache
def _library_name(library: str, name: str) -> str:
    for pattern, replacement in table("programs")[library]["packages"].items():
        if re.match(pattern, name):
            steps = re.split(r"[./]", re.sub(pattern, replacement, name, count=1))
            return ".".join(re.sub(r"^aws[-_]|[-_]alpha$", "", step) for step in steps if step) or library
    return ""
