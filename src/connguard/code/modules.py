"""What a source file exports, and what an import of it gives."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from connguard.code.expressions import Expressions
from connguard.code.imports import Imports
from connguard.code.languages import parse
from connguard.code.languages.syntax import Node
from connguard.code.languages.traits import Language, traits_of
from connguard.code.policy import Policy
from connguard.code.state import Frame, Scope
from connguard.code.values import External, Lazy, Slots, Turn, lift, supplier_of, unfollowed
from connguard.files.tree import Tree
from connguard.formats.yaml import document
from connguard.model.ranges import Range
from connguard.model.source import Source
from connguard.model.values import ABSENT, Map, Scalar, Value


class Modules(Expressions):
    def __init__(self, imports: Imports, env: Mapping[str, Value], node_cpus: Range | None, policy: Policy) -> None:
        super().__init__(env, node_cpus, policy)
        self.tree: Tree = imports.tree
        self.imports = imports
        self._modules: dict[tuple[str, ...], Value] = {}

    def module(self, files: tuple[str, ...]) -> Value:
        """What a file, or all the files of a Go package, export."""
        if files not in self._modules:
            if files[0].endswith(".json"):
                return self.tree.parsed(files[0], document)
            self._modules[files] = unfollowed(Source(files[0]), "a circular import")
            programs = [self.tree.parsed(file, parse) for file in files]
            self._modules[files] = self.run(programs, traits_of(files[0]))
        return self._modules[files]

    def run(self, programs: Sequence[Node], language: Language) -> Value:
        scope = Scope(language, Frame())
        exports = Map(Slots(), programs[0].source)
        holder = Map(Slots([("exports", exports)]))
        if language.has_exports:
            scope.variables.update(module=holder, exports=exports)
        statements = [statement for program in programs for statement in program.parts]
        with self.memory.aside((Turn(programs[0].source.file),)):
            for statement in sorted(statements, key=lambda one: language.has_package_scope and one.op == "forget"):
                scope.frame.returned = False
                self.statement(statement, scope)
            for statement in statements:
                if language.has_package_scope and statement.op == "block" and self.policy.follows_any(statement):
                    for declared in (part for part in statement.walk() if part.op == "declare"):
                        self.value(declared.parts[0], scope)
        if exports.items or holder.items["exports"] is not exports:
            return holder.items["exports"]
        return Map(scope.variables, programs[0].source)

    def on_load(self, node: Node, scope: Scope) -> Value:
        """`value` is the name in Python's `from module import name`, which may be a module itself."""
        given = self.value(node.parts[0], scope)
        if (name := given.text()) is None or supplier_of(given):
            return unfollowed(node.source, "the imported module")
        if node.value and (
            files := self.imports.find(f"{name}{'.' * (name[-1:] != '.')}{node.value}", node.source.file)
        ):
            return Lazy(partial(self.module, files), node.source)
        files = self.imports.find(name, node.source.file)
        outside = External(re.sub(r"^node:|/v\d+(?=/|$)", "", name), node.source)
        module = Lazy(partial(self.module, files), node.source) if files else outside
        return self.member(module, Scalar(node.value), node.source) if node.value else module

    def on_load_default(self, node: Node, scope: Scope) -> Value:
        """A CommonJS module is its own default export."""
        module = self.evaluate(node.parts[0], scope)
        chosen = partial(lift, lambda exported: exported.entries().get("default", exported), module)
        return Lazy(chosen, node.source) if isinstance(module, Lazy) else module

    def on_include(self, node: Node, scope: Scope) -> Value:
        for name, value in list(self.value(node.parts[0], scope).entries().items()):
            if name not in ("default", "module", "exports"):
                self.memory.store(scope.variables, name, value)
        return ABSENT
