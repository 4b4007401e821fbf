"""One instance of a module: its variables, locals, resources, calls and outputs, each worked out on demand."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property, partial
from typing import NamedTuple

from connguard.formats.hcl.syntax import Block, Place
from connguard.model import limits
from connguard.model.address import RESOURCE, Address
from connguard.model.ranges import ONE, Range
from connguard.model.source import Origin, Source
from connguard.model.values import ABSENT, Scalar, Unknown, Value, located
from connguard.terraform.blocks import arguments, passed_providers
from connguard.terraform.computed import readable, with_rendering
from connguard.terraform.context import OnDemand
from connguard.terraform.conversion import conform
from connguard.terraform.expressions import Scope
from connguard.terraform.functions import BUILT_IN
from connguard.terraform.functions.call import Function
from connguard.terraform.interface import Resource
from connguard.terraform.package import Package
from connguard.terraform.references import Names, Reference
from connguard.terraform.repetition import Turn, gathered, turns
from connguard.terraform.sources import ANYTHING, REMOTE, Sources, public_name
from connguard.terraform.unknowns import AFTER_APPLY, Lazy, LimitError, across

_REPETITION = ("count", "for_each")
_CALL_SETTINGS = (*_REPETITION, "source", "version", "providers", "depends_on")


class Site(NamedTuple):
    """Where a module instance stands. The default is the root."""

    prefix: str = ""  # of the addresses in it: 'module.api["a"].'
    key: str = ""  # the names of the calls that lead to it, joined by dots
    callers: tuple[Package, ...] = ()
    copies: Range = ONE
    call: Source | None = None  # for a stand-in, what is cited in place of its files
    provider: Callable[[str], Value] = lambda name: ABSENT  # as the caller hands it down


class Input(Scalar):
    """What a stand-in was given. As a number it goes by the input's name, since nobody sees the argument inside."""

    __slots__ = ("name",)

    def __init__(self, name: str, given: Scalar) -> None:
        super().__init__(given.value, given.source, given.refs)
        self.name = name

    def count(self, label: str, when_absent: Range | None = None) -> Range:
        return super().count(self.name if self.present else label, when_absent)


class Module:
    def __init__(
        self, sources: Sources, package: Package, given: Callable[[str], Value | None], site: Site | None = None
    ) -> None:
        self.sources, self.context, self.package = sources, sources.context, package
        self._given, self._site = given, site or Site()
        self._name = self.context.name_prefix + self._site.prefix
        self._default_source = self._site.call and self._site.call._replace(origin=Origin.DEFAULT)
        self._declared: dict[str, Names] = {}
        self._resources: dict[tuple[str, str], list[Resource]] = {}
        self._children: dict[str, list[Module]] = {}
        self.scope = Scope(self)
        self.context.module_instances += 1
        for path, error in package.errors.items():
            self.context.report_unreadable(path, error)

    def source(self, place: Place) -> Source:
        if self._default_source and not self.context.tree.is_file(place[0]):
            return self._default_source
        return tuple.__new__(Source, (*place, Origin.WRITTEN))

    def function(self, name: str) -> Function | None:
        return BUILT_IN.get(name)

    def lookup(self, name: str, source: Source) -> Value:
        if name == "path":
            module, root = self.package.folder, (*self._site.callers, self.package)[0].folder
            paths = {"module": self.context.relative(module), "root": self.context.relative(root)}
            return located({**paths, "cwd": self.context.absolute(self.context.folder)}, source)
        if name == "terraform":
            workspace = self.context.workspace or Unknown("terraform.workspace", "is not configured", source)
            return located(dict.fromkeys(("workspace", "env"), workspace), source)
        if name == "data":
            return Names(name, lambda type: self._names(f"data.{type}"), source)
        return self._names(name)

    def _names(self, kind: str) -> Names:
        if kind not in self._declared:
            ways = {"var": self._variable, "local": self._local, "module": self._call}
            prefix = f"{kind}." if kind == "var" and not self._site.prefix else f"{self._name}{kind}."
            values = OnDemand(prefix, _ANY_NAME, ways.get(kind) or partial(self._resource, kind))
            self._declared[kind] = Names(kind, values.__getitem__)
        return self._declared[kind]

    def _unread(self, kind: str, name: str) -> Unknown:
        return Unknown(f"{self._name}{kind}.{name}", "has no declaration that could be read")

    def _variable(self, name: str) -> Value:
        given, block = self._given(name), self.package.block("variable", name)
        if block is None:
            return given or Unknown(f"{self._site.prefix}var.{name}", "has no value")
        settings, source = block.attributes, self.source(block.place)
        default = partial(self.scope.value, settings["default"]) if "default" in settings else None
        if given is None:
            if default is None:
                return Unknown(f"{self._site.prefix}var.{name}", "has no value", source)
            given = default() if self._site.prefix else self.context.passed.over(name, default(), True)
        elif default and "nullable" in settings and self.scope.value(settings["nullable"]).flag() is False:
            given = across(lambda one: one if one.present else default(), [given], given.source)
        value = conform(given, settings["type"], self.scope.value) if "type" in settings else given
        return Input(name, value) if self._site.call and type(value) is Scalar else value

    def _local(self, name: str) -> Value:
        node = self.package.local(name)
        return self.scope.value(node) if node else self._unread("local", name)

    def _copies(self, turn: Turn) -> Range:
        outer = self._site.copies
        return turn.copies if outer is ONE else outer if turn.copies is ONE else outer * turn.copies

    def _instance(self, type: str, address: str, block: Block, turn: Turn, body: Value) -> Resource:
        source = self._site.call or self.source(block.place)
        id = self.context.id_of(address)
        return Resource(id, address, type, block.labels[-1], body, source, self._copies(turn), self._provider)

    def _provider(self, name: str) -> Value:
        type, _, alias = name.partition(".")
        for block in self.package.providers(type):
            if (settings := arguments(self.scope, block, f"provider.{name}")).child("alias").spelling() == alias:
                return settings if settings.entries().keys() - {"alias"} else self._site.provider(name)
        return self._site.provider(name)

    def _resource(self, kind: str, name: str) -> Value:
        if (block := self.package.block(kind, name)) is None:
            return self._unread(kind, name)
        made: list[tuple[Turn, Value]] = []
        found = []
        for turn in turns(self.scope, block, f"{self._site.prefix}{kind}.{name}"):
            address = f"{self._site.prefix}{kind}.{name}{turn.suffix}"
            scope, known_as = self.scope.binding(turn.bound), self.context.name_prefix + address
            body = arguments(scope, with_rendering(kind, block), known_as, _REPETITION)
            found.append(self._instance(kind, address, block, turn, body))
            made.append((turn, Reference(found[-1], known_as, readable(kind, body))))
        self._resources[kind, name] = found
        return gathered(block, made, self.source(block.place))

    def _call(self, name: str) -> Value:
        if (block := self.package.block("module", name)) is None:
            return self._unread("module", name)
        address, source = f"{self._site.prefix}module.{name}", self._site.call or self.source(block.place)
        settings = arguments(self.scope, block, address)
        origin, key = settings.child("source").text(), f"{self._site.key}.{name}".lstrip(".")
        target = self.sources.find(self.package, key, origin, settings.child("version").text()) if origin else None
        if not (repeated := turns(self.scope, block, address)):
            return gathered(block, [], source)
        if target is None or (target.is_local and target.package is None):
            return self._not_entered(address, "its source is not a module in the repository", source)
        if target.package in (*self._site.callers, self.package):
            return self._not_entered(address, "it calls itself, directly or through other modules", source)
        try:
            self._check_limits(len(repeated))
        except LimitError as error:
            self.context.report_limit(self.context.id_of(f"module.{key.partition('.')[0]}"), error, source)
            return Unknown(address, str(error), source)
        self._children[name], self._resources[REMOTE, name] = [], []
        made = [(turn, self._enter(block, turn, target.package, public_name(origin or ""), key)) for turn in repeated]
        return gathered(block, made, source)

    def _check_limits(self, more: int) -> None:
        if len(self._site.callers) >= limits.MODULE_DEPTH:
            raise LimitError(limits.MODULE_DEPTH, "nested modules")
        if self.context.module_instances + more > limits.MODULE_INSTANCES:
            raise LimitError(limits.MODULE_INSTANCES, "module instances")

    def _not_entered(self, address: str, cause: str, source: Source) -> Unknown:
        self.context.report_unreadable_module(self.context.id_of(address), cause, source)
        return Unknown(address, "could not be read", source)

    def _enter(self, block: Block, turn: Turn, package: Package | None, origin: str, key: str) -> Value:
        name = block.labels[0]
        address = f"{self._site.prefix}module.{name}{turn.suffix}"
        inputs = arguments(self.scope.binding(turn.bound), block, address, _CALL_SETTINGS)
        call = self._instance(origin, address, block, turn, inputs)
        if package is None:
            self._resources[REMOTE, name].append(call)
            return unavailable_outputs(call, self.context.name_prefix + address)
        cited = None if package.tree is self.context.tree else call.source

        def handed_down(provider: str) -> Value:
            return self._provider(passed_providers(block).get(provider) or provider)

        site = Site(f"{address}.", key, (*self._site.callers, self.package), call.copies, cited, handed_down)
        child = Module(self.sources, package, inputs.items.get, site)
        self._children[name].append(child)
        return child.outputs

    @cached_property
    def outputs(self) -> Lazy:
        name = self._name.removesuffix(".") or "output"
        made = Lazy(OnDemand(f"{name}.", self.package.names("output"), self._output), self._site.call)
        made.address = name
        if self._site.call or self.package.errors:  # it has more outputs than are declared here
            refs = (Address(RESOURCE, self.context.id_of(self._site.prefix.removesuffix("."))),)
            made.unlisted = Unknown(name, AFTER_APPLY, self._site.call, refs)
        return made

    def _output(self, name: str) -> Value:
        block = self.package.block("output", name)
        if block is None or "value" not in block.attributes:
            return self._unread("output", name)
        return self.scope.value(block.attributes["value"])

    @cached_property
    def _calls_reaching(self) -> Mapping[str, list[str]]:
        index: dict[str, list[str]] = {}
        for name in self.package.names("module"):
            kinds = self.sources.reach_of_call(self.package, self._site.key, name, len(self._site.callers))
            for kind in (ANYTHING,) if ANYTHING in kinds else kinds:
                index.setdefault(kind, []).append(name)
        return index

    def may_hold(self, kind: str) -> bool:
        calls = self._calls_reaching
        return kind in self.package.declared or kind in calls or ANYTHING in calls or kind == ANYTHING

    def resources(self, kind: str, mentioning: str = "") -> Iterator[Resource]:
        """In this module and below. Only calls that can lead to one are instantiated."""
        self.package.check_files_of("module" if kind == ANYTHING else kind)
        for name, sections in self.package.names(kind).items():
            if not mentioning or any(_may_mention(each.text, mentioning) for each in sections):
                self._names(kind).child(name)
                yield from self._resources.get((kind, name), ())
        for name in (
            name for wanted in dict.fromkeys((kind, ANYTHING)) for name in self._calls_reaching.get(wanted, ())
        ):
            self._names("module").child(name)
            if kind == REMOTE:
                yield from self._resources.get((REMOTE, name), ())
            for child in self._children.get(name, ()):
                yield from child.resources(kind, mentioning)


@cache  # each environment and each call of a module asks again
def _may_mention(text: str, pattern: str) -> bool:
    return not text or re.search(pattern, text) is not None


def unavailable_outputs(call: Resource, name: str) -> Value:
    return Reference(call, name, {}, "comes from a module that is not available")


class _AnyName(frozenset[str]):
    def __contains__(self, name: object) -> bool:
        return True


_ANY_NAME = _AnyName()
