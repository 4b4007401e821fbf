"""What a source file exports, and what an import of it gives."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from connguard.code.imports import Imports
from connguard.code.languages import parse
from connguard.code.languages.syntax import MAY_RUN_LATER, Node
from connguard.code.languages.traits import Language, traits_of
from connguard.code.objects import Closure, Module
from connguard.code.policy import Policy
from connguard.code.state import Frame, Scope
from connguard.code.statements import Statements
from connguard.code.texts import matching
from connguard.code.values import (
    External,
    Lazy,
    Slots,
    default_export,
    force,
    lift,
    supplier_of,
    unfollowed,
    unreadable,
)
from connguard.files.tree import Tree
from connguard.formats.yaml import document
from connguard.model.errors import UnreadableError
from connguard.model.ranges import Range
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value

_INCLUDES = "*"
# A module's variables hold what it imports too, which it does not pass on.
_EXPORTS = r"export (?:[\w*]++ )+?NAME\b(?<!extends NAME)|export\s++(?:\w++\s*+)?\{[^}]*\bNAME\b|\bexports\b"
_LATE = {"scoped": 1, "forget": 2}  # after all the declarations of a package


class Modules(Statements):
    def __init__(self, imports: Imports, env: Mapping[str, Value], node_cpus: Range | None, policy: Policy) -> None:
        super().__init__(env, node_cpus, policy)
        self.tree: Tree = imports.tree
        self.imports = imports
        self._modules: dict[tuple[str, ...], Value] = {}

    def module(self, files: tuple[str, ...]) -> Value:
        """What a file, or all the files of a Go package, export. Raises if one cannot be read."""
        if files not in self._modules:
            if files[0].endswith(".json"):
                return self.tree.parsed(files[0], document)
            self._modules[files] = unfollowed(Source(files[0]), "a circular import")
            programs = [self._program(file, len(files) > 1) for file in files]
            self._modules[files] = self.run(programs, traits_of(files[0]))
        return self._modules[files]

    def imported(self, files: tuple[str, ...]) -> Value:
        """`module`, or an unknown that names the file if it cannot be read."""
        if files not in self._modules:
            self._modules[files] = self.contained(partial(self.module, files), files[0], self.policy.most_steps)
        return self._modules[files]

    def _program(self, file: str, has_siblings: bool) -> Node:
        try:
            return self.tree.parsed(file, parse)
        except (UnreadableError, RecursionError) as error:
            if not has_siblings:
                raise
            self.policy.on_unread(unreadable(error, file), None)
            return Node("block", Source(file))

    def run(self, programs: Sequence[Node], language: Language) -> Value:
        statements = [statement for program in programs for statement in program.parts]
        if self.policy.is_exhaustive:
            statements = [statement for statement in statements if statement.value != MAY_RUN_LATER]
        source = programs[0].source
        with self.memory.loading(source.file):
            scope = Scope(language, Frame(body=Node("block", source, tuple(statements))))
            exports = Map(Slots(), source)
            holder = Map(Slots([("exports", exports)]))
            if language.has_exports:
                scope.variables.update(module=holder, exports=exports)
            for statement in sorted(statements, key=lambda one: language.has_package_scope and _LATE.get(one.op, 0)):
                scope.frame.returned = False
                self.statement(statement, scope)
            for statement in statements:
                if language.has_package_scope and statement.op == "block" and self.policy.follows_any(statement):
                    for declared in (part for part in statement.walk() if part.op == "declare"):
                        self.value(declared.parts[0], scope)
        if exports.items or holder.items["exports"] is not exports:
            return holder.items["exports"]
        return Module(scope.variables, source, scope.variables.pop(_INCLUDES, ABSENT).elements())

    def _member(self, owner: Value, key: Value, source: Source) -> Value:
        name = key.text()
        if isinstance(owner, Module) and name and name not in owner.items and owner.source:
            if owner.source.file.endswith("__init__.py") and (
                files := self.imports.find(f".{name}", owner.source.file)
            ):
                return self._later(files, source)
            if owner.includes:
                return self._passed_on(owner, name, source, set()) or Value(source)
        return super()._member(owner, key, source)

    def _passed_on(self, module: Module, name: str, source: Source, seen: set[int]) -> Value | None:
        """Of the many modules behind an index file, only those that may have the name are loaded."""
        doubt, exported = None, _EXPORTS.replace("NAME", re.escape(name))
        for include in module.includes:
            unloaded = [include.source.file] if isinstance(include, Lazy) and include.source else []
            if id(include) in seen or (unloaded and not matching(self.tree, unloaded, exported, r"export \*")):
                continue
            seen.add(id(include))
            if name in (other := force(include)).entries():
                return other.entries()[name]
            found = self._passed_on(other, name, source, seen) if isinstance(other, Module) else None
            if (found and not isinstance(found, Unknown)) or isinstance(found, Closure):
                return found
            doubt = (
                doubt or found or (self._member(other, Scalar(name), source) if isinstance(other, Unknown) else None)
            )
        return doubt

    def _later(self, files: tuple[str, ...], source: Source) -> Lazy:
        if self.policy.is_exhaustive:
            self.imported(files)
        return Lazy(partial(self.imported, files), source)

    def on_damage(self, node: Node, scope: Scope) -> Value:
        self.policy.on_damage(node.source, str(node.value))
        return ABSENT

    def on_load(self, node: Node, scope: Scope) -> Value:
        """`value` is the name in Python's `from module import name`, which may be a module itself."""
        given = self.value(node.parts[0], scope)
        if (name := given.text()) is None or supplier_of(given):
            return unfollowed(node.source, "the imported module")
        if node.value and (
            files := self.imports.find(f"{name}{'.' * (name[-1:] != '.')}{node.value}", node.source.file)
        ):
            return self._later(files, node.source)
        files = self.imports.find(name, node.source.file)
        outside = External(re.sub(r"^node:|/v\d+(?=/|$)", "", name), node.source)
        module = self._later(files, node.source) if files else outside
        return self.member(module, Scalar(node.value), node.source) if node.value else module

    def on_load_default(self, node: Node, scope: Scope) -> Value:
        module = self.evaluate(node.parts[0], scope)
        chosen = partial(lift, default_export, module)
        return Lazy(chosen, node.source) if isinstance(module, Lazy) else module

    def on_include(self, node: Node, scope: Scope) -> Value:
        if scope.language.has_exports:
            module, name = self.evaluate(node.parts[0], scope), str(node.parts[0].parts[0].value)
            module.source = Source(next(iter(self.imports.find(name, node.source.file)), node.source.file))
            scope.variables[_INCLUDES] = List([*scope.variables.get(_INCLUDES, ABSENT).elements(), module])
            return ABSENT
        module = self.value(node.parts[0], scope)
        if type(module) is Unknown and "could not be read" in module.why:  # it may replace any name
            raise UnreadableError(module.reason, module.source)
        for name, value in list(module.entries().items()):
            self.memory.store(scope.variables, name, value)
        return ABSENT
