"""Kotlin."""

import re
from typing import ClassVar

from ast_grep_py import SgNode

from connguard.code.languages.syntax import THIS, Node, children, of_kind
from connguard.code.languages.typed import TypedLowering, is_setter

_RECEIVER = "(receiver)"
# Scope functions: whether the lambda sees the object as `this`, and whether the object is the result.
_SCOPES = {
    "apply": (True, True),
    "run": (True, False),
    "also": (False, True),
    "let": (False, False),
    "use": (False, False),
}
_NOT_CODE = ("modifiers", "binding_pattern_kind", "user_type", "nullable_type", "function_type", "type_parameters")


class Lower(TypedLowering):
    constants: ClassVar = {"null_literal": None}
    numbers = ("integer_literal", "long_literal")
    names = ("simple_identifier", "interpolated_identifier", "type_identifier")
    wrappers = (
        "as_expression",
        "interpolated_expression",
        "parenthesized_expression",
        "property_delegate",
        "when_subject",
    )
    ignored = ("import_list", "modifiers", "package_header", "user_type")
    shapes: ClassVar = {
        **dict.fromkeys(("anonymous_initializer", "control_structure_body", "function_body"), "block"),
        **dict.fromkeys(("do_while_statement", "while_statement"), "repeat"),
        "if_expression": "choice condition consequence alternative",
        "statements": "scoped",
    }
    operators: ClassVar = {"/": "//", "?:": "??"}

    def module(self, root: SgNode) -> Node:
        self._variables = set(re.findall(r"\bvar (\w+)", root.text()))
        self._companions = {_name(one.parent().parent()) for one in root.find_all(kind="companion_object")}  # type: ignore[union-attr]
        return super().module(root)

    on_prefix_expression = TypedLowering.unary

    def on_this_expression(self, node: SgNode) -> Node:
        return self.name(node, _RECEIVER if _has_receiver(node) else THIS)

    def on_string_literal(self, node: SgNode) -> Node:
        pieces = [
            self.literal(one, one.text().replace("\\$", "$")) if one.kind() == "string_content" else self.lower(one)
            for one in children(node)
            if not one.kind().startswith("interpolation_")
        ]
        is_plain = all(piece.op == "literal" for piece in pieces)
        return (
            self.literal(node, "".join(str(one.value) for one in pieces))
            if is_plain
            else self.make("template", node, *pieces)
        )

    def on_additive_expression(self, node: SgNode) -> Node:
        operator = next(one.text() for one in node.children() if not one.is_named())
        return self.operation(node, operator, *self.each(node))

    on_multiplicative_expression = on_comparison_expression = on_equality_expression = on_additive_expression
    on_conjunction_expression = on_disjunction_expression = on_elvis_expression = on_additive_expression

    def on_postfix_expression(self, node: SgNode) -> Node:
        return self.make("block" if node.text().endswith("!!") else "forget", node, *self.each(node))

    def on_navigation_expression(self, node: SgNode) -> Node:
        first, *suffixes = children(node)
        owner = self.lower(first)
        if suffixes and first.text() in self._companions:
            owner = self.name(first, f"{first.text()}.Companion")
        for suffix in suffixes:
            key = children(suffix)[-1] if children(suffix) else suffix
            is_index = suffix.kind() == "indexing_suffix"
            owner = self.make("member", node, owner, self.lower(key) if is_index else self.literal(key, key.text()))
        return owner

    on_directly_assignable_expression = on_indexing_expression = on_navigation_expression

    def on_assignment(self, node: SgNode) -> Node:
        target, *_, value = self.each(node)
        if target.op == "name" and target.value not in self._variables:  # so it is a property of some receiver
            target = self.member(node, self.name(node, _RECEIVER), target.last_name)
        return self.assigned(node, target, next(one.text() for one in node.children() if not one.is_named()), value)

    def on_jump_expression(self, node: SgNode) -> Node:
        op = (
            "give"
            if re.match(r"return(?!@)", node.text())
            else "opaque"
            if node.text().startswith("throw")
            else "leave"
        )
        return self.make(op, node, *(self.each(node) if op == "give" else ()))

    def on_for_statement(self, node: SgNode) -> Node:
        return self.loop(node, self.name(node, _name(children(node)[0])), self.lower(children(node)[-1]))

    def on_try_expression(self, node: SgNode) -> Node:
        return self.make("block", node, *map(self.lower, of_kind(node, "statements")))

    def on_when_expression(self, node: SgNode) -> Node:
        subject = next(map(self.lower, of_kind(node, "when_subject")), self.literal(node, True))
        cases = [
            (
                [self.lower(children(one)[0]) for one in of_kind(entry, "when_condition")],
                self.lower(children(entry)[-1]),
            )
            for entry in of_kind(node, "when_entry")
        ]
        return self.switch(node, subject, cases)

    def on_value_argument(self, node: SgNode) -> Node:
        *named, value = children(node)
        return self.pair(node, named[-1].text(), self.lower(value)) if named else self.lower(value)

    def on_call_expression(self, node: SgNode) -> Node:
        target, suffix = children(node)[0], children(node)[-1]
        given = [part for listed in of_kind(suffix, "value_arguments") for part in self.each(listed)]
        blocks = [children(one)[-1] for one in of_kind(suffix, "annotated_lambda")]
        callee = self.lower(target)
        if blocks and callee.op == "call":  # f(a) { ... }
            callee, given = callee.parts[0], [*callee.parts[1].parts, *callee.parts[2:]]
        name = callee.last_name
        if blocks and callee.op == "name" and name in ("lazy", "run", "runBlocking"):
            return self._body(blocks[0])
        if blocks and name == "with" and given:
            return self._scope(node, given[0], "run", blocks[0])
        if callee.op == "name" and is_setter(name):
            callee = self.member(node, self.name(node, _RECEIVER), name)
        given += map(self.lower, blocks)
        if callee.op != "member":
            return self.called(node, callee, given)

        def on(owner: Node) -> Node:
            if blocks and name in _SCOPES:
                return self._scope(node, owner, name, blocks[0])
            return self.called(node, self.member(node, owner, name), given)

        is_safe = children(target)[-1].text().lstrip().startswith("?.") if children(target) else False
        return self.if_present(node, callee.parts[0], on) if is_safe else on(callee.parts[0])

    def _scope(self, at: SgNode, owner: Node, name: str, block: SgNode) -> Node:
        is_this, gives_it = _SCOPES[name]
        called = _RECEIVER if is_this else _parameters(block)[0]
        return self.holding(at, owner, lambda held: [self._body(block), *[held] * gives_it], called)

    def _body(self, block: SgNode) -> Node:
        return self.make("block", block, *map(self.lower, of_kind(block, "statements")))

    def on_lambda_literal(self, node: SgNode) -> Node:
        return self.procedure(node, "", [self.name(node, one) for one in _parameters(node)], lambda: self._body(node))

    def on_property_declaration(self, node: SgNode) -> Node:
        declared, *rest = [one for one in children(node) if one.kind() not in (*_NOT_CODE, "receiver_type")]
        value = self.lower(rest[0]) if rest else self.make("opaque", node)
        is_field = (parent := node.parent()) is not None and parent.kind() != "statements"
        if is_field and any(one.text() == "var" for one in of_kind(node, "binding_pattern_kind")):
            value = self.make("block", node, value, self.make("opaque", node))  # anything may replace it
        return self.declare(node, _name(declared), self._annotation(node, "Value") or value)

    def _annotation(self, node: SgNode, name: str, *more: Node) -> Node | None:
        """An annotation as a call of `@name` with its first value."""
        holders = (*of_kind(node, "modifiers"), *filter(None, [node.prev()] if node.kind() == "parameter" else []))
        for made in (one for holder in holders for one in holder.find_all(kind="constructor_invocation")):
            if children(made)[0].text() == name and (given := children(children(made)[-1])):
                return self.call(made, self.name(made, f"@{name}"), [self.lower(children(given[0])[-1]), *more])
        return None

    def _under_profile(self, node: SgNode, inner: Node) -> Node:
        profile = self._annotation(node, "Profile")
        return self.make("choice", node, profile, inner, self.make("nothing", node)) if profile else inner

    def _injected(self, declared: list[SgNode]) -> list[Node]:
        return [self.declare(one, _name(one), value) for one in declared if (value := self._annotation(one, "Value"))]

    def on_function_declaration(self, node: SgNode) -> Node:
        listed = [one for holder in of_kind(node, "function_value_parameters") for one in children(holder)]
        declared = [one for one in listed if one.kind() == "parameter"]
        defaults = [after if after and "parameter" not in after.kind() else None for after in (*listed[1:], None)]
        given = (pair for pair in zip(listed, defaults, strict=False) if pair[0].kind() == "parameter")

        def body() -> Node:
            code = self.make("block", node, *self._injected(declared), *map(self.lower, of_kind(node, "function_body")))
            result = self.call(node, self.procedure(node, "", (), lambda: code))
            return self._under_profile(node, self._annotation(node, "ConfigurationProperties", result) or result)

        parameters = [self.parameter(one, _name(one), default) for one, default in given]
        is_bean = any("@Bean" in modifiers.text() for modifiers in of_kind(node, "modifiers"))
        made = self.function(node, _name(node), parameters, lambda: self.make("give", node, body()), is_bean)
        return self.declare(node, _name(node), made)

    def _members(self, node: SgNode) -> list[Node]:
        inner = (one for body in of_kind(node, "class_body") for one in children(body))
        return [self.lower(one) for one in inner if one.kind() != "companion_object"]

    def on_object_declaration(self, node: SgNode) -> Node:
        return self.declare(node, _name(node), self.make("enclose", node, *self._members(node), value=_name(node)))

    def on_infix_expression(self, node: SgNode) -> Node:
        """The grammar takes some objects for this."""
        first, name, last = children(node)[:3]
        if first.text() != "object":
            return self.make("opaque", node, self.lower(first), self.lower(last))
        members = [part for inner in of_kind(last, "statements") for part in self.each(inner)]
        return self.declare(node, name.text(), self.make("enclose", node, *members, value=name.text()))

    def on_class_declaration(self, node: SgNode) -> Node:
        name = _name(node)
        declared = [one for made in of_kind(node, "primary_constructor") for one in of_kind(made, "class_parameter")]
        values = ([one for one in children(each) if one.kind() not in _NOT_CODE][1:] for each in declared)
        parameters = [
            self.parameter(one, _name(one), next(iter(rest), None)) for one, rest in zip(declared, values, strict=True)
        ]
        bases = [
            self._base(one)
            for each in of_kind(node, "delegation_specifier")
            for one in of_kind(each, "constructor_invocation")
        ]
        shared = [
            self.make("enclose", one, *self._members(one))
            for body in of_kind(node, "class_body")
            for one in of_kind(body, "companion_object")
        ]
        companion = self.name(node, f"{name}.Companion")

        def members() -> list[Node]:
            inherited = [self.make("include", node, companion)] if shared else []
            return [*inherited, *self._injected(declared), *bases, *self._members(node)]

        made = self._under_profile(node, self.constructed(node, name, parameters, members))
        return self.make("block", node, *(self.make("declare", node, companion, one) for one in shared), made)

    def _base(self, node: SgNode) -> Node:
        return self.called(node, self.name(node, children(node)[0].text()), self.each(children(node)[-1]))


def _name(node: SgNode | None) -> str:
    return next((one.text() for one in of_kind(node, "simple_identifier", "type_identifier")), "")


def _parameters(block: SgNode) -> list[str]:
    return [_name(one) for listed in of_kind(block, "lambda_parameters") for one in children(listed)] or ["it"]


def _has_receiver(node: SgNode) -> bool:
    """Whether it is in the lambda of `apply`, `run` or `with`."""
    calls = (
        suffix.prev()
        for suffix in node.ancestors()
        if suffix.kind() == "call_suffix" and of_kind(suffix, "annotated_lambda")
    )
    return any(call and re.search(r"\.(apply|run)\Z|\Awith\b", call.text()) for call in calls)
