"""Python."""

from typing import ClassVar

from ast_grep_py import SgNode

from connguard.code.languages.syntax import (
    CONSTRUCTOR,
    IMPLICIT,
    MAY_RUN_LATER,
    THIS,
    Function,
    Lowering,
    Node,
    children,
    is_retry,
    of_kind,
    text_of,
)
from connguard.model.patterns import regex

_CACHES = regex(r"cache|memoi[sz]e|singleton")


class Lower(Lowering):
    constants: ClassVar = {"true": True, "false": False, "none": None}
    numbers = ("integer", "float")
    strings = ("string",)
    wrappers = ("as_pattern_target", "expression_statement", "parenthesized_expression", "typed_parameter")
    ignored = ("decorator", "type")
    shapes: ClassVar = {
        "block": "block",
        "break_statement": "leave",
        "concatenated_string": "template",
        "continue_statement": "skip",
        "default_parameter": "default name value",
        "delete_statement": "forget",
        "dictionary": "map",
        "dictionary_splat": "spread",
        "dictionary_splat_pattern": "spread",
        "else_clause": "block body",
        "expression_list": "list",
        "finally_clause": "block",
        "global_statement": "share",
        "list": "list",
        "list_splat": "splat",
        "list_splat_pattern": "splat",
        "named_expression": "declare name value",
        "nonlocal_statement": "share",
        "pair": "pair key value",
        "pattern_list": "list",
        "raise_statement": "raise",
        "return_statement": "give",
        "set": "list",
        "tuple": "list",
        "tuple_pattern": "list",
        "typed_default_parameter": "default name value",
        "with_item": "block",
    }
    appender = "append"
    operators: ClassVar = {"or": "||", "and": "&&", "not": "!", "is": "==", "is not": "!="}

    on_binary_operator = on_boolean_operator = Lowering.binary
    on_unary_operator = on_not_operator = Lowering.unary
    on_await = Lowering.prefixed

    def module(self, root: SgNode) -> Node:
        shared = [name for statement in root.find_all(kind="global_statement") for name in self.each(statement)]
        written = self.forgetting(root, ("assignment", "augmented_assignment"), ("function_definition",))
        return self.make(
            "block", root, *self.each(root), *written, self.make("forget", root, *shared, value=MAY_RUN_LATER)
        )

    def may_be_outer(self, target: SgNode) -> bool:
        """A plain name that a function assigns to is its own, unless `global` names it."""
        return target.kind() in ("attribute", "subscript")

    def on_attribute(self, node: SgNode) -> Node:
        return self.member(node, self.field(node, "object"), text_of(node, "attribute"))

    def on_subscript(self, node: SgNode) -> Node:
        """`x[a:b]` is `x.slice(a, b)`."""
        owner, index = self.field(node, "value"), node.field("subscript")
        if not index or index.kind() != "slice" or [one.kind() for one in index.children()].count(":") != 1:
            return self.make("member", node, owner, self.field(node, "subscript"))
        start = [self.literal(index, 0)] * index.text().startswith(":")
        return self.call(node, self.member(node, owner, "slice"), [*start, *self.each(index)])

    def on_keyword_argument(self, node: SgNode) -> Node:
        return self.pair(node, text_of(node, "name"), self.field(node, "value"))

    def on_call(self, node: SgNode) -> Node:
        arguments = node.field("arguments")
        given = self.each(arguments) if arguments and arguments.kind() == "argument_list" else []
        callee = self.field(node, "function")
        if callee.value == "super":
            return callee
        if callee.op == "member" and callee.last_name == "__init__":
            given = given[callee.parts[0].value != "super" :]  # `Base.__init__(self)`
            callee = self.member(node, self.name(node, "super"), CONSTRUCTOR)
        return self.call_with_pairs(node, callee, given or self._generated(arguments))

    def _generated(self, arguments: SgNode | None) -> list[Node]:
        return [self.lower(arguments)] if arguments and arguments.kind() == "generator_expression" else []

    def on_assignment(self, node: SgNode) -> Node:
        """`x: Annotated[int, Field(...)] = 3` is `x = Field(..., default=3)`."""
        declared, kind = self.assignment(node, "declare"), node.field("type")
        calls = kind.find_all(kind="call") if kind and "Field(" in kind.text() else []
        for described in (self.lower(call) for call in calls if text_of(call, "function").endswith("Field")):
            target, value = declared.parts
            described.parts[1].parts += (self.pair(node, "default", value),) * (value.op != "nothing")
            declared.parts = target, described
        return declared

    on_augmented_assignment = on_assignment

    def on_as_pattern(self, node: SgNode) -> Node:
        parts = self.each(node)
        return self.make("declare", node, parts[-1], parts[0])

    def on_comparison_operator(self, node: SgNode) -> Node:
        operator = " ".join(child.text() for child in node.children() if not child.is_named())
        return self.operation(node, operator, *self.each(node))

    def on_conditional_expression(self, node: SgNode) -> Node:
        parts = self.each(node)
        return self.make("choice", node, parts[1], parts[0], parts[2]) if len(parts) == 3 else self.make("opaque", node)

    def on_if_statement(self, node: SgNode) -> Node:
        chain = self.make("block", node, *map(self.lower, of_kind(node, "else_clause")))
        for arm in reversed([node, *of_kind(node, "elif_clause")]):
            chain = self.make("choice", arm, self.field(arm, "condition"), self.field(arm, "consequence"), chain)
        return chain

    def on_match_statement(self, node: SgNode) -> Node:
        """One that only compares with literals and constants is a chain of `if`."""
        subject, chain = self.field(node, "subject"), self.make("nothing", node)
        for case in reversed(of_kind(node.field("body"), "case_clause")):
            patterns = [inner for one in of_kind(case, "case_pattern") for inner in children(one) or [one]]
            values = [
                one for each in patterns for one in (children(each) if each.kind() == "union_pattern" else [each])
            ]
            body = self.field(case, "consequence")
            if [one.text() for one in values] == ["_"] and not case.field("guard"):
                chain = body
                continue
            for value in values:
                first, *steps = value.text().split(".") if value.kind() == "dotted_name" else [""]
                known = self.name(value, first) if steps else self.lower(value)
                for step in steps:
                    known = self.member(value, known, step)
                test = self.make("opaque", case) if case.field("guard") else self.operation(case, "==", subject, known)
                chain = self.make("choice", case, test, body, chain)
        return chain

    def on_try_statement(self, node: SgNode) -> Node:
        body = self.make("block", node, self.field(node, "body"), *map(self.lower, of_kind(node, "else_clause")))
        handlers = [self.lower(children(clause)[-1]) for clause in of_kind(node, "except_clause")]
        last = self.make("block", node, *map(self.lower, of_kind(node, "finally_clause")))
        return self.make("attempt", node, body, self.make("block", node, *handlers[:1]), last)

    def on_for_statement(self, node: SgNode) -> Node:
        target, over, body = (self.field(node, part) for part in ("left", "right", "body"))
        if over.op == "call" and over.parts[0].last_name in ("count", "range") and is_retry(body):
            return self.make("retry", node, self.make("declare", node, target, self.make("opaque", node)), body)
        return self._with_else(node, self.loop(node, target, body, over=over))

    def on_while_statement(self, node: SgNode) -> Node:
        return self._with_else(node, self.while_loop(node, self.field(node, "condition"), self.field(node, "body")))

    def _with_else(self, node: SgNode, loop: Node) -> Node:
        return self.make("block", node, loop, self.make("opaque", node, *map(self.lower, of_kind(node, "else_clause"))))

    def on_with_statement(self, node: SgNode) -> Node:
        entered = [self.lower(item) for clause in of_kind(node, "with_clause") for item in children(clause)]
        names = [part.parts[0] for item in entered for part in item.parts if part.op == "declare"]
        exits = self.make("block", node, *(self.call(node, self.member(node, name, "__exit__")) for name in names))
        guarded = self.make("attempt", node, self.field(node, "body"), self.make("nothing", node), exits)
        return self.make("block", node, *entered, guarded)

    def on_list_comprehension(self, node: SgNode) -> Node:
        made, inner = self.name(node, "(made)"), self.field(node, "body")
        is_map = inner.op == "pair"
        if is_map:
            inner = self.make("assign", node, self.make("member", node, made, inner.parts[0]), inner.parts[1])
        else:
            inner = self.call(node, self.member(node, made, "append"), [inner])
        for clause in reversed(of_kind(node, "for_in_clause", "if_clause")):
            if clause.kind() == "if_clause":
                inner = self.make("choice", clause, self.each(clause)[0], inner, self.make("nothing", clause))
            else:
                inner = self.loop(clause, self.field(clause, "left"), inner, over=self.field(clause, "right"))
        start = self.make("declare", node, made, self.make("map" if is_map else "list", node))
        return self.make("scoped", node, start, inner, made)

    on_dictionary_comprehension = on_generator_expression = on_set_comprehension = on_list_comprehension

    def on_lambda(self, node: SgNode) -> Node:
        parameters = self.each(node.field("parameters"))
        return self.function(node, "", parameters, lambda: self.make("give", node, self.field(node, "body")))

    def on_decorated_definition(self, node: SgNode) -> Node:
        return self.field(node, "definition")

    def on_function_definition(self, node: SgNode) -> Node:
        name = text_of(node, "name").replace("__init__", CONSTRUCTOR)
        decorators = [decorator.text().partition("(")[0] for decorator in of_kind(node.parent(), "decorator")]
        parameters = [part for part in self.each(node.field("parameters")) if part.op != "opaque"]
        own = [parameters.pop(0)] if parameters and parameters[0].value in ("self", "cls") else []

        def body() -> Node:
            aliases = [self.make("declare", node, alias, self.name(node, THIS)) for alias in own]
            return self.make("block", node, *aliases, self.field(node, "body"))

        function = self.function(node, name, parameters, body, any(map(_CACHES.search, decorators)))
        function.is_getter, function.decorators = any("property" in one for one in decorators), decorators
        return self.declare(node, name, function)

    def on_class_definition(self, node: SgNode) -> Node:
        bases = [base for base in self.each(node.field("superclasses")) if base.op != "pair"]
        members = self.each(node.field("body"))
        if bases and not any(one.op == "declare" and one.parts[0].value == CONSTRUCTOR for one in members):
            members.append(self.declare(node, IMPLICIT, self.implicit_constructor(node, True, takes_keywords=True)))
        functions = {one.parts[0].value: one.parts[1] for one in members if one.op == "declare"}
        if isinstance(maker := functions.get(CONSTRUCTOR), Function):
            heading = [text_of(node, "superclasses"), *(one.text() for one in of_kind(node.parent(), "decorator"))]
            # With `__new__`, the same object is set up again on each call, unless `__init__` tests for that.
            maker.cached = "singleton" in "".join(heading).lower() or ("__new__" in functions and "if " in maker.text)
        return self.classify(node, bases, members)

    def on_import_statement(self, node: SgNode) -> Node:
        bound = []
        for part in children(node):
            module = text_of(part, "name") or part.text().partition(".")[0]
            loaded = self.make("load", part, self.literal(part, module))
            bound.append(self.declare(part, text_of(part, "alias") or module, loaded))
        return self.make("block", node, *bound)

    def on_import_from_statement(self, node: SgNode) -> Node:
        module = self.literal(node, text_of(node, "module_name"))
        if of_kind(node, "wildcard_import"):
            return self.make("include", node, self.make("load", node, module))
        bound = []
        for part in node.field_children("name"):
            name = text_of(part, "name") or part.text()
            bound.append(
                self.declare(part, text_of(part, "alias") or name, self.make("load", part, module, value=name))
            )
        return self.make("block", node, *bound)
