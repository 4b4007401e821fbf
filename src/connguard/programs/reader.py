"""The interpreter, taught about a library's objects and about inputs that are not set."""

import posixpath
from typing import TYPE_CHECKING

from connguard.catalog.environments import canonical
from connguard.code import operators
from connguard.code.imports import Imports
from connguard.code.interpreter import Interpreter
from connguard.code.languages import syntax_error
from connguard.code.languages.syntax import CONSTRUCTOR, Node
from connguard.code.objects import Class, Closure
from connguard.code.state import Scope
from connguard.code.values import Call, External, either, force, unfollowed
from connguard.files.tree import folder_of
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Partial, Scalar, Unknown, Value, alternatives
from connguard.programs import files
from connguard.programs.inputs import INPUT, VARIABLE, is_environment, named, names_a_stage
from connguard.programs.things import Reference, plain, things_in

if TYPE_CHECKING:
    from connguard.programs.recording import Recording

_CONSTANT = regex(r"[A-Z][A-Z0-9_]+")
_JSON_LIST = regex(r"\s*\[[\s,]*\]\s*")  # less its elements
_WATCHED = ("==", "!=", "in", "not in", "/")


class Reader(Interpreter):
    def __init__(self, imports: Imports, run: "Recording") -> None:
        super().__init__(imports, {}, None, run)
        self._recording = run

    def _program(self, file: str, has_siblings: bool) -> Node:
        program = super()._program(file, has_siblings)
        if place := self.tree.parsed_or(file, syntax_error, None):
            self._recording.on_unread(Unknown(file, "has a syntax error", place), None)
        return program

    def variable(self, name: str, source: Source) -> Value:
        return self._recording.inputs.read(named(VARIABLE, name), source)

    def unbound(self, name: str, scope: Scope | None, source: Source) -> Value:
        """Paths are relative to the program's folder, where it runs."""
        run = self._recording
        if name in ("__dirname", "import.meta.dirname"):
            return Scalar(posixpath.relpath(folder_of(source.file), run.folder), source)
        if name in ("__file__", "__filename", "import.meta.url"):
            return Scalar(posixpath.relpath(source.file, run.folder), source)
        if name == "__name__":
            return Scalar("__main__" if source.file == run.entry else source.file, source)
        return run.constant(name, source) or super().unbound(name, scope, source)

    def _member(self, owner: Value, key: Value, source: Source) -> Value:
        name, inputs = key.text(), self._recording.inputs
        if isinstance(owner, Map) and key.refs:
            inputs.meet(key.refs, owner.items, is_table=True)
        if name is None:
            return super()._member(owner, key, source)
        if isinstance(owner, Reference):
            return self._recording.attribute(owner, name, source)
        if isinstance(owner, External) and _CONSTANT.fullmatch(name) and self._recording.library_name(owner.name):
            return Scalar(name, source)
        if isinstance(owner, Scalar) and owner.present:
            return files.attribute(owner, name) or super()._member(owner, key, source)
        if isinstance(owner, External) and owner.name.endswith("()") and (own := self._recording.settings_behind(name)):
            return own
        if isinstance(owner, Map) and name not in owner.items and self._recording.is_from_library(owner):
            name = next((entry for entry in owner.items if plain(entry) == plain(name)), name)
            return owner.items.get(name) or Unknown(name, "is known only at deploy time", source, owner.refs)
        found = super()._member(owner, key, source)
        return found.with_refs(owner.refs) if type(owner) is Unknown and type(found) is Unknown else found

    def _callee(self, target: Node, receiver: Value, scope: Scope) -> Value:
        receiver = force(receiver)
        if target.op == "member" and isinstance(receiver, Reference):
            return _Method(receiver, target.last_name)
        if target.op == "member" and len(options := alternatives(receiver)) > 1 and things_in(receiver):
            return either([self._callee(target, one, scope) for one in options if one.present], target.source)
        return super()._callee(target, receiver, scope)

    def apply(self, callee: Value, call: Call, scope: Scope, for_effect: bool) -> Value:
        if isinstance(callee, _Method):
            return self._recording.method(call._replace(name=f".{call.name}", receiver=callee.receiver).forced())
        if isinstance(callee, Class) and callee.unlisted and callee.unlisted.name.endswith("Enum") and call.arguments:
            self.compared(given := force(call.arguments[0]), List(list(callee.items.values())))
            return given  # a member of an enum is its value
        return super().apply(callee, call, scope, for_effect)

    def instance(self, made_of: Class, keywords: Value) -> Map:
        """pydantic calls a model's validators once its fields are set, and they may replace those."""
        this = super().instance(made_of, keywords)
        for method in [one for one in this.items.values() if isinstance(one, Closure)]:
            if any("validator" in decorator for decorator in method.function.decorators):
                if not method.function.parts and CONSTRUCTOR not in this.items:
                    self.enter(method, this, [], Map({}))
                else:
                    self._forget_fields(this, method.function)
        return this

    def on_member(self, node: Node, scope: Scope) -> Value:
        """Python raises an error for what is missing, so something that was not followed has filled it in."""
        if node.parts[0].op == "load":  # an imported name is looked up late, when a circle of imports has closed
            return super().on_member(node, scope)
        owner, key = self.value(node.parts[0], scope), self.value(node.parts[1], scope)
        is_missing = type(owner) is Map and not owner.unlisted and key.text() and key.text() not in owner.items
        found = self.member(owner, key, node.source)
        if is_missing and node.source.file.endswith(".py") and not force(found).present:
            return Unknown(key.spelling(), "is filled in by a library", node.source)
        return found

    def on_template(self, node: Node, scope: Scope) -> Value:
        """JSON stays the structure that it spells, so `[${a},${b}]` is a list of those."""
        texts = [str(part.value) for part in node.parts if part.op == "literal"]
        if not _JSON_LIST.fullmatch("".join(texts)):
            return super().on_template(node, scope)
        pieces = [self.value(part, scope) for part in node.parts]
        held = [piece for piece, part in zip(pieces, node.parts, strict=True) if part.op != "literal"]
        if held and all(isinstance(piece, Map | List) for piece in held):
            return operators.joined_lists((one if isinstance(one, List) else List([one]) for one in held), node.source)
        return operators.join(pieces, node.source)

    def on_logic(self, node: Node, scope: Scope) -> Value:
        """In `input ?? "dev"` the input is the stage, whatever it is called."""
        result, fallback = super().on_logic(node, scope), node.parts[1]
        if node.value != "&&" and fallback.op == "literal" and is_environment(str(fallback.value)):
            refs = tuple(ref for ref in self.value(node.parts[0], scope).refs if ref.kind == INPUT)
            self._recording.inputs.meet(refs, [str(fallback.value)])
            return force(result).with_refs(refs)
        return result

    def on_call(self, node: Node, scope: Scope, for_effect: bool = False) -> Value:
        """In Python `**more` cannot replace a keyword that is written out, so it goes first."""
        target, pairs, *given = node.parts
        if any(pair.op != "pair" for pair in pairs.parts[1:]):
            ordered = Node(pairs.op, pairs.source, tuple(sorted(pairs.parts, key=lambda pair: pair.op == "pair")))
            node = Node(node.op, node.source, (target, ordered, *given), node.value)
        return super().on_call(node, scope, for_effect)

    def on_operation(self, node: Node, scope: Scope) -> Value:
        if len(node.parts) != 2 or node.value not in _WATCHED:
            return super().on_operation(node, scope)
        left, right = (self.value(part, scope) for part in node.parts)
        left, right = self._as_stage(left, right), self._as_stage(right, left)
        if node.value == "/" and isinstance(left, Scalar) and isinstance(left.value, str):
            return files.joined([left, right], node.source)
        for one, other in ((left, right), (right, left)):
            self.compared(one, other)
        return operators.operate(str(node.value), [left, right], node.source, scope.language)

    def _as_stage(self, value: Value, other: Value) -> Value:
        """Settings that are kept outside the repository are those of the stage that is deployed."""
        stage = self._recording.inputs.launch.stage
        is_a_field = type(value) is Unknown and "." in value.name and names_a_stage(value.name.rpartition(".")[2])
        if stage and is_a_field and is_environment(word := other.spelling()):
            return other if canonical(word) == canonical(stage) else Scalar(stage, value.source)
        return value

    def compared(self, value: Value, other: Value) -> None:
        if any(ref.kind == INPUT for ref in value.refs) and not isinstance(value, Partial):
            items = other.items if isinstance(other, List) else [other]
            words = other.entries() or [force(item).text() or "" for item in items]
            self._recording.inputs.meet(value.refs, words, is_table=isinstance(other, Map))

    def on_load(self, node: Node, scope: Scope) -> Value:
        name = self.value(node.parts[0], scope)
        text = name.text()
        if text is None:
            self._recording.open_path(name, folder_of(node.source.file))
        elif node.parts[0].op == "literal" or self.imports.find(text, node.source.file):
            return super().on_load(node, scope)
        elif (path := self.tree.resolve(self._recording.folder, text)) and self.tree.is_file(path):
            return self.imported((path,))
        return unfollowed(node.source, "the imported module")


class _Method(External):
    __slots__ = ("receiver",)

    def __init__(self, receiver: Reference, name: str) -> None:
        super().__init__(f"{receiver.name}.{name}", ABSENT.source)
        self.receiver = receiver
