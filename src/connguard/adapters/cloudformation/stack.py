"""A template with its parameters set: references, conditions and intrinsic functions."""

from collections.abc import Callable, Mapping
from functools import lru_cache

from connguard.adapters.platforms.choices import any_of, entry, for_each_option
from connguard.adapters.platforms.env_entries import in_secret
from connguard.adapters.platforms.text import as_unknown, fields, split
from connguard.catalog import table
from connguard.formats.fragments import joined
from connguard.model.address import EXPORT, RESOURCE, Address
from connguard.model.patterns import regex
from connguard.model.source import Source
from connguard.model.values import ABSENT, List, Map, Scalar, Unknown, Value, alternatives, concatenate, interpolate

Truth = bool | None  # None: decided at deploy time

_VARIABLE = regex(r"\$\{([^!{}][^{}]*)\}")
_WORD_START = regex(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


@lru_cache(maxsize=4096)
def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


class Stack:
    """`prefix` starts the ids of its resources, and `labels` replace generated logical ids in them."""

    def __init__(
        self,
        document: Value,
        path: str,
        parameters: Mapping[str, Value],
        prefix: str = "",
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self.document, self.path, self.parameters, self.prefix = document, path, parameters, prefix
        self.labels = labels or {}
        self._conditions: dict[str, Truth] = {}

    def id_of(self, logical_id: str) -> str:
        return f"{self.path}:{self.prefix}{self.labels.get(logical_id, logical_id)}"

    def resolve(self, value: Value) -> Value:
        if isinstance(value, List):
            items = [item for each in value.items if (item := self.resolve(each)).present]
            return List(items, value.source, unlisted=value.unlisted)
        if not isinstance(value, Map):
            return _dynamic_references(value)
        name, argument = _call(value)
        if name and name != "Condition":
            return self._function(name, argument, value.source)
        macro = (
            Unknown("a macro", "is expanded at deploy time", value.source) if "Fn::Transform" in value.items else None
        )
        return Map(
            {key: self.resolve(item) for key, item in value.items.items()}, value.source, (), value.unlisted or macro
        )

    def reference(self, name: str, source: Source | None) -> Value:
        """A parameter, a resource, or with a dot one of its attributes."""
        if name == "AWS::NoValue":
            return Value(source)
        if name in self.parameters:
            return self.parameters[name]
        logical_id, _, attribute = name.partition(".")
        key = table("cloudformation")["attributes"].get(attribute) or snake_case(attribute.partition(".")[0]) or "id"
        type = self.document.get("Resources", logical_id, "Type").text()
        # The second tells a database from a queue, which a logical id does not.
        refs = (Address(RESOURCE, self.id_of(logical_id), key=key), Address(RESOURCE, type, key=key)) if type else ()
        return Unknown(name, "is known only at deploy time", source, refs)

    def condition(self, name: str) -> Truth:
        if name not in self._conditions:
            self._conditions[name] = None  # which also ends a cycle
            self._conditions[name] = self._truth(self.document.get("Conditions", name))
        return self._conditions[name]

    def _truth(self, expression: Value) -> Truth:
        name, argument = _call(expression)
        if name == "Condition":
            return self.condition(argument.spelling())
        if name == "Equals":
            left, right = ({each.text() for each in alternatives(self.resolve(argument.child(at)))} for at in (0, 1))
            return None if None in left | right or (left & right and len(left | right) > 1) else left == right
        truths = [self._truth(each) for each in argument.elements()] if name in ("And", "Or", "Not") else []
        if name == "Not":
            return None if len(truths) != 1 or truths[0] is None else not truths[0]
        decisive = name == "Or"
        if decisive in truths:
            return decisive
        return not decisive if truths and None not in truths else expression.flag()

    def _function(self, name: str, argument: Value, source: Source | None) -> Value:
        if name == "If":
            return self._if(argument, source)
        if name == "Sub":
            return self._sub(argument)
        argument = self.resolve(argument)
        if name in ("Ref", "GetAtt"):
            parts = argument.elements() if isinstance(argument, List) else [argument]
            return self.reference(".".join(part.spelling() for part in parts), source)
        if name == "FindInMap":
            return self._find(argument, source)
        if name in _STRING_FUNCTIONS:
            return _dynamic_references(_STRING_FUNCTIONS[name](argument, source))
        return Unknown(f"Fn::{name}", "is worked out at deploy time", source)

    def _if(self, argument: Value, source: Source | None) -> Value:
        name = argument.child(0).spelling()
        truth = self.condition(name)
        branches = [self.resolve(argument.child(at)) for at, case in ((1, True), (2, False)) if truth in (case, None)]
        cause = Unknown(f"the condition {name}", "is decided at deploy time", source)
        return any_of(cause, branches) if truth is None else branches[0]

    def _sub(self, argument: Value) -> Value:
        text, own = (argument.child(0), argument.child(1)) if isinstance(argument, List) else (argument, ABSENT)
        variables = self.resolve(own).entries()
        if text.text() is None:
            return text if not isinstance(text, Map) else self.resolve(text)
        filled = interpolate(
            text, _VARIABLE, lambda found: variables.get(found[1]) or self.reference(found[1], text.source)
        )
        return _dynamic_references(filled)

    def _find(self, argument: Value, source: Source | None) -> Value:
        found = self.document.child("Mappings")
        for at in range(3):
            key = argument.child(at)
            found = entry(found, key, as_unknown(key, "a mapping's key", "is not text"))
        missing = Unknown("a mapping's entry", "does not exist", source)
        return found.otherwise(argument.get(3, "DefaultValue")).otherwise(missing)


def _call(value: Value) -> tuple[str, Value]:
    """The function that a map calls, in its long or short form, and its argument."""
    if len(value.entries()) == 1:
        ((key, argument),) = value.entries().items()
        if key in ("Ref", "Condition") or key.startswith(("Fn::", "!")):
            return key.removeprefix("Fn::").removeprefix("!"), argument
    return "", ABSENT


def _join(argument: Value, source: Source | None) -> Value:
    separator = argument.child(0).spelling()
    pieces = [piece for item in argument.child(1).elements() for piece in (Scalar(separator), item)]
    return joined(pieces[1:], source)


def _split(argument: Value, source: Source | None) -> Value:
    text, separator = argument.child(1), argument.child(0).text()
    # What is not known may hold separators too, which would move every later element.
    return List(split(text, separator), source) if separator and text.text() else as_unknown(text, "Fn::Split", "fails")


def _select(argument: Value, source: Source | None) -> Value:
    items, missing = argument.child(1), Unknown("Fn::Select", "has no known element", source)
    return for_each_option(argument.child(0), lambda at: items.child(n) if (n := at.integer()) is not None else missing)


def _import(name: Value, source: Source | None) -> Value:
    return Unknown(f"the export {name.spelling()}", "is in another stack", source, (Address(EXPORT, name.spelling()),))


_STRING_FUNCTIONS: dict[str, Callable[[Value, Source | None], Value]] = {
    "Base64": lambda text, source: text,  # user data, which is decoded again before it runs
    "Join": _join,
    "Split": _split,
    "Select": _select,
    "ImportValue": _import,
}


def _dynamic_references(text: Value) -> Value:
    """Makes each {{resolve:service:name}} an unknown that refers to its secret."""
    if "{{resolve:" not in text.spelling():
        return text
    head, *tails = split(text, "{{resolve:")
    fragments = [head]
    for tail in tails:
        reference, *rest = split(tail, "}}", 1)
        name, *selector = split(split(reference, ":", 1)[-1], ":SecretString", 1) if reference.spelling() else [tail]
        if not rest:
            return text  # an enclosing Fn::Join completes it
        if selector and (keys := fields(selector[0].spelling(), ":")[1:2]):
            name = concatenate([name, f":{keys[0]}::"], name.source)
        fragments += in_secret(name), *rest
    return joined(fragments, text.source)
