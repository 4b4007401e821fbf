"""Rust. `Option` and `Result` are their contents, or nothing."""

import re
from typing import ClassVar

from ast_grep_py import SgNode

from connguard.code.languages.syntax import Function, Node, children, of_kind, text_of
from connguard.code.languages.typed import TypedLowering
from connguard.model.patterns import regex

_KEPT_MODULES = ("env", "cmp", "dotenv", "dotenvy", "num_cpus")  # any other's function goes by its own name
_WRAPS = regex(r"Ok|Some|(Arc|Box|Rc|Data)\.new|(String|[ui]\d+|usize)\.(try_)?from")
_UNWRAPS = regex(
    r"unwrap|expect|ok|(with_)?context|map_err|ok_or(_else)?|clone|(try_)?into|to_(string|owned)|as_(str|ref)"
)
_OPTIONAL = regex(r"\bvar\(|\.ok\(\)")  # what `map` may be called on, and is no iterator


class Lower(TypedLowering):
    numbers = ("integer_literal",)
    names = ("identifier", "self")
    strings = ("string_literal",)
    wrappers = (
        *("await_expression", "else_clause", "expression_statement", "generic_function", "parenthesized_expression"),
        *("try_expression", "type_cast_expression"),
    )
    ignored = ("attribute_item", "enum_item", "macro_invocation", "struct_item", "trait_item", "use_declaration")
    shapes: ClassVar = {
        **dict.fromkeys(("async_block", "block"), "scoped"),
        "break_expression": "leave",
        "reference_expression": "block value",
        "return_expression": "give",
    }
    operators: ClassVar = {"/": "//"}

    on_binary_expression = TypedLowering.binary
    on_assignment_expression = on_compound_assignment_expr = TypedLowering.assignment

    def statements(self, node: SgNode) -> list[Node]:
        """All the `impl` blocks of a type are one object."""
        items = [one for one in children(node) if not ((before := one.prev()) and "cfg(test)" in before.text()[:20])]
        methods: dict[str, list[Node]] = {}
        for block in (one for one in items if one.kind() == "impl_item"):
            methods.setdefault(_last(text_of(block, "type")), []).extend(self.each(block.field("body")))
        types = [
            self.declare(node, name, self.make("enclose", node, *own, value=name)) for name, own in methods.items()
        ]
        return [*(self.lower(one) for one in items if one.kind() != "impl_item"), *types]

    def on_mod_item(self, node: SgNode) -> Node:
        return self.make("block", node, *(self.statements(body) if (body := node.field("body")) else ()))

    def on_unary_expression(self, node: SgNode) -> Node:
        return self.lower(children(node)[0]) if node.text().startswith("*") else self.unary(node)

    def on_scoped_identifier(self, node: SgNode) -> Node:
        owner, name = _last(text_of(node, "path")), text_of(node, "name")
        if owner == "Self":
            owner = next((_last(text_of(one, "type")) for one in node.ancestors() if one.kind() == "impl_item"), owner)
        is_kept = owner[:1].isupper() or owner in _KEPT_MODULES or re.fullmatch(r"[ui]\d+|usize", owner)
        return self.member(node, self.name(node, owner), name) if is_kept else self.name(node, name)

    def on_field_expression(self, node: SgNode) -> Node:
        return self.member(node, self.field(node, "value"), text_of(node, "field"))

    def on_call_expression(self, node: SgNode) -> Node:
        callee, given = self.field(node, "function"), self.each(node.field("arguments"))
        name, owner = callee.last_name, callee.parts[0] if callee.op == "member" else None
        if given and _WRAPS.fullmatch(f"{owner.value}.{name}" if owner else name):
            return given[0]
        if owner and name == "parse" and not given and "::parse" not in text_of(node, "function"):
            return self.call(node, self.name(node, "int"), [owner])
        if owner and _UNWRAPS.fullmatch(name):
            return owner
        if owner and given and name in ("unwrap_or", "unwrap_or_else"):
            fallback = self.call(node, given[0]) if name.endswith("else") else given[0]
            return self.operation(node, "??", owner, fallback)
        if owner and given and name in ("map", "and_then", "map_or") and _OPTIONAL.search(text_of(node, "function")):
            mapped = self.if_present(node, owner, lambda held: self.call(node, given[-1], [held]))
            return self.operation(node, "??", mapped, given[0]) if name == "map_or" else mapped
        return self.called(node, callee, given)

    def on_struct_expression(self, node: SgNode) -> Node:
        entries = [
            self.pair(one, children(one)[0].text(), self.lower(children(one)[-1]))
            for one in of_kind(node.field("body"), "field_initializer", "shorthand_field_initializer")
        ]
        rest = [
            self.make("spread", one, *self.each(one)) for one in of_kind(node.field("body"), "base_field_initializer")
        ]
        return self.make("map", node, *rest, *entries)

    def on_let_declaration(self, node: SgNode) -> Node:
        return self.declare(node, text_of(node, "pattern") or text_of(node, "name"), self.field(node, "value"))

    on_const_item = on_static_item = on_let_declaration

    def on_if_expression(self, node: SgNode) -> Node:
        condition = node.field("condition")
        then, otherwise = self.field(node, "consequence"), self.field(node, "alternative")
        if condition and condition.kind() == "let_condition":
            return self._matched(
                node, self.field(condition, "value"), [(text_of(condition, "pattern"), then), ("_", otherwise)]
            )
        return self.make("choice", node, self.field(node, "condition"), then, otherwise)

    def on_match_expression(self, node: SgNode) -> Node:
        arms = [(text_of(arm, "pattern"), self.field(arm, "value")) for arm in of_kind(node.field("body"), "match_arm")]
        return self._matched(node, self.field(node, "value"), arms)

    def _matched(self, at: SgNode, subject: Node, arms: list[tuple[str, Node]]) -> Node:
        found = [
            (named[1], body) for pattern, body in arms if (named := re.fullmatch(r"(?:Ok|Some)\((\w+)\)", pattern))
        ]
        if len(arms) != 2 or len(found) != 1:
            bound = {name for pattern, _ in arms for name in re.findall(r"\b[a-z]\w*", pattern)}
            unknown = [self.declare(at, name, self.make("opaque", at)) for name in sorted(bound)]
            return self.make("scoped", at, subject, *unknown, self.any_branch(at, [body for _, body in arms]))
        (name, then), otherwise = found[0], next(body for _, body in arms if body is not found[0][1])

        def chosen(held: Node) -> list[Node]:
            return [self.make("choice", at, self.operation(at, "==", held, self.literal(at, None)), otherwise, then)]

        return self.holding(at, subject, chosen, name)

    def on_for_expression(self, node: SgNode) -> Node:
        return self.loop(node, self.name(node, text_of(node, "pattern")), self.field(node, "body"))

    on_loop_expression = on_while_expression = on_for_expression

    def on_closure_expression(self, node: SgNode) -> Node:
        return self._function(node, "")

    def on_function_item(self, node: SgNode) -> Node:
        return self.declare(node, text_of(node, "name"), self._function(node, text_of(node, "name")))

    def _function(self, node: SgNode, name: str) -> Function:
        declared = [
            one for one in children(node.field("parameters")) if one.kind() not in ("self_parameter", "attribute_item")
        ]
        parameters = [self.name(one, text_of(one, "pattern") or one.text()) for one in declared]
        return self.procedure(node, name, parameters, lambda: self.field(node, "body"))


def _last(path: str) -> str:
    """`Pool` of `sqlx::Pool::<Postgres>`."""
    return path.partition("<")[0].rstrip(":").rpartition("::")[2]
